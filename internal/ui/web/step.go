package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
)

// stepPage is the page of one step.
type stepPage struct {
	frame
	Run  squad.Status
	Step squad.StepStatus
	// ID is the step's id for a form. That in Step may have been masked.
	ID        string
	Link      string
	LateError string
	WayOn     wayOn
	// Text is what the plan says of the step, besides its title.
	Text string
	// Next is the link to the next step that needs a person, if there is one.
	Next string
	Said string
	// Attempts is newest first.
	Attempts []attempt
	Log      stepLog

	// Diff is left out of updates: it never changes while a person reads it.
	Diff diff
	// FixFiles holds what has been changed in a branch to have it pass.
	FixFiles []*report.FileDiff
	// Read is the snapshot whose diff the page shows, and so the one that it approves.
	Read string
}

type attempt struct {
	squad.Attempt
	Checks  []squad.Check
	LogLink string
}

// Stale reports whether the step has newer work than the page shows.
func (p stepPage) Stale() bool { return p.Step.Snapshot != "" && p.Step.Snapshot != p.Read }

// Command returns the command for one of the step's actions.
func (p stepPage) Command(action squad.Action) string {
	return report.Commands{Run: p.Run.Run}.ForSteps(action, p.Step.ID)
}

// Reason is the step's reason, without what its buttons say anyway.
func (p stepPage) Reason() string {
	if p.Step.Held {
		_, rest, _ := strings.Cut(p.Step.Reason, "\n")
		return rest
	}
	if p.Step.Question != "" {
		return ""
	}
	return p.Step.Reason
}

// Waits reports whether the step depends on the run's way on.
func (p stepPage) Waits() bool {
	isSettled := p.Step.Outcome == squad.OutcomeLanded || p.Step.Outcome == squad.OutcomeUnchanged
	return p.WayOn.Action != "" && !isSettled && !p.Step.NeedsPerson()
}

func (s *Server) loadStep(r *http.Request) (pageData, error) {
	sq := s.opts.Squad
	query := r.URL.Query()
	// The step is read before its diff. If its work changes in between, the page
	// is stale, and approves nothing.
	step, err := sq.Step(r.PathValue("run"), query.Get("id"))
	if err != nil {
		return nil, err
	}
	run, err := sq.Status(step.Run)
	if err != nil {
		return nil, err
	}
	page := stepPage{
		Run:       s.clean.Run(*run),
		Step:      s.clean.Step(step.StepStatus),
		ID:        step.ID,
		Link:      s.stepLink(step.Run, step.ID),
		LateError: s.lateErrorOf(step.Run, step.ID),
		Next:      s.nextInNeed(run, step.ID),
		Read:      query.Get("read"),
	}
	page.WayOn = wayOnOf(page.Run)
	if !wantsUpdates(r) {
		page.Read = step.Snapshot
		command := "ralph squad diff --run " + step.Run + " " + text.Quote(page.Step.ID)
		page.Diff = s.loadDiff(command, func(w io.Writer) error {
			return sq.WriteDiff(w, step.Run, step.ID, squad.DiffOptions{})
		})
		page.FixFiles, err = s.loadFix(step)
		if err != nil {
			return nil, err
		}
		page.Text, err = s.loadText(step)
		if err != nil {
			return nil, err
		}
	}
	page.Attempts, err = s.loadAttempts(step)
	if err != nil {
		return nil, err
	}
	evidence, err := sq.Evidence(step.Run, step.ID)
	if err == nil {
		page.Said = strings.TrimSpace(s.clean.Text(evidence.Output))
	} else if !errors.Is(err, squad.ErrNoEvidence) {
		return nil, err
	}
	number, err := strconv.Atoi(cmp.Or(query.Get("attempt"), strconv.Itoa(step.LastAttempt)))
	if err != nil {
		return nil, fmt.Errorf("%w: the attempt must be a number", errBadRequest)
	}
	page.Log, err = s.loadLog(r.Context(), step, number, query.Get("q"))
	if err != nil {
		return nil, err
	}
	page.frame = frame{
		Title:  withCount(countNeeds(run), page.Step.ID+" "+page.Step.Title),
		Trail:  []crumb{s.listCrumb(), {Name: report.Title(page.Run), Link: s.runLink(step.Run, "")}},
		Events: s.stepLink(step.Run, step.ID, "read", page.Read, "attempt", query.Get("attempt")),
	}
	return page, nil
}

// nextInNeed returns the link to the next other step that needs a person. After
// the last step it goes on with the first.
func (s *Server) nextInNeed(run *squad.Status, id string) string {
	index := slices.IndexFunc(run.Steps, func(step squad.StepStatus) bool { return step.ID == id })
	for distance := 1; distance < len(run.Steps); distance++ {
		step := run.Steps[(index+distance)%len(run.Steps)]
		if step.NeedsPerson() {
			return s.stepLink(run.Run, step.ID)
		}
	}
	return ""
}

func (s *Server) loadFix(step *squad.StepDetails) ([]*report.FileDiff, error) {
	fix, err := s.opts.Squad.Fix(step.Run, step.ID)
	files := report.DiffFiles(s.opts.Masker.Mask(fix.Diff))
	report.Colour(files)
	return files, err
}

func (s *Server) loadText(step *squad.StepDetails) (string, error) {
	runPlan, err := s.opts.Squad.Plan(step.Run)
	if err != nil {
		return "", err
	}
	index := slices.IndexFunc(runPlan.Steps, func(planned plan.Step) bool { return planned.ID == step.ID })
	if index < 0 {
		return "", nil
	}
	planned := runPlan.Steps[index]
	lines := []string{planned.Body}
	if planned.Run != "" {
		lines = append(lines, "run: "+planned.Run)
	}
	for _, command := range planned.Accept {
		lines = append(lines, "accept: "+command)
	}
	for _, path := range planned.AcceptFiles {
		lines = append(lines, "accept-file: "+path)
	}
	return s.clean.Text(strings.TrimSpace(strings.Join(lines, "\n"))), nil
}

func (s *Server) loadAttempts(step *squad.StepDetails) ([]attempt, error) {
	all, err := s.opts.Squad.Attempts(step.Run)
	if err != nil {
		return nil, err
	}
	checks, err := s.opts.Squad.Checks(step.Run, step.ID)
	if err != nil {
		return nil, err
	}
	checksByAttempt := map[int][]squad.Check{}
	for _, check := range s.clean.Checks(checks) {
		checksByAttempt[check.Attempt] = append(checksByAttempt[check.Attempt], check)
	}
	own := slices.DeleteFunc(all, func(a squad.Attempt) bool { return a.Step != step.ID })
	var attempts []attempt
	for _, a := range slices.Backward(s.clean.Attempts(own)) {
		attempts = append(attempts, attempt{
			Attempt: a,
			Checks:  checksByAttempt[a.Number],
			LogLink: s.stepLink(step.Run, step.ID, "attempt", strconv.Itoa(a.Number)) + "#log",
		})
	}
	return attempts, nil
}
