package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// peakMemory runs the steps and returns the most megabytes that ralph and its
// supervisors held together. A page that they share counts once.
func (w world) peakMemory(steps []step) (float64, error) {
	cmd, err := w.ralphCommand(steps)
	binary, statErr := os.Stat(w.ralph)
	if err := errors.Join(err, statErr); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() {
		_, err := w.time(cmd, steps)
		done <- err
	}()
	var peak float64
	for {
		select {
		case err := <-done:
			if err == nil && peak == 0 {
				err = errors.New("/proc shows no memory of ralph's")
			}
			return peak, err
		case <-time.After(50 * time.Millisecond):
			peak = max(peak, resident(binary))
		}
	}
}

func resident(binary os.FileInfo) (megabytes float64) {
	processes, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, process := range processes {
		if exe, err := os.Stat(process + "/exe"); err != nil || !os.SameFile(exe, binary) {
			continue
		}
		if isAboutToExec(process) {
			continue
		}
		rollup, _ := os.ReadFile(process + "/smaps_rollup") // it may have ended
		_, rest, _ := strings.Cut(string(rollup), "\nPss:")
		var kibibytes float64
		if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
			megabytes += kibibytes * 1024 / 1e6
		}
	}
	return megabytes
}

// isAboutToExec reports whether a process was forked and has yet to start its
// program. Go forks with shared memory, so /proc shows the parent's pages as the
// child's too, and they would count twice.
func isAboutToExec(process string) bool {
	const forkedWithoutExec = 0x40            // PF_FORKNOEXEC
	stat, _ := os.ReadFile(process + "/stat") // it may have ended
	// The flags are the seventh field after the name, which is in parentheses.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 7 {
		return true
	}
	flags, _ := strconv.ParseUint(fields[6], 10, 64)
	return flags&forkedWithoutExec != 0
}
