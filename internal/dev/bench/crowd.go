package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// eightRuns counts the checks that run at the same time, when one user has a run in each of eight repositories.
func (b *bench) eightRuns() error {
	const runs, checkJobs = 8, 2
	fmt.Printf("Eight runs at once, each with check_jobs = %d\n", checkJobs)
	ours, err := b.compare("checks at the same time", func(binary build) (int, error) {
		first, err := b.newTrial(binary)
		if err != nil {
			return 0, err
		}
		const step = "- Add it. `run: touch s%d` `accept: echo + >>$NOTES/checks; sleep 1; echo - >>$NOTES/checks`\n"
		plan, err := first.plan("", checkJobs, step)
		if err != nil {
			return 0, err
		}
		var group errgroup.Group
		for i := range runs {
			t := first
			t.repo = fmt.Sprint(first.repo, i)
			group.Go(func() error {
				if _, err := first.exec("git", "clone", "-q", ".", t.repo); err != nil {
					return err
				}
				return t.mustLand(checkJobs, "run", plan, fmt.Sprint("--check-jobs=", checkJobs))
			})
		}
		if err := group.Wait(); err != nil {
			return 0, err
		}
		marks, err := os.ReadFile(filepath.Join(first.notes, "checks"))
		now, most := 0, 0
		for mark := range strings.FieldsSeq(string(marks)) {
			now += map[string]int{"+": 1, "-": -1}[mark]
			most = max(most, now)
		}
		return most, err
	})
	if err == nil {
		verdict(ours <= checkJobs, "%.0f, target check_jobs", float64(ours))
	}
	return err
}
