// Package junit finds and reads the JUnit XML reports that a check writes.
package junit

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	schema "github.com/jstemmer/go-junit-report/v2/junit"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// Report is what one command wrote, in any number of files.
type Report struct {
	Tests []work.Test
	// Incomplete says why Tests may lack a test that failed. It is empty if
	// there is no sign of that.
	Incomplete string
	// GoesOn is set if the runner has shown that a failure does not stop it: it has run another
	// test afterwards, or it is one that always says when it stops.
	GoesOn bool

	// files holds the paths of the reports that have tests.
	files []string
	// hasFailed is set once the file that is being read has had a failure.
	hasFailed bool
}

// group is a <testsuites> or a <testsuite>. Either may hold suites and cases.
type group struct {
	Name   string     `xml:"name,attr"`
	Groups []group    `xml:"testsuite"`
	Cases  []testCase `xml:"testcase"`
}

type testCase struct {
	schema.Testcase
	// Title is nil if the case has no name at all. That of a test may be empty.
	Title *string `xml:"name,attr"`
	File  string  `xml:"file,attr"`
}

// newDecoder returns a decoder that reads over the characters that XML forbids.
// jest-junit copies them from a failure's message.
func newDecoder(document io.Reader) *xml.Decoder {
	isForbidden := func(r rune) bool {
		return r < ' ' && !strings.ContainsRune("\t\n\r", r) || r == 0xFFFE || r == 0xFFFF
	}
	return xml.NewDecoder(transform.NewReader(document, runes.Remove(runes.Predicate(isForbidden))))
}

func isGroup(element xml.StartElement) bool {
	return element.Name.Local == "testsuites" || element.Name.Local == "testsuite"
}

func nextElement(decoder *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := decoder.Token()
		if err != nil {
			return xml.StartElement{}, err
		}
		if element, ok := token.(xml.StartElement); ok {
			return element, nil
		}
	}
}

// startsAsReport reports whether the first element of a document is that of a report.
func startsAsReport(document io.Reader) bool {
	element, err := nextElement(newDecoder(document))
	return err == nil && isGroup(element)
}

// parse adds the tests of a document. A document of another kind has none, such
// as the summary that Maven writes beside its reports.
func (r *Report) parse(document io.Reader) error {
	decoder := newDecoder(document)
	r.hasFailed = false
	for first := true; ; first = false {
		element, err := nextElement(decoder)
		switch {
		case errors.Is(err, io.EOF) && first:
			return errors.New("it holds no XML")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case !isGroup(element):
			return nil
		}
		var root group
		if err := decoder.DecodeElement(&root, &element); err != nil {
			return err
		}
		r.add(root)
	}
}

func (r *Report) add(g group) {
	r.GoesOn = r.GoesOn || slices.Contains(sayWhenTheyStop, g.Name)
	for _, c := range g.Cases {
		// pytest writes a case with no name for the test in which it was stopped.
		if c.Title == nil && c.Classname == "" && passed(c) {
			r.Incomplete = "the run was stopped in the middle of a test"
			continue
		}
		test := work.Test{Name: nameOf(g, c), Status: statusOf(c)}
		// Some runners report a test again when they try it again.
		isNext := len(r.Tests) > 0 && r.Tests[len(r.Tests)-1].Name != test.Name
		r.GoesOn = r.GoesOn || r.hasFailed && isNext && test.Status != work.TestSkipped
		r.hasFailed = r.hasFailed || test.Status == work.TestFailed
		r.Tests = append(r.Tests, test)
		if ending := endingOf(c); ending != "" {
			r.Incomplete = test.Name + " " + ending + ", and the tests after it did not run"
		}
	}
	for _, inner := range g.Groups {
		r.add(inner)
	}
	if slices.ContainsFunc(g.Cases, failedToLoad) && !slices.ContainsFunc(g.Cases, passed) {
		r.Incomplete = "a test file could not be loaded, and no test ran"
	}
}

func nameOf(g group, c testCase) string {
	name := ""
	if c.Title != nil {
		name = strings.TrimSpace(*c.Title)
	}
	// gotestsum gives no class for a package that does not build.
	class := strings.TrimSpace(cmp.Or(c.Classname, g.Name))
	// Jest gives the whole title as both the class and the name.
	if strings.TrimSpace(c.Classname) == name {
		class = c.File
	}
	name = cmp.Or(name, "(no title)")
	if class == "" || class == name {
		return name
	}
	return class + "::" + name
}

func statusOf(c testCase) work.TestStatus {
	switch {
	case c.Failure != nil || c.Error != nil:
		return work.TestFailed
	case c.Skipped != nil:
		return work.TestSkipped
	}
	return work.TestPassed
}

func passed(c testCase) bool { return statusOf(c) == work.TestPassed }

// endingOf says how a Go test ended the process that ran its package, if it did.
func endingOf(c testCase) string {
	if c.Failure == nil {
		return ""
	}
	output := "\n" + c.Failure.Data
	switch {
	case strings.Contains(output, "\npanic: "):
		return "panicked"
	case strings.HasPrefix(output, "\n=== RUN ") && !strings.Contains(output, "--- FAIL: "):
		return "ended its process"
	}
	return ""
}

// failedToLoad reports whether a case stands for a file that pytest could not import.
func failedToLoad(c testCase) bool {
	return c.Error != nil && c.Error.Message == "collection failure"
}
