package evidence

import (
	"context"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/squad/plan"
)

// This file asks what the command of a step with findings reports on a commit.

// maxReports is how many trees' findings the ledger holds. A search looks at fewer.
const maxReports = 24

// Report is how a checker has ended on a commit.
type Report struct {
	// Failure is nil if it has passed.
	Failure *work.Failure
	Found   findings.List
}

// IsUnreadable reports whether the checker has failed with no finding, and so says nothing of any file.
func (r Report) IsUnreadable() bool { return r.Failure != nil && len(r.Found) == 0 }

// ReportSuite returns the suite that gives a checker's report on a commit. It never fails. But for
// that, it is the acceptance that the checker's step will have, so that one run serves as both.
func ReportSuite(checker plan.Mending, commit string) work.Suite {
	return work.Suite{
		Purpose:       work.Purpose{Step: checker.Step, Attempt: 1, Base: commit},
		Commands:      []string{checker.Command},
		Excused:       []string{checker.Command},
		ReadsFindings: true,
	}
}

// Report returns a checker's report on a commit, for which it runs once in the clean room.
func (q *Inquiry) Report(ctx context.Context, checker plan.Mending, commit string) (Report, error) {
	return q.report(ctx, q.InCleanRoom(commit, All, ReportSuite(checker, commit)))
}

// FreshReport is Report whatever the ledger knows, with the machine's check slots to itself.
func (q *Inquiry) FreshReport(ctx context.Context, checker plan.Mending, commit string) (Report, error) {
	request := q.InCleanRoom(commit, All, ReportSuite(checker, commit))
	request.Anew = true
	request.Alone = true
	return q.report(ctx, request)
}

func (q *Inquiry) report(ctx context.Context, request Request) (Report, error) {
	verdict, err := q.Run(ctx, request)
	if err != nil || verdict.Failure != nil || verdict.Commands[0].Passed() {
		return Report{Failure: verdict.Failure}, err
	}
	// The judge words the failure that the suite has excused.
	strict := request.Suites[0]
	strict.Excused = nil
	ran := work.Checked{Suites: []work.SuiteResult{{Commands: slices.Clone(verdict.Commands)}}}
	failure, err := q.Judge(work.Check{Commit: request.Commit, Suites: []work.Suite{strict}}, &ran)
	return Report{Failure: failure, Found: verdict.Commands[0].Findings}, err
}

// noteReport enters a report that needed no excuse as a plain pass, and forgets old findings.
func (l *Ledger) noteReport(commit string, suite work.Suite, room Room, commands []work.CommandResult) {
	if !slices.ContainsFunc(commands, func(result work.CommandResult) bool { return !result.Passed() }) {
		suite.Excused = nil
		l.passes[keyOf(commit, suite, room)] = commands
		return
	}
	l.reports = append(l.reports, keyOf(commit, suite, room))
	if len(l.reports) > maxReports {
		delete(l.passes, l.reports[0])
		l.reports = l.reports[1:]
	}
}
