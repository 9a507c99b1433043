//go:build linux || darwin

package proc

import (
	"context"
	"os"
	"strings"
	"time"
)

// Sweep kills this user's processes whose environment holds marker, an exact
// KEY=value entry, waits until they are gone, and returns how many there were.
// It spares this process and its ancestors.
func Sweep(marker string) int {
	h := markedProcesses{marker: marker, seen: map[identity]bool{}}
	terminate(h.list, shortGrace)
	return len(h.seen)
}

// Await waits, without signalling, until the processes that [Sweep] would kill
// are gone, or returns the cause of ctx's end.
func Await(ctx context.Context, marker string) error {
	h := markedProcesses{marker: marker, seen: map[identity]bool{}}
	for pause := time.Millisecond; len(h.list()) > 0; pause = min(2*pause, 50*time.Millisecond) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
	return nil
}

// markedProcesses finds the processes that have a marker in their environment. It remembers
// those it has seen, because a dying process loses its environment before it closes its files.
type markedProcesses struct {
	marker string
	seen   map[identity]bool
}

func (h markedProcesses) list() []process {
	if strings.Index(h.marker, "=") <= 0 {
		return nil
	}
	if living := h.scan(); len(living) > 0 {
		return living
	}
	// A process shows no environment in the middle of an exec, and a listing
	// misses one that is born during it.
	time.Sleep(time.Millisecond)
	return h.scan()
}

func (h markedProcesses) scan() []process {
	all := processes()
	parents := make(map[int]int, len(all))
	for _, p := range all {
		parents[p.pid] = p.parent
	}
	spared := map[int]bool{}
	for pid := os.Getpid(); !spared[pid]; pid = parents[pid] {
		spared[pid] = true
	}
	var living []process
	for _, p := range all {
		if p.dead || spared[p.pid] {
			continue
		}
		// Between fork and exec, a child of ours shows our own environment.
		if h.seen[p.identity] || hasVariable(p, h.marker) && !p.awaitsExecUnder(os.Getpid()) {
			h.seen[p.identity] = true
			living = append(living, p)
		}
	}
	return living
}

func (p process) awaitsExecUnder(parent int) bool { return p.parent == parent && p.forked }
