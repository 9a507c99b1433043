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

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// Report is what one command wrote, in any number of files.
type Report struct {
	Tests []work.Test
	// Incomplete says why Tests may lack a test that failed. It is empty if
	// there is no sign of that.
	Incomplete string
}

// group is a <testsuites> or a <testsuite>. Either may hold suites and cases.
type group struct {
	Name   string            `xml:"name,attr"`
	Groups []group           `xml:"testsuite"`
	Cases  []schema.Testcase `xml:"testcase"`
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
	element, err := nextElement(xml.NewDecoder(document))
	return err == nil && isGroup(element)
}

// parse adds the tests of a document. A document of another kind has none, such
// as the summary that Maven writes beside its reports.
func (r *Report) parse(document io.Reader) error {
	decoder := xml.NewDecoder(document)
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
	for _, testCase := range g.Cases {
		test := work.Test{Name: nameOf(g, testCase), Status: statusOf(testCase)}
		r.Tests = append(r.Tests, test)
		if panicked(testCase) {
			r.Incomplete = test.Name + " panicked, and the tests after it did not run"
		}
	}
	for _, inner := range g.Groups {
		r.add(inner)
	}
	if slices.ContainsFunc(g.Cases, failedToLoad) && !slices.ContainsFunc(g.Cases, passed) {
		r.Incomplete = "a test file could not be loaded, and no test ran"
	}
}

func nameOf(g group, testCase schema.Testcase) string {
	// gotestsum gives no class for a package that does not build.
	class := strings.TrimSpace(cmp.Or(testCase.Classname, g.Name))
	name := strings.TrimSpace(testCase.Name)
	// Jest gives the whole title as both the class and the name.
	if class == "" || class == name {
		return name
	}
	return class + "::" + name
}

func statusOf(testCase schema.Testcase) work.TestStatus {
	switch {
	case testCase.Failure != nil || testCase.Error != nil:
		return work.TestFailed
	case testCase.Skipped != nil:
		return work.TestSkipped
	}
	return work.TestPassed
}

func passed(testCase schema.Testcase) bool { return statusOf(testCase) == work.TestPassed }

// panicked reports whether a Go test ended the process that ran its package.
func panicked(testCase schema.Testcase) bool {
	return testCase.Failure != nil && strings.Contains("\n"+testCase.Failure.Data, "\npanic: ")
}

// failedToLoad reports whether a case stands for a file that pytest could not import.
func failedToLoad(testCase schema.Testcase) bool {
	return testCase.Error != nil && testCase.Error.Message == "collection failure"
}
