package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// This file measures `gate` with no branch, as worktrees that land on a remote call it.

// callersSuite takes 3 s. It fails with the file "red", and with both "left" and "right".
const callersSuite = `echo >>$HOME/notes/suites; sleep 3; ! test -e red && ! { test -e left && test -e right; }`

// landed is what came of some callers that started at once.
type landed struct {
	seconds float64
	suites  int
	// refused holds the callers that did not exit 0, and toldWhy counts all that were shown the failing suite.
	refused []string
	toldWhy int
}

func (b *bench) gate() error {
	good := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	fmt.Println("8 callers at once, all good; the suite takes 3 s")
	rounds, err := b.compareCallers(good)
	if err != nil {
		return err
	}
	worst := slices.MaxFunc(rounds, func(a, b landed) int { return a.suites - b.suites }).suites
	allLanded := !slices.ContainsFunc(rounds, func(l landed) bool { return len(l.refused) > 0 })
	verdict(allLanded && worst <= 2, "all land, in at most %.0f suite runs, target 2", float64(worst))

	fmt.Println("The same, with one red and two that fail only together")
	rounds, err = b.compareCallers(slices.Concat(good[:5], []string{"left", "red", "right"}))
	if err != nil {
		return err
	}
	wrong := slices.DeleteFunc(rounds, func(l landed) bool {
		refused := strings.Join(l.refused, " ")
		return (refused == "left red" || refused == "red right") && l.toldWhy == 2
	})
	verdict(len(wrong) == 0, "six land, and only the two others are told why: %.0f rounds wrong", float64(len(wrong)))
	return errors.Join(b.oneCall(), b.hundredCalls())
}

// compareCallers prints the figures of ralph and of the script, and returns ralph's rounds.
func (b *bench) compareCallers(names []string) ([]landed, error) {
	var ralph, script []landed
	contender := func(rounds *[]landed, command ...string) func(world) error {
		return func(w world) error {
			result, err := w.callAtOnce(names, command)
			*rounds = append(*rounds, result)
			return err
		}
	}
	err := b.interleave(small,
		contender(&ralph, b.ralph, "squad", "gate", "--into", "origin/main", "--gate", callersSuite),
		contender(&script, b.script("lock-and-push"), callersSuite))
	if err != nil {
		return nil, err
	}
	printRounds("ralph", ralph)
	printRounds("lock, rebase, test and push", script)
	return ralph, nil
}

func printRounds(label string, rounds []landed) {
	var seconds, suites series
	for _, round := range rounds {
		seconds = append(seconds, round.seconds)
		suites = append(suites, float64(round.suites))
	}
	seconds.print(label, "s")
	suites.print("  suite runs", "")
}

// callAtOnce gives each name a worktree that adds a file of that name, and runs the command in all.
func (w world) callAtOnce(names, command []string) (result landed, err error) {
	notes := filepath.Join(w.home, "notes")
	err = errors.Join(
		write(filepath.Join(notes, "suites"), ""),
		write(filepath.Join(w.home, ".config/ralph/squad.toml"), fmt.Sprintf("writable = [%q]\n", notes)),
		w.sh(`git clone -q --bare . ../origin && git remote add origin "$HOME/origin" && git fetch -q origin &&
			for name in `+strings.Join(names, " ")+`; do
				git worktree add -q ../$name || exit
				(cd ../$name && touch $name && git add . && git commit -qm $name) || exit
			done`))
	if err != nil {
		return result, err
	}
	outputs, failures := make([][]byte, len(names)), make([]error, len(names))
	var callers sync.WaitGroup
	began := time.Now()
	for i, name := range names {
		cmd := w.command(command[0], command[1:]...)
		cmd.Dir = filepath.Join(w.home, name)
		callers.Go(func() { outputs[i], failures[i] = cmd.CombinedOutput() })
	}
	callers.Wait()
	result.seconds = time.Since(began).Seconds()

	arrived, err := w.exec("git", "-C", "../origin", "ls-tree", "--name-only", "main")
	for i, name := range names {
		if failures[i] != nil {
			result.refused = append(result.refused, name)
		}
		if strings.Contains(string(outputs[i]), "` exited 1") {
			result.toldWhy++
		}
		if slices.Contains(strings.Fields(arrived), name) != (failures[i] == nil) {
			err = errors.Join(err, fmt.Errorf("%s was told something untrue:\n%s", name, outputs[i]))
		}
	}
	suites, readErr := os.ReadFile(filepath.Join(notes, "suites"))
	result.suites = len(suites)
	return result, errors.Join(err, readErr)
}

// timeCalls returns the seconds of each of n calls from one worktree, with a suite that does nothing.
func (w world) timeCalls(n int) (took series, err error) {
	if err := w.sh("git worktree add -q ../mine && sleep 1 && git -C ../mine status -s"); err != nil {
		return nil, err
	}
	w.repo = filepath.Join(w.home, "mine")
	for i := range n {
		if err := w.sh(fmt.Sprintf("echo %d >work/%[1]d && git add work && git commit -qm %[1]d", i)); err != nil {
			return nil, err
		}
		if err := took.add(timed(w.command(w.ralph, "squad", "gate", "--gate", "true"))); err != nil {
			return nil, err
		}
	}
	return took, nil
}

func timed(cmd *exec.Cmd) (float64, error) {
	began := time.Now()
	_, err := output(cmd)
	return time.Since(began).Seconds(), err
}

func (b *bench) oneCall() error {
	fmt.Println("One call, large repository, with a suite that does nothing")
	return b.with(large, func(w world) error {
		took, err := w.timeCalls(1 + b.rounds)
		if err != nil {
			return err
		}
		took[:1].print("the repository's first", "s")
		took[1:].print("a later one", "s")
		verdict(took[1:].median() < 2, "%.2f s, target 2 s", took[1:].median())
		return nil
	})
}

func (b *bench) hundredCalls() error {
	fmt.Println("100 calls, small repository")
	return b.with(small, func(w world) error {
		took, err := w.timeCalls(100)
		if err != nil {
			return err
		}
		took[:10].print("the first ten", "s")
		took[90:].print("the last ten", "s")
		return nil
	})
}
