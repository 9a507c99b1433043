package checkslot

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// ticket is a place in the line. All that never changes is in its file's name.
type ticket struct {
	path   string
	number int
	limit  int
	// owner is the process that holds it.
	owner int
	// within is the run above the owner that was running a check, or 0. That check may be
	// waiting for the owner, so tickets wait only for those with the same within.
	within int
}

const nameFormat = "%d-limit-%d-pid-%d-within-%d"

func (t ticket) name() string { return fmt.Sprintf(nameFormat, t.number, t.limit, t.owner, t.within) }

// state is kept as the size of a ticket's file, which one call reads or sets, even on a full disk.
type state int64

const (
	waiting state = iota
	running
	// crowded is running, and not alone all the time.
	crowded
)

func (t ticket) state() state {
	info, err := os.Stat(t.path)
	if err != nil {
		return waiting
	}
	return state(info.Size())
}

// readTickets returns the tickets in order, with those that nobody holds any more.
func readTickets(dir string) []ticket {
	entries, _ := os.ReadDir(dir) // the first ticket makes the folder
	var tickets []ticket
	for _, entry := range entries {
		t := ticket{path: filepath.Join(dir, entry.Name())}
		if _, err := fmt.Sscanf(entry.Name(), nameFormat, &t.number, &t.limit, &t.owner, &t.within); err == nil {
			tickets = append(tickets, t)
		}
	}
	slices.SortFunc(tickets, func(a, b ticket) int { return cmp.Compare(a.number, b.number) })
	return tickets
}
