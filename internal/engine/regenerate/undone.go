package regenerate

import (
	"context"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree"
)

// A command writes what follows from the sources. This file finds the changes of a
// step that do not: an upgrade within a lock file, or an edit by hand.

// change is what a step has changed by itself.
type change struct {
	base, commit string
	paths        []string
}

func (s *Settler) changeOf(c Conflict) (own change, err error) {
	own = change{base: c.Work.Base, commit: c.Work.Commit}
	if own.base == "" {
		own.base, err = s.Repo.MergeBase(c.Onto, own.commit)
		if err != nil {
			return own, err
		}
	}
	own.paths, err = s.Repo.ChangedPaths(own.base, own.commit)
	return own, err
}

// refuseIfPlainlyLost refuses the changes that need no command to show that it would undo them.
func (s *Settler) refuseIfPlainlyLost(c Conflict, own change) error {
	if len(slices.DeleteFunc(slices.Clone(own.paths), s.isGenerated)) == 0 {
		return refusef("it has changed generated files only, and writing them anew would undo that")
	}
	for _, path := range c.Merged.Conflicts {
		kept, err := s.Repo.HasPath(own.commit, path)
		if err != nil {
			return err
		}
		if !kept {
			return refusef("it has deleted %s", path)
		}
	}
	return nil
}

// refuseIfUndone refuses a regenerated commit that has lost any of the step's change.
// A line may also be missing because it sums up both sides, as a checksum does. To
// tell which, the commands write the files once more, from the step's sources alone.
func (s *Settler) refuseIfUndone(ctx context.Context, c Conflict, rules []Rule, own change, result string) error {
	own.paths = slices.DeleteFunc(slices.Clone(own.paths), func(path string) bool { return !anyCovers(rules, path) })
	generated := slices.DeleteFunc(slices.Clone(own.paths), func(path string) bool { return !s.isGenerated(path) })
	var err error
	own.paths, err = s.missing(ctx, own, c.Onto, result)
	if err != nil || len(own.paths) == 0 {
		return err
	}
	tree, err := s.Repo.Tree(own.commit)
	if err != nil {
		return err
	}
	sources, err := s.Repo.ResolveFrom(worktree.Merged{Tree: tree, Conflicts: generated}, own.base)
	if err != nil {
		return err
	}
	alone, err := s.runCommands(ctx, c, rules, sources)
	if err != nil {
		return err
	}
	undone, err := s.missing(ctx, own, own.base, alone)
	if err != nil || len(undone) == 0 {
		return err
	}
	return refusef("writing %s anew would undo some of what the step has changed there", text.List(undone, 3))
}

// missing returns the paths in which the way from one commit to another lacks some of a change.
func (s *Settler) missing(ctx context.Context, own change, from, to string) ([]string, error) {
	differing, err := s.Repo.ChangedPaths(own.commit, to)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, path := range own.paths {
		if _, differs := slices.BinarySearch(differing, path); !differs {
			continue
		}
		var texts [4]string
		for i, commit := range []string{own.base, own.commit, from, to} {
			texts[i], err = s.Repo.Content(ctx, commit, path)
			if err != nil {
				return nil, err
			}
			texts[i] = entriesOf(path, texts[i])
		}
		if texts[0] != texts[1] && !editOf(texts[2], texts[3]).includes(editOf(texts[0], texts[1])) {
			missing = append(missing, path)
		}
	}
	return missing, nil
}

// edit says of each line how many more of it a file has afterwards.
type edit map[string]int

func editOf(before, after string) edit {
	// A list's last entry gains a comma when another comes after it.
	bare := func(line string) string { return strings.TrimRight(line, ",\r\n") }
	e := edit{}
	for line := range strings.Lines(before) {
		e[bare(line)]--
	}
	for line := range strings.Lines(after) {
		e[bare(line)]++
	}
	return e
}

// includes reports whether e adds and removes all the lines that part does. An edit
// that only moves lines cannot be recognised, and so is not included.
func (e edit) includes(part edit) bool {
	changesLines := false
	for line, more := range part {
		if more > 0 && e[line] < more || more < 0 && e[line] > more {
			return false
		}
		changesLines = changesLines || more != 0
	}
	return changesLines
}
