package rerun

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/trailers"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// This file knows finished steps by their commits alone, where the store has no record
// of their run: in another clone, or once the state folder is gone.

// maxCommits is how many of the target's newest commits are read.
const maxCommits = 10_000

// Key returns what a step's commit says of it: digests of its plan and request, of its
// heading, and of its acceptance. It is empty for a run that no other builds on.
func Key(run store.Run, s *sched.Step) string {
	if run.Source == "" || s.Kind() == sched.UndoStep {
		return ""
	}
	return keyIn(planName(run), s)
}

func keyIn(planName string, s *sched.Step) string {
	digest := func(part string) [32]byte { return sha256.Sum256([]byte(part)) }
	request := fmt.Sprintf("%s %q", planName, requestOf(s))
	return fmt.Sprintf("%.8x-%.2x-%.3x", digest(request), digest(s.Group), digest(acceptanceOf(s)))
}

// planName names a run's plan as every clone would: by its title, and its path in its checkout.
func planName(run store.Run) string {
	name := run.Source
	for folder := name; filepath.IsAbs(folder) && folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			name = strings.TrimPrefix(name, folder)
			break
		}
	}
	return fmt.Sprintf("%q %q", name, run.Title)
}

// standIn returns a step that matchSteps can compare with others by a key.
func standIn(id, key string) *sched.Step {
	request, rest, _ := strings.Cut(key, "-")
	group, checks, _ := strings.Cut(rest, "-")
	return &sched.Step{Step: plan.Step{ID: id, Title: request, Group: group, Accept: []string{checks}}}
}

// landing is a commit of the target that has the work of one of the plan's steps.
type landing struct {
	trailers.Work
	commit string
	// newest is the last commit of the same run.
	newest string
}

var revertLine = regexp.MustCompile(`(?m)^This reverts commit ([0-9a-f]{40,64})\b`)

// unrecordedRuns returns the landings of the runs that are not recorded, newest run first.
// It leaves out those that `undo` has reverted.
func unrecordedRuns(messages []worktree.Message, recorded []store.Run) [][]landing {
	var runs [][]landing
	indexOf := map[string]int{}
	undone := map[string]bool{}
	for _, message := range messages {
		found := trailers.FindWork(message.Text)
		if len(found) == 0 && len(trailers.Find(message.Text)) > 0 {
			for _, match := range revertLine.FindAllStringSubmatch(message.Text, -1) {
				undone[match[1]] = true
			}
		}
		for _, step := range found {
			isRecorded := func(run store.Run) bool { return run.ID == step.Run }
			if undone[message.Commit] || slices.ContainsFunc(recorded, isRecorded) {
				continue
			}
			if _, seen := indexOf[step.Run]; !seen {
				indexOf[step.Run] = len(runs)
				runs = append(runs, nil)
			}
			at := indexOf[step.Run]
			runs[at] = append(runs[at], landing{Work: step, commit: message.Commit})
		}
	}
	for _, run := range runs {
		for i := range run {
			run[i].newest = run[0].commit
		}
		slices.Reverse(run)
	}
	return runs
}

// findLandings returns the landing in an unrecorded run of each step that has one.
func findLandings(next store.Run, steps []*sched.Step, runs [][]landing) map[*sched.Step]landing {
	if len(runs) == 0 {
		return nil
	}
	name := planName(next)
	var standIns []*sched.Step
	stepOf := map[*sched.Step]*sched.Step{}
	requests := map[string]bool{}
	for _, s := range steps {
		now := standIn(s.ID, keyIn(name, s))
		standIns = append(standIns, now)
		stepOf[now] = s
		requests[now.Title] = true
	}
	found := map[*sched.Step]landing{}
	for _, run := range runs {
		var earlier []*sched.Step
		landingOf := map[*sched.Step]landing{}
		for _, l := range run {
			if then := standIn(l.Step, l.Key); requests[then.Title] {
				earlier = append(earlier, then)
				landingOf[then] = l
			}
		}
		if len(earlier) == 0 {
			continue
		}
		same, _ := matchSteps(earlier, standIns)
		for then, now := range same {
			if _, isNewer := found[stepOf[now]]; !isNewer {
				found[stepOf[now]] = landingOf[then]
			}
		}
	}
	return found
}

// LandedElsewhere returns the id of a step that a run has yet to land, and that a run which the
// store lacks has landed on a commit of the target since.
func LandedElsewhere(
	repo *worktree.Repo, db *store.Store, run store.Run, steps []sched.Step, head string,
) (string, error) {
	if run.Source == "" || head == "" || head == run.Base {
		return "", nil
	}
	messages, err := repo.MessagesSince(run.Base, head)
	if err != nil {
		return "", nil // git has lost the run's base, and nothing can be told
	}
	recorded, err := db.RunsOfPlan(run)
	landings := findLandings(run, sched.Pointers(steps), unrecordedRuns(messages, recorded))
	for _, s := range sched.Pointers(steps) {
		if _, landed := landings[s]; landed && (!s.IsSettled() || s.Stage == sched.Merged) {
			return s.ID, err
		}
	}
	return "", err
}

// carryFromCommits marks the steps that unrecorded runs have landed.
func (c *carrying) carryFromCommits() error {
	if c.next.Source == "" {
		return nil
	}
	messages, err := c.repo.LastMessages(c.next.Base, maxCommits)
	if err != nil {
		return err
	}
	landings := findLandings(c.next, c.steps, unrecordedRuns(messages, c.runs))
	var steps []*sched.Step
	var sought []worktree.Sought
	outdatedSince := map[string]func(*sched.Step) bool{}
	for _, s := range c.steps {
		l, landed := landings[s]
		if !landed || s.DoneBefore() || c.recorded[s.ID] || c.redone[s.ID] {
			continue
		}
		if outdatedSince[l.newest] == nil {
			outdatedSince[l.newest] = c.outdatedSince(store.Run{Landed: l.newest, Tip: l.newest})
		}
		if !outdatedSince[l.newest](s) {
			steps = append(steps, s)
			sought = append(sought, worktree.Sought{Commit: l.commit})
		}
	}
	if len(steps) == 0 {
		return nil
	}
	fates, err := c.repo.Trace(sought, c.next.Target, c.next.Base)
	if err != nil {
		return err
	}
	c.Rewritten = true
	for i, s := range steps {
		c.inheritCommit(s, landings[s], fates[i])
	}
	return nil
}

func (c *carrying) inheritCommit(now *sched.Step, l landing, fate worktree.Fate) {
	*now = sched.Step{Step: now.Step, Alias: now.Alias, Stage: sched.Pending}
	hasNewChecks := !slices.Equal(standIn("", l.Key).Accept, standIn("", keyIn("", now)).Accept)
	if hasNewChecks && fate.RevertedBy == "" {
		now.Approved = true
		now.Attempt.Exit = &work.Exit{Ran: "run " + l.Run, Output: "The work is in " + text.ShortCommit(l.commit) + "."}
		now.Next.Work = sched.Change{Base: c.next.Base, Snapshot: c.next.Base}
		now.Next.Existing = &sched.ExistingWork{From: "run " + l.Run}
		return
	}
	then := &sched.Step{Step: plan.Step{ID: l.Step}, Commit: l.commit, Verified: !sched.Judged(now.Step, nil)}
	c.inheritLanding(now, then, store.Run{ID: l.Run}, fate)
}
