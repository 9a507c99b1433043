package live

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// page is one of the things that the pager can show about a step.
type page string

const (
	logPage    page = "log"
	diffPage   page = "diff"
	checksPage page = "checks"
)

// maxPageSize is the most bytes of a log or a diff that the pager holds.
const maxPageSize = 256 << 10

// readPage returns the text of a page.
func (v View) readPage(which page, id string) (string, error) {
	step, err := v.Squad.Step(v.Run, id)
	if err != nil {
		return "", err
	}
	if step.LastAttempt == 0 {
		return report.NotRun(step.StepStatus), nil
	}
	switch which {
	case logPage:
		return v.readLog(step)
	case checksPage:
		return v.readChecks(step)
	default:
		return v.readDiff(step)
	}
}

func (v View) readLog(step *squad.StepDetails) (string, error) {
	var log strings.Builder
	opts := squad.LogOptions{Tail: maxPageSize}
	err := v.Squad.WriteLog(context.Background(), &log, v.Run, step.ID, step.LastAttempt, opts)
	return log.String(), err
}

func (v View) readChecks(step *squad.StepDetails) (string, error) {
	evidence, err := report.LoadEvidence(v.Squad, step)
	if err != nil {
		return "", err
	}
	return evidence.Text(report.AllOutput), nil
}

func (v View) readDiff(step *squad.StepDetails) (string, error) {
	if !step.HasDiff {
		return "Its work is saved when its worker ends.", nil
	}
	fix, err := v.Squad.Fix(v.Run, step.ID)
	if err != nil {
		return "", err
	}
	patch, err := v.Squad.DiffPreview(v.Run, step.ID)
	if len(patch) < maxPageSize || err != nil {
		return report.FixAsComment(fix) + patch, err
	}
	write := func(w io.Writer) error { return v.Squad.WriteDiff(w, v.Run, step.ID, squad.DiffOptions{}) }
	files, err := report.ReadPatch(write, report.Room{}, nil)
	var list strings.Builder
	fmt.Fprintf(&list, "Only the start of this diff is shown. It changes %s:\n", text.Count(len(files), "file"))
	for _, file := range files {
		fmt.Fprintf(&list, "  %s +%d -%d\n", file.Name, file.Added, file.Removed)
	}
	rest := "The rest: ralph squad diff " + text.Quote(step.ID)
	return report.FixAsComment(fix) + list.String() + patch + rest, err
}
