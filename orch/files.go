package orch

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/work"
)

// inspectFiles refuses a snapshot for what git alone can tell about it.
func inspectFiles(ctx context.Context, snapshot Snapshot) (*work.Failure, error) {
	failure, err := unmarkedConflicts(snapshot)
	if failure != nil || err != nil {
		return failure, err
	}
	failure, err = linksThatLeave(snapshot)
	if failure != nil || err != nil {
		return failure, err
	}
	if failure := outOfScope(snapshot); failure != nil {
		return failure, nil
	}
	return leftMarkers(ctx, snapshot)
}

// unmarkedConflicts refuses a conflict that git could not mark and the worker
// has not resolved.
func unmarkedConflicts(snapshot Snapshot) (*work.Failure, error) {
	attempt := snapshot.Step.Attempt
	unresolved, err := snapshot.Repo.Unresolved(attempt.Snapshot, attempt.Files)
	if err != nil || len(unresolved) == 0 {
		return nil, err
	}
	return &work.Failure{
		Summary: "a conflict that has no markers is not resolved: see " + text.List(unresolved, 5),
		Advice: "Resolve each conflict, keeping what both sides meant, and leave none of these: " +
			text.List(unresolved, 100),
	}, nil
}

func linksThatLeave(snapshot Snapshot) (*work.Failure, error) {
	links, err := snapshot.Repo.DroppedLinks(snapshot.Step.Attempt.Snapshot)
	if err != nil || len(links) == 0 {
		return nil, err
	}
	return &work.Failure{
		Summary: "it made a symlink that leaves the repository: " + text.List(links, 5),
		Advice: "Such a link would not work in another clone, so it was left out. The rest of your work is kept. " +
			"Use a relative link within the repository, or have git ignore the link.",
	}, nil
}

func outOfScope(snapshot Snapshot) *work.Failure {
	step := snapshot.Step
	var protected, outside []string
	for _, file := range step.Attempt.Files {
		top, _, _ := strings.Cut(file, "/")
		// In any case, since macOS would check .Ralph out into .ralph.
		isConfig := strings.EqualFold(top, ".ralph")
		switch {
		case isConfig && !snapshot.MayChangeConfig, glob.Match(snapshot.Protect, file):
			protected = append(protected, file)
		case len(step.Paths) > 0 && !glob.Match(step.Paths, file):
			outside = append(outside, file)
		}
	}
	advice := "Put these back as they are in the commit $RALPH_BASE, and delete those that are new: " +
		text.List(slices.Concat(protected, outside), 100)
	switch {
	case len(protected) > 0:
		return &work.Failure{Summary: "it changed what is protected: " + text.List(protected, 5), Advice: advice}
	case len(outside) > 0:
		summary := fmt.Sprintf("it changed %s, outside its paths (%s)", text.List(outside, 5), text.List(step.Paths, 5))
		return &work.Failure{Summary: summary, Advice: advice}
	}
	return nil
}

// leftMarkers finds conflict markers among the added lines. The middle ones, of
// "=" and "|", count only in a file that had a conflict, and never in prose,
// which underlines its headings the same way.
func leftMarkers(ctx context.Context, snapshot Snapshot) (*work.Failure, error) {
	step := snapshot.Step
	sizes := map[string]int{}
	var places []string
	for _, marker := range snapshot.Markers {
		sign := marker.Text[:1]
		isMiddle := sign != "<" && sign != ">"
		if isMiddle && (isProse(marker.Path) || !slices.Contains(step.Next.Conflicted, marker.Path)) {
			continue
		}
		if sizes[marker.Path] == 0 {
			size, err := snapshot.Pool.MarkerSize(ctx, step.Attempt.Snapshot, marker.Path)
			if err != nil {
				return nil, err
			}
			sizes[marker.Path] = size
		}
		length := len(marker.Text) - len(strings.TrimLeft(marker.Text, sign))
		if length == sizes[marker.Path] {
			places = append(places, fmt.Sprintf("%s:%d", marker.Path, marker.Line))
		}
	}
	if len(places) == 0 {
		return nil, nil
	}
	return &work.Failure{
		Summary: "conflict markers are left at " + text.List(places, 5),
		Advice: "Resolve each conflict, keeping what both sides meant, and remove its markers. " +
			"A file that must hold such lines needs conflict-marker-size in .gitattributes.",
	}, nil
}

func isProse(file string) bool {
	return slices.Contains([]string{".md", ".markdown", ".rst", ".adoc"}, strings.ToLower(path.Ext(file)))
}
