// Package regenerate settles conflicts in lock files and generated code with no
// agent, by running the commands that write those files.
package regenerate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// branchFolder holds, among a run's branches, those on which a command's output
// is saved until it has been read.
const branchFolder = "regenerate/"

// IsScratchBranch reports whether a branch of a run holds only a command's output.
func IsScratchBranch(run, branch string) bool {
	return strings.HasPrefix(branch, stored.BranchPrefix(run)+branchFolder)
}

// Rule is a [[regenerate]] table of the config.
type Rule struct {
	Paths     []string
	Manifests []string
	Run       string
}

func (r Rule) covers(path string) bool {
	return glob.Match(r.Paths, path) || glob.Match(r.Manifests, path)
}

func anyCovers(rules []Rule, path string) bool {
	return slices.ContainsFunc(rules, func(rule Rule) bool { return rule.covers(path) })
}

// Settler applies a run's rules. It is safe for concurrent use.
type Settler struct {
	Run   string
	Rules []Rule
	// Protect holds globs that no command may change.
	Protect []string

	Repo *worktree.Repo
	DB   *store.Store
	// Pool is where git merges. The commands run through Executor.
	Pool     *worktree.Pool
	Executor work.Executor
	Mask     func(string) string
	// Squash is set if branches land without their history.
	Squash bool
}

// Conflict is a step's work that does not merge with a commit.
type Conflict struct {
	Step sched.Step
	// Work is the step's change, and Merged the result of applying it to Onto.
	Work   worktree.Change
	Onto   string
	Merged worktree.Merged
}

// refusal says why a conflict that the rules cover is left to a worker.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

// Settle returns a merge with no conflict if the rules can settle all of them.
// Otherwise it returns the merge as it was. The result is yet to be checked.
func (s *Settler) Settle(ctx context.Context, c Conflict) (worktree.Merged, error) {
	rules := s.rulesFor(c.Merged.Conflicts)
	if len(rules) == 0 {
		return c.Merged, nil
	}
	tree, err := s.regenerate(ctx, c, rules)
	conflict := fmt.Sprintf("step %s conflicts in %s", c.Step.ID, text.List(c.Merged.Conflicts, 3))
	if why, refused := errors.AsType[refusal](err); refused {
		warning := fmt.Sprintf("%s, which `regenerate` cannot settle: %s", conflict, s.Mask(string(why)))
		return c.Merged, stored.Log(s.DB, s.Run, store.KindWarning, warning)
	}
	if err != nil {
		return c.Merged, err
	}
	news := conflict + ": regenerated, with no agent"
	return worktree.Merged{Tree: tree}, stored.Log(s.DB, s.Run, store.KindMerge, news)
}

// rulesFor returns the rules that cover the conflicts, or none if any conflict has no rule.
func (s *Settler) rulesFor(conflicts []string) []Rule {
	for _, path := range conflicts {
		if !anyCovers(s.Rules, path) || path == "." {
			return nil
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Rules), func(rule Rule) bool {
		return !slices.ContainsFunc(conflicts, rule.covers)
	})
}

func (s *Settler) isGenerated(path string) bool {
	return slices.ContainsFunc(s.Rules, func(rule Rule) bool {
		return glob.Match(rule.Paths, path) && !glob.Match(rule.Manifests, path)
	})
}

// regenerate returns the merged tree after the commands of the rules have run on it.
func (s *Settler) regenerate(ctx context.Context, c Conflict, rules []Rule) (string, error) {
	own, err := s.changeOf(c)
	if err != nil {
		return "", err
	}
	if err := s.refuseIfPlainlyLost(c, own); err != nil {
		return "", err
	}
	manifests := slices.DeleteFunc(slices.Clone(c.Merged.Conflicts), s.isGenerated)
	merged, err := s.Pool.MergeFiles(ctx, c.Merged, manifests, mergeManifest)
	if err != nil {
		return "", err
	}
	for _, path := range merged.Conflicts {
		if !s.isGenerated(path) {
			return "", refusef("the two versions of %s cannot be merged entry by entry", path)
		}
	}
	// Few tools can read conflict markers, so a generated file starts as it has landed.
	tree, err := s.Repo.ResolveFrom(merged, c.Onto)
	if err != nil {
		return "", err
	}
	result, err := s.runCommands(ctx, c, rules, tree)
	if err != nil {
		return "", err
	}
	if err := s.refuseIfUndone(ctx, c, rules, own, result); err != nil {
		return "", err
	}
	return s.Repo.Tree(result)
}

// runCommands runs the command of each rule in turn, and returns a commit of what they leave.
func (s *Settler) runCommands(ctx context.Context, c Conflict, rules []Rule, tree string) (string, error) {
	commit, err := s.Repo.Draft(tree, messageOf(c), c.Onto)
	for _, rule := range rules {
		if err == nil {
			commit, err = s.runCommand(ctx, c, rule, commit)
		}
	}
	return commit, err
}

func messageOf(c Conflict) string { return "Regenerate files for step " + text.Line(c.Step.ID, 500) }

// runCommand runs a rule's command in a worker's worktree, and returns a commit of what it leaves.
func (s *Settler) runCommand(ctx context.Context, c Conflict, rule Rule, start string) (string, error) {
	id := rand.Text()
	task := work.Task{
		Purpose: work.Purpose{Step: c.Step.ID, Attempt: c.Step.Attempt.Number, Base: c.Onto},
		Start:   start,
		Log:     store.MergeLogName,
		Branch:  stored.BranchPrefix(s.Run) + branchFolder + id,
		Message: messageOf(c),
		Parents: []string{c.Onto},
	}
	job := work.Job{ID: id, Edit: &work.Edit{Command: rule.Run, Tasks: []work.Task{task}}}
	result, err := work.Run(ctx, s.Executor, job, s.onEvent)
	if err != nil {
		return "", err
	}
	edited := result.Edited[0]
	if err := errors.Join(s.deleteBranch(task.Branch), s.deleteBranch(task.Branch+worktree.LeftOutSuffix)); err != nil {
		return "", err
	}
	switch {
	case edited.Interrupted:
		return "", context.Canceled
	case edited.Failure != nil:
		return "", refusal(edited.Failure.Summary)
	case edited.Exit.Error != "":
		return "", refusef("%s (see `ralph squad logs --merge`)", edited.Exit.Error)
	}

	changed, err := s.Repo.ChangedPaths(start, edited.Snapshot)
	if err != nil {
		return "", err
	}
	forbidden := slices.DeleteFunc(changed, func(path string) bool { return s.mayChange(rule, path) })
	if len(forbidden) > 0 {
		return "", refusef("`%s` may change only its `paths`, but changed %s",
			text.Line(rule.Run, 100), text.List(forbidden, 3))
	}
	return edited.Snapshot, nil
}

func (s *Settler) mayChange(rule Rule, path string) bool {
	return rule.covers(path) && !glob.Match(s.Protect, path) && !glob.Match([]string{".ralph"}, path)
}

func (s *Settler) onEvent(event work.Event) error {
	if event.Warning == "" {
		return nil
	}
	return stored.Log(s.DB, s.Run, store.KindWarning, event.Warning)
}

func (s *Settler) deleteBranch(name string) error {
	commit, err := s.Repo.Branch(name)
	if err != nil || commit == "" {
		return err
	}
	return s.Repo.DeleteBranches(map[string]string{name: commit})
}
