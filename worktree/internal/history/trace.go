// Package history finds landed work again after the user has rebased, squashed or reverted it.
package history

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// Sought is a piece of work for Trace to look for. It was committed once, and the user may have rewritten since.
type Sought struct {
	Commit string
	// Copy is a commit that was found to hold the work before, if any.
	Copy string
	// Trailers, Base and Files describe the work, in case git has dropped Commit.
	Trailers string
	Base     string
	Files    []string
}

// Fate says whether a branch holds sought work. The zero Fate means that the
// work is not there.
type Fate struct {
	// Holder is the commit of the branch that brings the work in.
	Holder string
	// RevertedBy is a later commit that takes it out again.
	RevertedBy string
	// Suspect is set instead of Holder: a commit that has part of the work, or
	// may have all of it. Git cannot show which.
	Suspect string
}

// tracer holds the history that Trace searches.
type tracer struct {
	comparer
	tip string
	// byID holds the sought commits and the branch's.
	byID map[string]*logEntry
	// history holds the branch's commits, oldest first, and onBranch their ids.
	history  []*logEntry
	onBranch map[string]bool
	// originals holds the sought commits that git still has, oldest first.
	originals []*logEntry
	isSought  map[string]bool
	amended   map[string]string
}

// Trace finds out what tip, a commit of branch, holds of each piece of work. A
// commit holds work if it is the work's own, if it replaces that one by its
// trailers or by the reflog, or if it makes the same edits in the same places.
func Trace(r *repo.Repo, sought []Sought, branch, tip string) ([]Fate, error) {
	if len(sought) == 1 && sought[0].Commit == tip {
		return []Fate{{Holder: tip}}, nil
	}
	t, err := newTracer(r, sought, tip)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(sought, func(s Sought) bool { return !t.onBranch[s.Commit] }) {
		t.amended, err = amendments(r, branch)
		if err != nil {
			return nil, err
		}
	}
	fates := make([]Fate, len(sought))
	for i, s := range sought {
		fates[i], err = t.find(s)
		if err == nil && fates[i].Holder != "" {
			fates[i].RevertedBy, err = t.findRevert(s, t.byID[fates[i].Holder])
		}
		if err != nil {
			return nil, err
		}
	}
	return fates, nil
}

// newTracer reads the history since the sought commits and the tip parted.
func newTracer(r *repo.Repo, sought []Sought, tip string) (*tracer, error) {
	var named []string
	for _, s := range sought {
		named = append(named, s.Commit, cmp.Or(s.Copy, s.Commit), cmp.Or(s.Base, s.Commit))
	}
	exists, err := existingCommits(r, named)
	if err != nil {
		return nil, err
	}
	t := &tracer{
		comparer: comparer{repo: r, hunks: map[[3]string][]hunk{}},
		tip:      tip,
		byID:     map[string]*logEntry{},
		onBranch: map[string]bool{},
		isSought: map[string]bool{},
	}
	tips := []string{tip}
	bounded := true
	for _, s := range sought {
		t.isSought[s.Commit] = true
		if exists[s.Copy] {
			tips = append(tips, s.Copy)
		}
		switch {
		case exists[s.Commit]:
			tips = append(tips, s.Commit)
		case exists[s.Base]:
			tips = append(tips, s.Base)
		case !exists[s.Copy]:
			bounded = false
		}
	}
	fork, err := r.Git(append([]string{"merge-base", "--octopus"}, tips...)...)
	if err != nil && !gitcmd.ExitedWith(err, 1) {
		return nil, err
	}
	var bound []string
	if bounded && fork != "" {
		bound = []string{"^" + fork + "^@"}
	}
	commits, err := readLog(r, slices.Concat(tips, bound))
	if err != nil {
		return nil, err
	}
	out, err := r.Git(slices.Concat([]string{"rev-list", tip}, bound, []string{"--"})...)
	for id := range strings.FieldsSeq(out) {
		t.onBranch[id] = true
	}
	for _, c := range commits {
		t.byID[c.id] = c
		if t.onBranch[c.id] {
			t.history = append(t.history, c)
		}
		if t.isSought[c.id] {
			t.originals = append(t.originals, c)
		}
	}
	return t, err
}

// find looks for the commit that brings work in, by the cheapest evidence first.
func (t *tracer) find(s Sought) (Fate, error) {
	for _, id := range []string{s.Commit, s.Copy} {
		if t.onBranch[id] {
			return Fate{Holder: id}, nil
		}
	}
	original := cmp.Or(t.byID[s.Commit], t.byID[s.Copy])
	trailers := []string{s.Trailers}
	files := s.Files
	if original != nil {
		files = slices.Collect(maps.Keys(original.edits))
	}
	if t.byID[s.Commit] != nil {
		trailers = original.trailers
	}
	if holder := t.findReplacement(s, trailers, files); holder != "" {
		return Fate{Holder: holder}, nil
	}
	if original == nil {
		return t.findSuspect(s)
	}
	return t.findContent(original, files)
}

// findReplacement returns the commit that has the work's trailers, or that an
// amend has made of it. One that has lost the work's files does not count.
func (t *tracer) findReplacement(s Sought, trailers, files []string) string {
	successors := map[string]bool{}
	for _, id := range []string{s.Commit, s.Copy} {
		for next := t.amended[id]; next != "" && !successors[next]; next = t.amended[next] {
			successors[next] = true
		}
	}
	for _, c := range t.history {
		named := slices.ContainsFunc(c.trailers, func(found string) bool { return slices.Contains(trailers, found) })
		// A rebase follows renames, so the step's own commit may change other paths.
		renamed := named && len(c.trailers) == 1 && len(c.edits) > 0 && !successors[c.id]
		if renamed || (named || successors[c.id]) && c.touchesAny(files) {
			return c.id
		}
	}
	return ""
}

// findSuspect is for work whose commit git has dropped, so that there is nothing to compare.
func (t *tracer) findSuspect(s Sought) (Fate, error) {
	for _, c := range slices.Backward(t.history) {
		if t.isSought[c.id] || !c.touchesAny(s.Files) {
			continue
		}
		if t.byID[s.Base] == nil {
			return Fate{Suspect: c.id}, nil
		}
		older, err := t.repo.IsAncestor(c.id, s.Base)
		if err != nil || !older {
			return Fate{Suspect: c.id}, err
		}
	}
	return Fate{}, nil
}

// findContent looks for a commit that makes the edits of the original. Later
// work may have changed the same lines and been squashed into it, so the edits
// are also sought as each later commit left them, and as part of all the work.
func (t *tracer) findContent(original *logEntry, files []string) (Fate, error) {
	for _, c := range t.history {
		if len(files) > 0 && !t.isSought[c.id] && maps.Equal(c.edits, original.edits) {
			return Fate{Holder: c.id}, nil
		}
	}
	deltas := []delta{{from: original.parent, to: original.id}}
	for _, later := range t.originals {
		if later.position > original.position && later.touchesAny(files) {
			paths := slices.AppendSeq(slices.Clone(files), maps.Keys(later.edits))
			deltas = append(deltas, delta{from: original.parent, to: later.id, paths: paths})
		}
	}
	if len(t.originals) > 1 && t.isSought[original.id] {
		deltas = append(deltas, delta{from: t.originals[0].parent, to: t.originals[len(t.originals)-1].id})
	}
	var fate Fate
	for i, d := range deltas {
		for _, c := range t.history {
			if t.isSought[c.id] || i == 0 && !c.touchesAny(files) || d.paths != nil && !c.touchesAny(d.paths) {
				continue
			}
			whole, part, err := t.introduces(c, d)
			if err != nil || whole {
				return Fate{Holder: c.id}, err
			}
			// What another step's commit shares with the work is no sign of it.
			if part && i == 0 && len(c.trailers) == 0 {
				fate.Suspect = c.id
			}
		}
	}
	return fate, nil
}

var revertLine = regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{7,64})\b`)

// findRevert returns the commit that has taken work out, unless it is back.
func (t *tracer) findRevert(s Sought, holder *logEntry) (string, error) {
	revert := t.revertOf(holder, s.Commit)
	if revert == nil {
		return "", nil
	}
	original := cmp.Or(t.byID[s.Commit], holder)
	held, all, err := t.filesHeld(delta{from: original.parent, to: original.id}, t.tip)
	if err != nil || held == all {
		return "", err
	}
	return revert.id, nil
}

// revertOf returns a later commit, not itself reverted, that says that it reverts
// c or its original, or in which a person has put back each file as c found it.
func (t *tracer) revertOf(c *logEntry, original string) *logEntry {
	for _, later := range t.history {
		if later.position <= c.position || len(later.trailers) > 0 {
			continue
		}
		reverts := len(c.edits) > 0
		for path, edit := range c.edits {
			reverts = reverts && later.edits[path].after == edit.before
		}
		for _, match := range revertLine.FindAllStringSubmatch(later.message, -1) {
			reverts = reverts || strings.HasPrefix(c.id, match[1]) || strings.HasPrefix(original, match[1])
		}
		if reverts && t.revertOf(later, later.id) == nil {
			return later
		}
	}
	return nil
}
