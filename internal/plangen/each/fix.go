package each

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/plan"
)

// fixID is the id of the step that `fix` starts with.
const fixID = "fix"

// Fix returns the plan that mends what a command reports in the current folder. It has
// one step, which the run expands. The value of by is "file" or "dir".
func (s Spec) Fix(ctx context.Context, in Setting, command, by string) (Planned, error) {
	switch {
	case isBlank(command):
		return Planned{}, errors.New("the command is empty: give one that reports faults, such as 'go vet ./...'")
	case by != "file" && by != "dir":
		return Planned{}, fmt.Errorf("unknown --by %q: use file or dir", by)
	}
	if err := s.validateSharedFlags(); err != nil {
		return Planned{}, err
	}
	t, err := openTree(in.Into)
	if err != nil {
		return Planned{}, err
	}
	fix := &plan.Fix{
		Dir:         t.userDir,
		Prompt:      s.Prompt,
		Run:         s.Run,
		Title:       s.Title,
		Accept:      s.Accept,
		AcceptFiles: s.AcceptFiles,
		Paths:       s.Paths,
		Grep:        s.Grep,
		ByDir:       by == "dir",
		Batch:       s.Batch,
		Canary:      s.Canary,
		Order:       s.Order,
	}
	if fix.Exclude, err = s.excluded(t); err != nil {
		return Planned{}, err
	}
	if s.From != "" {
		items, err := t.itemsFromCommand(ctx, s.From, in.CheckTimeout)
		if err != nil {
			return Planned{}, err
		}
		for _, it := range items {
			fix.Only = append(fix.Only, literalPattern(it.name))
		}
	}
	b := newBuilder(s, t)
	// A flag that would spoil every step is refused now, and not once the command has run.
	if _, err := b.step([]item{t.item(t.userDir + "/file")}); err != nil {
		return Planned{}, err
	}
	title := "Fix what `" + text.Line(command, 60) + "` reports"
	p := &plan.Plan{
		Format: plan.FormatRalph,
		Title:  title,
		Steps:  []plan.Step{{ID: fixID, Title: title, Findings: b.inFolder(command), Fix: fix}},
	}
	return Planned{
		Plan:   p,
		Source: fmt.Sprintf("fix %.8x", sha256.Sum256([]byte(p.Steps[0].Findings))),
		// Only the command can tell what is left.
		Outdated: func(plan.Step, []string) bool { return true },
	}, p.Validate()
}

// specOf returns the flags by which a step with Findings makes steps.
func specOf(fix plan.Fix) Spec {
	return Spec{
		Prompt:      fix.Prompt,
		Run:         fix.Run,
		Title:       cmp.Or(fix.Title, "Fix the findings in {}"),
		Accept:      fix.Accept,
		AcceptFiles: fix.AcceptFiles,
		Paths:       fix.Paths,
		Batch:       max(1, fix.Batch),
		Canary:      fix.Canary,
		Order:       fix.Order,
	}
}
