// Package orch is the only judge of a step. Verify checks one step's work by
// itself. VerifyAndComplete checks a merged tree, and alone completes steps.
//
// Both work on the store and on worktrees, whose types are internal: other
// modules reach them through package squad, and their parameters may change.
package orch

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/check"
	"github.com/ralph-squad/ralph/worktree"
)

// Verify checks a submission in a worktree that holds its snapshot: its scope,
// left-over conflict markers, its acceptance and the gate. It returns why the
// work is refused, or nil. Passing completes nothing.
func Verify(ctx context.Context, s *check.Session, sub check.Submission) (*check.Failure, error) {
	if failure, err := unfitFiles(s.Checker.Repo, sub); failure != nil || err != nil {
		return failure, err
	}
	if failure := outOfScope(sub); failure != nil {
		return failure, nil
	}
	if failure, err := leftMarkers(ctx, s.Slot, sub); failure != nil || err != nil {
		return failure, err
	}
	if check.Judged(sub.Step, sub.Gate) && sub.Step.Branch == "" && strings.TrimSpace(sub.Output) == "" {
		return &check.Failure{
			Summary: "the step has no check, and its worker gave no account of the work",
			Advice:  "End by saying what you did.",
		}, nil
	}
	suites := []check.Suite{check.Acceptance(sub.Step, sub.Task)}
	if !sub.GateLeftOut {
		suites = append(suites, check.Suite{Commands: sub.Gate})
	}
	failure, err := s.Try(ctx, sub.Task.Snapshot, suites...)
	if failure != nil && len(sub.LeftOut) > 0 {
		failure.Summary += "; ignored files are not part of the work: " + text.List(sub.LeftOut, 3)
		failure.Advice = "Checks run on what git commits, so they do not see files that git ignores."
	}
	return failure, err
}

func outOfScope(sub check.Submission) *check.Failure {
	var protected, outside []string
	for _, file := range sub.Task.Files {
		// Folded, since macOS would check .Ralph out into .ralph.
		if top, _, _ := strings.Cut(file, "/"); strings.EqualFold(top, ".ralph") && !sub.Reporting || glob.Match(sub.Protect, file) {
			protected = append(protected, file)
		} else if len(sub.Step.Paths) > 0 && !glob.Match(sub.Step.Paths, file) {
			outside = append(outside, file)
		}
	}
	advice := "Put these back as they are in the commit $RALPH_BASE, and delete those that are new: " +
		text.List(slices.Concat(protected, outside), 100)
	switch {
	case len(protected) > 0:
		return &check.Failure{Summary: "it changed what is protected: " + text.List(protected, 5), Advice: advice}
	case len(outside) > 0:
		return &check.Failure{Advice: advice, Summary: fmt.Sprintf("it changed %s, outside its paths (%s)",
			text.List(outside, 5), text.List(sub.Step.Paths, 5))}
	}
	return nil
}

// leftMarkers finds conflict markers among the added lines. The middle ones
// count only where there was a conflict, and not in prose, which underlines
// headings the same way.
func leftMarkers(ctx context.Context, slot *worktree.Slot, sub check.Submission) (*check.Failure, error) {
	sizes := map[string]int{}
	var places []string
	for _, m := range sub.Markers {
		prose := slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, strings.ToLower(path.Ext(m.Path)))
		if outer := m.Text[0] == '<' || m.Text[0] == '>'; !outer && (prose || !slices.Contains(sub.Conflicted, m.Path)) {
			continue
		}
		if sizes[m.Path] == 0 {
			var err error
			if sizes[m.Path], err = slot.MarkerSize(ctx, m.Path); err != nil {
				return nil, err
			}
		}
		if len(m.Text)-len(strings.TrimLeft(m.Text, m.Text[:1])) == sizes[m.Path] {
			places = append(places, fmt.Sprintf("%s:%d", m.Path, m.Line))
		}
	}
	if len(places) == 0 {
		return nil, nil
	}
	return &check.Failure{
		Summary: "conflict markers are left at " + text.List(places, 5),
		Advice: "Resolve each conflict, keeping what both sides meant, and remove its markers. " +
			"A file that must hold such lines needs conflict-marker-size in .gitattributes.",
	}, nil
}
