package examine

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/worktree"
)

// This file raises the doubt silenced.

// changedFile is what is kept of one version of a file.
type changedFile struct {
	silencers   []findings.Silencer
	isBlank     bool
	isGenerated bool
	// content is kept only for a checker's settings.
	content string
}

func (x *examination) findSilencing(ctx context.Context) error {
	// The members of a section have been examined one by one, so only its repair is new.
	given := cmp.Or(x.Step.Section.Snapshot, x.Before)
	now, err := x.readChanges(ctx, given, x.attempt.Snapshot)
	if err != nil || len(x.attempt.Files) == 0 {
		return err
	}
	before, err := x.readChanges(ctx, x.attempt.Snapshot, given)
	if err != nil {
		return err
	}
	x.doubtDeletion(before, now)
	x.doubtSilencers(before, now)
	x.doubtSettings(before, now)
	return nil
}

// readChanges reads the files of a commit that differ in another.
func (x *examination) readChanges(ctx context.Context, other, commit string) (map[string]changedFile, error) {
	changes, err := x.Repo.Changes(other, commit)
	if err != nil {
		return nil, err
	}
	var files []worktree.File
	for _, change := range changes {
		if change.Mode.IsFile() && !slices.Contains(x.Conflicts, change.Path) {
			files = append(files, worktree.File{Path: change.Path, Blob: change.Blob})
		}
	}
	read := map[string]changedFile{}
	if len(files) == 0 {
		return read, nil
	}
	err = x.Repo.ReadFiles(ctx, files, func(file worktree.File, from *io.LimitedReader) {
		content := readStart(from)
		changed := changedFile{isBlank: strings.TrimSpace(content) == "", isGenerated: findings.IsGenerated(content)}
		if !strings.Contains(content, "\x00") {
			changed.silencers = findings.Silencers(file.Path, content)
		}
		if findings.IsSettings(file.Path) {
			changed.content = content
		}
		read[file.Path] = changed
	})
	return read, err
}

func (x *examination) doubtDeletion(before, now map[string]changedFile) {
	if x.Step.Mends == nil {
		return
	}
	var gone []string
	for _, file := range x.Step.Items {
		_, isChanged := before[file]
		if left, exists := now[file]; isChanged && (!exists || left.isBlank) {
			gone = append(gone, file)
		}
	}
	if len(gone) > 0 {
		x.doubt(sched.Silenced, "it deleted or emptied %s, which it was to mend", text.List(gone, 5))
	}
}

// doubtSilencers compares all the changed files at once, so that moving code adds nothing.
func (x *examination) doubtSilencers(before, now map[string]changedFile) {
	var removed, added []findings.Silencer
	var disguised []string
	for _, file := range x.attempt.Files {
		was, existed := before[file]
		switch {
		case !now[file].isGenerated:
			removed = append(removed, findings.Added(now[file].silencers, was.silencers)...)
			added = append(added, findings.Added(was.silencers, now[file].silencers)...)
		case existed && !was.isGenerated && x.Step.Mends != nil:
			disguised = append(disguised, file)
		}
	}
	var places []string
	for _, silencer := range findings.Added(removed, added) {
		places = append(places, "`"+silencer.Name+"` to "+silencer.File)
	}
	if len(places) > 0 {
		x.doubt(sched.Silenced, "it silences a checker: it adds %s", text.List(text.Distinct(places), 5))
	}
	if len(disguised) > 0 {
		x.doubt(sched.Silenced, "it marks %s as generated, which checkers pass over", text.List(disguised, 5))
	}
}

func (x *examination) doubtSettings(before, now map[string]changedFile) {
	// A new project comes with settings of its own.
	addsCode := slices.ContainsFunc(x.attempt.Files, func(file string) bool {
		_, existed := before[file]
		return !existed && !findings.IsSettings(file)
	})
	for _, file := range x.attempt.Files {
		was, existed := before[file]
		if !findings.IsSettings(file) || !existed && addsCode && x.Step.Mends == nil {
			continue
		}
		isSuspect := x.Step.Mends != nil && !slices.Contains(x.Step.Items, file)
		if how := findings.Loosened(file, was.content, now[file].content, isSuspect); how != "" {
			x.doubt(sched.Silenced, "it changes what a checker looks for: %s %s", file, text.Line(how, 200))
		}
	}
}
