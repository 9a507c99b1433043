package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// add appends a round's result.
func (s *series) add(figure float64, err error) error {
	*s = append(*s, figure)
	return err
}

// interleave runs each contender in a new world, round after round, and starts
// each round with the next of them.
func (b *bench) interleave(size string, contenders ...func(world) error) error {
	for round := range b.rounds {
		for i := range contenders {
			if err := b.with(size, contenders[(round+i)%len(contenders)]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) race(size string) error {
	fmt.Printf("32 instant steps, %s repository\n", size)
	steps := independent(32, "step-%d")
	var first, warm, git, ralphy series
	contenders := []func(world) error{
		func(w world) error {
			return errors.Join(first.add(w.timeRalph(steps)), warm.add(w.timeRalph(independent(32, "more-%d"))))
		},
		func(w world) error { return git.add(w.timeGit(steps)) },
	}
	if b.ralphy != "" {
		contenders = append(contenders, func(w world) error { return ralphy.add(w.timeRalphy(steps)) })
	}
	if err := b.interleave(size, contenders...); err != nil {
		return err
	}
	first.print("ralph, first run", "s")
	warm.print("ralph, pool warm", "s")
	git.print("plain git", "s")
	rival := git.median()
	if ralphy != nil {
		ralphy.print("ralphy", "s")
		rival = min(rival, ralphy.median())
	}
	if size == small {
		verdict(rival > first.median(),
			"first run %.1fx as fast as the faster other, target over 1x", rival/first.median())
	} else {
		verdict(rival >= 3*first.median(),
			"first run %.1fx as fast as the faster other, target 3x", rival/first.median())
		verdict(rival >= 10*warm.median(),
			"pool warm %.1fx as fast as the faster other, target 10x", rival/warm.median())
	}
	return nil
}

// against times first runs of the steps, and compares them with the ideal time in seconds.
func (b *bench) against(size string, steps []step, ideal float64) error {
	var took series
	if err := b.interleave(size, func(w world) error { return took.add(w.timeRalph(steps)) }); err != nil {
		return err
	}
	took.near("first run, "+size+" repository", ideal)
	return nil
}

func (s series) near(label string, ideal float64) {
	s.print(label, "s")
	verdict(s.median() <= 1.1*ideal, "%.1f%% over the ideal, target 10%%", 100*(s.median()/ideal-1))
}

func (b *bench) sleepers() error {
	fmt.Println("32 workers that sleep 5 s: ideally 20 s")
	steps := independent(32, "step-%d_5")
	var first, warm series
	if err := errors.Join(b.against(small, steps, 20), b.interleave(large, func(w world) error {
		return errors.Join(first.add(w.timeRalph(steps)), warm.add(w.timeRalph(independent(32, "more-%d_5"))))
	})); err != nil {
		return err
	}
	first.near("first run, large repository", 20)
	warm.near("pool warm, large repository", 20)
	return nil
}

// graph has 60 s of independent steps, and then a chain of 10 s at the end of the plan.
// The run is only as short as it can be if that chain starts at once.
func (b *bench) graph() error {
	fmt.Println("36 uneven steps: a critical path of 10 s")
	steps := slices.Concat(
		independent(8, "a-%d_3.5"), independent(8, "b-%d_2"),
		independent(8, "c-%d_1.5"), independent(8, "d-%d_0.5"))
	previous := ""
	for _, name := range []string{"chain-1_3", "chain-2_1", "chain-3_4", "chain-4_2"} {
		steps = append(steps, step{name, previous})
		previous = name
	}
	return b.against(small, steps, 10)
}

func (b *bench) scale() error {
	fmt.Println("100 and 1,000 instant steps, small repository")
	var few, many, memory, status, worktrees, disk series
	err := b.interleave(small,
		func(w world) error { return few.add(w.timeRalph(independent(100, "step-%d"))) },
		func(w world) error { return many.add(w.timeRalph(independent(1000, "step-%d"))) },
		// Memory is measured in a separate run, because measuring it slows the run down.
		func(w world) error {
			if err := memory.add(w.peakMemory(independent(1000, "step-%d"))); err != nil {
				return err
			}
			for range 11 {
				began := time.Now()
				_, err := w.exec(w.ralph, "squad", "status")
				if err := status.add(time.Since(began).Seconds()*1000, err); err != nil {
					return err
				}
			}
			slots, err := os.ReadDir(filepath.Join(w.repo, ".git", "worktrees"))
			state := filepath.Join(w.home, ".local", "state", "ralph")
			return errors.Join(worktrees.add(float64(len(slots)), err), disk.add(megabytes(state)))
		})
	if err != nil {
		return err
	}
	few.print("100 steps", "s")
	many.print("1,000 steps", "s")
	memory.print("peak resident, with supervisors", "MB")
	worktrees.print("worktrees", "")
	disk.print("state folder", "MB")
	status.print("status", "ms")
	verdict(many.median() <= 12*few.median(), "%.1fx the time, target 12x", many.median()/few.median())
	verdict(memory.median() < 150, "%.0f MB, target 150 MB", memory.median())
	verdict(status.median() < 50, "status in %.0f ms, target 50 ms", status.median())
	return nil
}

// processes counts the git commands of a run through a stand-in on PATH.
func (b *bench) processes() error {
	const n = 32
	fmt.Println("git processes in a first run of 32 steps, small repository")
	return b.with(small, func(w world) error {
		git, err := exec.LookPath("git")
		if err != nil {
			return err
		}
		defer os.Remove(w.script("git"))
		counter := "#!/bin/sh\n" +
			"for word; do case $word in -*|*=*|/*) ;; *) echo \"$word\" >>\"$HOME/calls\"; break ;; esac; done\n" +
			"exec '" + git + "' \"$@\"\n"
		cmd, err := w.ralphCommand(independent(n, "step-%d"))
		err = errors.Join(err, os.WriteFile(w.script("git"), []byte(counter), 0o755))
		if err != nil {
			return err
		}
		if _, err := output(cmd); err != nil {
			return err
		}
		calls, err := os.ReadFile(filepath.Join(w.home, "calls"))
		counts := map[string]int{}
		total := 0
		for name := range strings.FieldsSeq(string(calls)) {
			counts[name]++
			total++
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Printf("  %-34s %8d\n", name, counts[name])
		}
		fmt.Printf("  %d in all, %.1f for each step\n", total, float64(total)/n)
		return err
	})
}
