package history

import (
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// Gated is a commit that is to be merged, and where it comes from.
type Gated struct {
	Commit string
	// Revision is what the user called it, in the worktree of that name.
	Revision, Worktree string
}

// RevertOf returns a commit of target that has taken earlier work of a branch out again, and that
// the branch lacks. A merge would then bring the branch's later commits without that work.
// It returns the zero value if there is none.
func RevertOf(r *repo.Repo, branch Gated, target string) (Commit, error) {
	lacking, err := list(r, target, "^"+branch.Commit)
	if err != nil || len(lacking) == 0 {
		return Commit{}, err
	}
	sought, err := earlierWork(r, branch, lacking)
	if err != nil || len(sought) == 0 {
		return Commit{}, err
	}
	t, err := newTracer(r, sought, target)
	if err != nil {
		return Commit{}, err
	}
	for _, c := range t.history {
		c.trailers = nil // a revert counts here also if it was a step's
	}
	for _, s := range sought {
		revert, err := t.findRevert(s, t.byID[s.Commit])
		if err != nil {
			return Commit{}, err
		}
		if at := slices.IndexFunc(lacking, func(c Commit) bool { return c.ID == revert }); at >= 0 {
			return lacking[at], nil
		}
	}
	return Commit{}, nil
}

// earlierWork returns the commits by which work of a branch has reached target: the merges and
// squashes, and the branch's own commits that a revert names.
func earlierWork(r *repo.Repo, branch Gated, lacking []Commit) ([]Sought, error) {
	out, err := r.Git("rev-list", "--first-parent", "--max-count=1000", branch.Commit, "--")
	if err != nil {
		return nil, err
	}
	ancestors := strings.Fields(out)
	var sought []Sought
	var named []string
	var landings []Commit
	for _, c := range lacking {
		for _, match := range revertLine.FindAllStringSubmatch(c.Message, -1) {
			named = append(named, match[1])
		}
		if len(c.Parents) == 0 || !slices.Contains(ancestors, c.brings()) {
			continue
		}
		sought = append(sought, Sought{Commit: c.ID})
		landings = append(landings, c)
	}
	if len(named) == 0 {
		return sought, nil
	}
	own := madeOn(r, branch)
	for _, c := range landings {
		brought, err := r.Git("rev-list", c.brings(), "^"+c.Parents[0], "--")
		if err != nil {
			return nil, err
		}
		own = append(own, strings.Fields(brought)...)
	}
	for _, name := range named {
		commits, _ := list(r, "--no-walk", name) // a message may name what git does not have
		if len(commits) == 1 && (slices.Contains(own, commits[0].ID) || slices.Contains(own, commits[0].brings())) {
			sought = append(sought, Sought{Commit: commits[0].ID})
		}
	}
	return sought, nil
}

// madeOn returns the commits of a branch that its reflog says were made on it. After a
// fast-forward, nothing else tells them from the target's own.
func madeOn(r *repo.Repo, branch Gated) []string {
	// A revision need not have a reflog.
	out, _ := r.GitFor(branch.Worktree, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs",
		"--end-of-options", branch.Revision, "--")
	var made []string
	for line := range strings.Lines(out) {
		id, action, _ := strings.Cut(line, " ")
		if strings.HasPrefix(action, "checkout:") || strings.HasPrefix(action, "branch:") {
			break // what came before belongs to other work
		}
		if strings.HasPrefix(action, "commit") || strings.Contains(action, "(finish)") {
			made = append(made, id)
		}
	}
	return made
}
