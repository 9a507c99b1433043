package driver

import (
	"context"
	"io"
	"regexp"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/worktree"
)

// maxLabelled is the size of the largest file whose conflict markers get labels.
const maxLabelled = 8 << 20

// Git ends the first and the last marker of a conflict with the id of a commit.
var (
	firstMarker = regexp.MustCompile(`(?m)^(<{7,}) [0-9a-f]{40,64}\b`)
	lastMarker  = regexp.MustCompile(`(?m)^(>{7,}) [0-9a-f]{40,64}\b`)
)

// labelMarkers returns a tree in which the markers of a step's conflicts say in
// words whose each side is.
func (e *Engine) labelMarkers(ctx context.Context, s sched.Step, tree string, conflicts []string) (string, error) {
	if len(conflicts) == 0 {
		return tree, nil
	}
	files, err := e.Repo.Files(tree)
	if err != nil {
		return "", err
	}
	files = slices.DeleteFunc(files, func(file worktree.File) bool { return !slices.Contains(conflicts, file.Path) })
	own := "this step (" + text.Line(s.ID, 60) + ")"
	if s.Kind() == sched.BranchStep {
		own = "the branch " + text.Line(s.Branch, 100)
	}
	labelled := map[string]string{}
	err = e.Repo.ReadFiles(ctx, files, func(file worktree.File, from *io.LimitedReader) {
		if from.N > maxLabelled {
			return
		}
		content, _ := io.ReadAll(from) // ReadFiles reports a stream that breaks off
		changed := relabel(relabel(string(content), firstMarker, "already landed"), lastMarker, own)
		if changed != string(content) {
			labelled[file.Path] = changed
		}
	})
	if err != nil {
		return "", err
	}
	return e.Repo.Rewrite(tree, labelled)
}

func relabel(content string, marker *regexp.Regexp, label string) string {
	return marker.ReplaceAllStringFunc(content, func(line string) string {
		return marker.FindStringSubmatch(line)[1] + " " + label
	})
}
