package each

import (
	"cmp"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/worktree"
)

// Round is what the command of a step with Findings has reported on a commit.
type Round struct {
	Step   plan.Step
	Number int
	Commit string
	Found  findings.List
	// Spent says, by file, why it is to get no further step.
	Spent map[string]string
	// Protect and Generated hold the patterns of the config's keys protect and regenerate.
	Protect, Generated []string
	// TakenIDs holds the ids of the run's steps.
	TakenIDs []string
}

// Steps returns the steps that mend the findings. It also says, by file, why the others
// get none, in words that complete "The file is …".
func (r Round) Steps(ctx context.Context, repo *worktree.Repo) (steps []plan.Step, left map[string]string, err error) {
	var fix plan.Fix
	if r.Step.Fix != nil {
		fix = *r.Step.Fix
	}
	t, err := openTreeAt(repo, text.ShortCommit(r.Commit), r.Commit, cmp.Or(fix.Dir, "."))
	if err != nil {
		return nil, nil, err
	}
	left, err = r.filesToLeave(ctx, t, fix)
	if err != nil {
		return nil, nil, err
	}
	files := slices.DeleteFunc(r.Found.Files(), func(file string) bool { return left[file] != "" })
	if len(files) == 0 {
		return nil, left, nil
	}
	if r.Number > 1 {
		fix.Canary = 0
	}
	b := newBuilder(specOf(fix), t)
	for _, id := range r.TakenIDs {
		b.itemPatterns[id] = nil
	}
	p, err := b.plan(t.itemsToMend(files, fix.ByDir))
	if err != nil {
		return nil, nil, err
	}
	for i := range p.Steps {
		r.inherit(&p.Steps[i])
	}
	return p.Steps, left, nil
}

// inherit gives a step what the plan says of the step that it is a part of.
func (r Round) inherit(step *plan.Step) {
	whole := r.Step
	step.Mends = &plan.Mending{Step: whole.ID, Command: whole.Findings, Round: r.Number}
	step.After = slices.Concat(whole.After, step.After)
	step.Group = cmp.Or(step.Group, whole.Group)
	step.Provider = whole.Provider
	step.Model = whole.Model
	step.Hold = whole.Hold
	step.Together = whole.Together
	if whole.Fix == nil {
		step.Body = strings.TrimSpace(whole.Title + "\n\n" + whole.Body)
		step.Context = whole.Context
	}
	if len(whole.Paths) > 0 {
		step.Paths = whole.Paths
	}
}

// filesToLeave returns the files that no worker is to get, each with the reason.
func (r Round) filesToLeave(ctx context.Context, t *tree, fix plan.Fix) (map[string]string, error) {
	left := map[string]string{}
	for _, f := range r.Found {
		if f.Unplaced != "" {
			left[f.File] = string(f.Unplaced)
		}
	}
	var toRead []item
	for _, file := range r.Found.Files() {
		switch {
		case left[file] != "":
		case r.Spent[file] != "":
			left[file] = r.Spent[file]
		case glob.Match(r.Generated, file):
			left[file] = generated
		case glob.Match(r.Protect, file) || strings.HasPrefix(file, ".ralph/"):
			left[file] = "protected"
		case len(r.Step.Paths) > 0 && !glob.Match(r.Step.Paths, file):
			left[file] = "outside the step's `paths`"
		case glob.Match(fix.Exclude, file):
			left[file] = "left out by --exclude"
		case len(fix.Only) > 0 && !glob.Match(fix.Only, file):
			left[file] = "left out by --from"
		default:
			toRead = append(toRead, t.item(file))
		}
	}
	if err := t.findGenerated(ctx, toRead, left); err != nil || fix.Grep == "" {
		return left, err
	}
	pattern, err := regexp.Compile("(?m)" + fix.Grep)
	if err != nil {
		return nil, err
	}
	matching, err := t.grep(ctx, slices.Clone(toRead), pattern)
	matches := nameSet(matching)
	for _, it := range toRead {
		if !matches[it.name] {
			left[it.name] = "left out by --grep"
		}
	}
	return left, err
}

const generated = "generated"

// findGenerated adds to left the files that say at their start that a program wrote them.
func (t *tree) findGenerated(ctx context.Context, items []item, left map[string]string) error {
	wanted := nameSet(items)
	files := slices.DeleteFunc(slices.Clone(t.files), func(f worktree.File) bool { return !wanted[f.Path] })
	return t.repo.ReadFiles(ctx, files, func(f worktree.File, content *io.LimitedReader) {
		header, _ := io.ReadAll(io.LimitReader(content, findings.MaxHeader)) // ReadFiles returns the same error
		if findings.IsGenerated(string(header)) {
			left[f.Path] = generated
		}
	})
}

func nameSet(items []item) map[string]bool {
	names := make(map[string]bool, len(items))
	for _, it := range items {
		names[it.name] = true
	}
	return names
}

// itemsToMend returns an item for each file, or for each folder that holds some.
func (t *tree) itemsToMend(files []string, byDir bool) (items []item) {
	indexOf := map[string]int{}
	for _, file := range files {
		if !byDir {
			items = append(items, t.item(file))
			continue
		}
		folder := path.Dir(file) + "/"
		if _, known := indexOf[folder]; !known {
			indexOf[folder] = len(items)
			items = append(items, t.item(folder))
		}
		items[indexOf[folder]].mends = append(items[indexOf[folder]].mends, file)
	}
	return items
}
