package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	// Skipped is counted for suites alone, since Jenkins' xUnit schema forbids it on <testsuites>.
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    seconds    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// JUnit writes the report with a suite for each group and a case for each step.
// A step that is neither complete nor failed counts as skipped.
func (r *Report) JUnit(w io.Writer) error {
	run := junitRun{junitCounts: junitCounts{Name: r.Title()}}
	for i, s := range r.steps {
		if i == 0 || s.Group != r.steps[i-1].Group {
			run.Suites = append(run.Suites, &junitSuite{
				junitCounts: junitCounts{Name: cmp.Or(s.Group, run.Name)},
				Timestamp:   r.run.Started.UTC().Format("2006-01-02T15:04:05"),
			})
		}
		suite := run.Suites[len(run.Suites)-1]
		c := s.junit(suite.Name)
		suite.Cases = append(suite.Cases, c)
		suite.count(c)
		run.count(c)
		if c.Skipped != nil {
			suite.Skipped++
		}
	}
	if known := r.junitKnownFailures(); known != nil {
		run.Suites = append(run.Suites, known)
		for _, c := range known.Cases {
			run.count(c)
		}
	}
	encoded, err := xml.MarshalIndent(run, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	return err
}

func (s step) junit(class string) junitCase {
	c := junitCase{Name: s.ID + " " + s.Title, Class: class, Time: seconds(s.duration())}
	var out strings.Builder
	for _, doubt := range s.Doubts {
		fmt.Fprintf(&out, "doubt (%s): %s\n", doubt.Kind, doubt.Text)
	}
	if s.Proof != "" {
		fmt.Fprintf(&out, "proof: %s\n", s.Proof)
	}
	if s.Complete() {
		fmt.Fprintf(&out, "%s, %s\n", s.Label(), s.Verification())
	}
	for _, check := range s.lastChecks() {
		fmt.Fprintf(&out, "%s: %s\n", Verdict(check), check.Command)
	}
	c.Output = out.String()
	firstLine, _, _ := strings.Cut(cmp.Or(s.Reason, s.Label()), "\n")
	switch {
	case s.Outcome == squad.OutcomeFailed || s.Broken:
		c.Failure = &junitNote{Message: text.Line(firstLine, 300), Text: s.Reason}
	case !s.Complete():
		c.Skipped = &junitNote{Message: text.Line(firstLine, 300)}
	}
	return c
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	n.Time += c.Time
	if c.Failure != nil {
		n.Failures++
	}
}
