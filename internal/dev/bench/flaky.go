package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

func (b *bench) flakyGate() error {
	fmt.Println("Six good branches, and a gate that fails one time in four")
	good := numbered(6, "b%d")
	landsWhole := func(_ trial, landed int) bool { return landed == len(good) }
	builds := b.builds()
	for _, c := range []struct {
		retries string
		target  float64
	}{{"2", 90}, {"4", 99}} {
		whole, err := b.countSeeds(builds[0], b.seeds, good, landsWhole, "--check-retries="+c.retries)
		if err != nil {
			return err
		}
		printCount("ralph, check_retries = "+c.retries, whole, fmt.Sprintf("of %d land whole", b.seeds))
		share := 100 * float64(whole) / float64(b.seeds)
		verdict(share >= c.target, fmt.Sprintf("%%.1f%%%%, target %.0f%%%%", c.target), share)
	}

	const badSeeds = 20
	landsBad := func(t trial, _ int) bool { return t.sh("git cat-file -e main:bad") == nil }
	bad, err := b.countSeeds(builds[0], badSeeds, slices.Insert(slices.Clone(good), 3, "bad"), landsBad)
	if err != nil {
		return err
	}
	printCount("a seventh branch that always fails", bad, fmt.Sprintf("of %d land it", badSeeds))
	verdict(bad == 0, "%.0f, target 0", float64(bad))

	for _, release := range builds[1:] {
		whole, err := b.countSeeds(release, b.releasedSeeds, good, landsWhole)
		if err != nil {
			return err
		}
		printCount(release.label, whole, fmt.Sprintf("of %d land whole", b.releasedSeeds))
	}
	whole := 0
	for seed := range b.seeds {
		flakes := flakesOf(seed)
		if _, landed := bors(good, func([]string) bool { return !flakes() }); landed == len(good) {
			whole++
		}
	}
	printCount("a model of bors", whole, fmt.Sprintf("of %d land whole", b.seeds))
	return nil
}

// flakesOf returns a function that says whether the gate's next run flakes.
func flakesOf(seed int) func() bool {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return func() bool { return random.IntN(4) == 0 }
}

// flakyCommand returns a gate that flakes as a seed says, and fails on the branch bad.
// Each run takes the next number by making a file that must not exist yet.
func flakyCommand(seed int) string {
	const mostRuns = 400
	flakes := flakesOf(seed)
	var failing []string
	for run := range mostRuns {
		if flakes() {
			failing = append(failing, strconv.Itoa(run))
		}
	}
	const format = "set -C; n=0; until true 2>/dev/null >$NOTES/$n; do n=$((n+1)); test $n -lt %d || exit; done; " +
		"case $n in %s) exit 1;; esac; test ! -e bad"
	return fmt.Sprintf(format, mostRuns, strings.Join(failing, "|"))
}

// countSeeds gates the branches in a new repository for each seed, and counts the results that match.
func (b *bench) countSeeds(
	binary build, seeds int, branches []string, matches func(t trial, landed int) bool, flags ...string,
) (int, error) {
	var count atomic.Int64
	var trials errgroup.Group
	trials.SetLimit(jobs)
	for seed := range seeds {
		trials.Go(func() error {
			t, err := b.newTrial(binary, branches...)
			if err != nil {
				return err
			}
			landed, err := t.squad(slices.Concat([]string{"gate", "--gate=" + flakyCommand(seed)}, branches, flags)...)
			if err == nil && matches(t, landed) {
				count.Add(1)
			}
			return errors.Join(err, os.RemoveAll(filepath.Dir(t.repo)))
		})
	}
	err := trials.Wait()
	return int(count.Load()), err
}
