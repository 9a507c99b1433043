package linked

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// All worktrees of a repository share one stash, so `git stash pop` in a worktree
// would take the user's. Each entry is therefore replaced, in that worktree alone,
// by a commit that is no stash: git refuses to apply or drop it.

// replaceRefs is where a worktree keeps its replacements, as git-replace(1) has them.
const replaceRefs = "refs/worktree/replace/"

// stashEntry is one line of `git stash list`.
type stashEntry struct{ commit, subject string }

// stashEntries lists the stash. Where there is none, it starts no git.
func stashEntries(r *repo.Repo) []stashEntry {
	if !r.UsesReftable() && !disk.Exists(filepath.Join(r.Common, "logs", "refs", "stash")) {
		return nil
	}
	out, _ := r.Git("rev-list", "--walk-reflogs", "--pretty=oneline", "refs/stash", "--") // fails when there is none
	var entries []stashEntry
	for line := range strings.Lines(out) {
		commit, subject, _ := strings.Cut(line, " ")
		entries = append(entries, stashEntry{commit: commit, subject: subject})
	}
	return entries
}

// HideStash hides the present stash entries from the worktree's commands, and returns the
// variables that they need for that. Its replacements last until RestoreGitDir.
func (w *Worktree) HideStash() []string {
	entries := stashEntries(w.Repo)
	if len(entries) == 0 {
		return nil
	}
	w.RestoreAccess()
	// After a failure here, TakenStash is what keeps the stash from landing.
	tree, err := w.Repo.Tree(w.Commit)
	if err != nil {
		return nil
	}
	standIn, err := w.Repo.Draft(tree, "This stash entry belongs to another worktree")
	if err != nil {
		return nil
	}
	var commits []string
	for _, entry := range entries {
		commits = append(commits, entry.commit)
	}
	slices.Sort(commits)
	var script strings.Builder
	for _, commit := range slices.Compact(commits) {
		fmt.Fprintf(&script, "update %s%s %s\n", replaceRefs, commit, standIn)
	}
	if _, err := w.Git(context.Background(), script.String(), "update-ref", "--stdin"); err != nil {
		return nil
	}
	return []string{"GIT_REPLACE_REF_BASE=" + replaceRefs}
}

// ExposedStash is the part of the stash that a worker could have applied.
type ExposedStash struct {
	commits []string
	// merged is set if git has merged something into the worker's files.
	merged bool
}

// ExposedStash finds the entries that the user made while the worker ran. It
// must be asked before RestoreGitDir.
func (w *Worktree) ExposedStash(ctx context.Context) ExposedStash {
	entries := stashEntries(w.Repo)
	if len(entries) == 0 {
		return ExposedStash{}
	}
	// Without an answer, every entry counts as exposed.
	hidden, _ := w.Git(ctx, "", "for-each-ref", "--format=%(refname)", replaceRefs)
	var exposed ExposedStash
	for _, entry := range entries {
		// A worker's HEAD is detached, so that is how git names its own entries.
		if !strings.Contains(hidden, entry.commit) && !strings.Contains(entry.subject, " (no branch): ") {
			exposed.commits = append(exposed.commits, entry.commit)
		}
	}
	if len(exposed.commits) > 0 {
		_, err := w.Git(ctx, "", "rev-parse", "--quiet", "--verify", "AUTO_MERGE")
		exposed.merged = err == nil
	}
	return exposed
}

// TakenStash returns a file that a tree seems to have from the exposed stash,
// or "". A wrong guess costs one attempt, since the next has that entry hidden.
func (w *Worktree) TakenStash(exposed ExposedStash, tree string) (string, error) {
	if len(exposed.commits) == 0 {
		return "", nil
	}
	changes, err := w.Repo.Changes(w.Commit, tree)
	if err != nil {
		return "", err
	}
	made := map[string]objects.Change{}
	for _, c := range changes {
		made[c.Path] = c
	}
	for _, commit := range exposed.commits {
		stashed, err := w.Repo.Changes(commit+"^1", commit)
		if err != nil {
			return "", err
		}
		untracked, _ := w.Repo.Changes("", commit+"^3") // most entries have none
		for _, c := range slices.Concat(stashed, untracked) {
			if own, changed := made[c.Path]; changed && (exposed.merged || own.SameAs(c)) {
				return c.Path, nil
			}
		}
	}
	return "", nil
}
