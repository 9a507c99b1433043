package rerun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/store"
)

// This file reads the edits that a person has made to a plan.

// idByPlace matches the id of a step whose plan gives it none.
var idByPlace = regexp.MustCompile(`^[\d.]+$`)

// findRewordings returns, for steps of an earlier run that the plan no longer has
// word for word, the step of the plan that is the same one in other words. It
// decides only which files a worker starts from: the work is verified as any other.
func findRewordings(earlier, plan []*sched.Step, same map[*sched.Step]*sched.Step) map[*sched.Step]*sched.Step {
	taken := map[*sched.Step]bool{}
	for _, now := range same {
		taken[now] = true
	}
	reworded := map[*sched.Step]*sched.Step{}
	for _, then := range earlier {
		if same[then] != nil || len(then.Undoes) > 0 {
			continue
		}
		at := slices.IndexFunc(plan, func(now *sched.Step) bool { return !taken[now] && isRewording(then, now) })
		if at >= 0 {
			reworded[then] = plan[at]
			taken[plan[at]] = true
		}
	}
	return reworded
}

// isRewording wants an id that the author chose, or two of three weaker signs.
func isRewording(then, now *sched.Step) bool {
	if then.ID == now.ID && !idByPlace.MatchString(now.ID) {
		return true
	}
	samePlace := then.ID == now.ID && then.Group == now.Group
	sameChecks := !then.Acceptance().Empty() && checksOf(then) == checksOf(now)
	sameWords := shareMostWords(then.Title, now.Title)
	return samePlace && (sameChecks || sameWords) || sameChecks && sameWords
}

// shareMostWords reports whether more than half of the words of the shorter text
// are in the longer.
func shareMostWords(a, b string) bool {
	split := func(s string) []string {
		return strings.Fields(strings.ToLower(strings.NewReplacer(".", " ", ",", " ").Replace(s)))
	}
	shorter := split(a)
	longer := split(b)
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	shared := 0
	for _, word := range shorter {
		if slices.Contains(longer, word) {
			shared++
		}
	}
	return 2*shared > len(shorter)
}

// inheritRewordedWork has each reworded step go on from the work that was never completed.
func (c *carrying) inheritRewordedWork(run store.Run, earlier []*sched.Step, same map[*sched.Step]*sched.Step) {
	for then, now := range findRewordings(earlier, c.steps, same) {
		if then.Stage == sched.Taken && !c.decided[now.ID] && !now.Done {
			c.decided[now.ID] = true
			leaveWithPerson(now, then)
		}
		if c.decided[now.ID] || !canGoOnFrom(then, now) {
			continue
		}
		c.decided[now.ID] = true
		goOnFrom(then, now, fmt.Sprintf(
			"The step has been reworded since run %s, where it was %q. Take out what no longer belongs.",
			run.ID, then.Title))
	}
}

// canGoOnFrom reports whether an earlier step has left unfinished work, and the
// step that it has become has an agent to go on from there.
func canGoOnFrom(then, now *sched.Step) bool {
	unfinished := !then.Stage.Complete() && !then.DoneBefore() && then.Next.Work.Snapshot != ""
	return unfinished && !now.Done && now.Run == ""
}

// goOnFrom gives an edited step its earlier work, and tells its agent of the edit.
func goOnFrom(then, now *sched.Step, edit string) {
	now.Next.Work = then.Next.Work
	now.Next.Answers = then.Next.Answers
	now.Next.Hints = then.Next.Hints
	now.Next.Feedback = strings.TrimSpace(edit + "\n\n" + then.Next.Feedback)
}

// LiveRun returns the run of the same plan as next that a process is driving now.
func LiveRun(db *store.Store, next store.Run) (run store.Run, found bool, err error) {
	runs, err := db.RunsOfPlan(next)
	if err != nil || len(runs) == 0 || !db.Live(runs[0].ID) {
		return store.Run{}, false, err
	}
	return runs[0], true, nil
}

// UnusedID returns the id, with a number after it if it is used already.
func UnusedID(id string, used map[string]bool) string {
	unused := id
	for n := 2; used[unused]; n++ {
		unused = fmt.Sprintf("%s-%d", id, n)
	}
	return unused
}
