// Package live shows a run on a terminal. It reads the run through squad.Squad,
// so it works in any process, not only in the one that drives the run.
package live

import (
	"context"
	"fmt"
	"os"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/ralph-squad/ralph/squad"
)

// View is a run to show.
type View struct {
	Squad *squad.Squad
	Run   string
	// Driving is set in the process that runs the plan, which closes the view.
	// Any other view closes by itself once the run is over.
	Driving bool
	// Steer carries out a command. If that resumes a stopped run, it returns
	// only when the run stops again.
	Steer func(Command) error
}

// Command steers a run, by a call of one of the Squad's methods.
type Command func(ctx context.Context, sq *squad.Squad, run string) (*squad.Status, error)

// OpenKeyboard returns the file to read keys from, or nil if out is not a
// terminal that the view may take over.
func OpenKeyboard(out *os.File) *os.File {
	name := os.Getenv("TERM")
	if name == "" || name == "dumb" || !term.IsTerminal(int(out.Fd())) {
		return nil
	}
	// The system stops a background job that reads the terminal, and its run with it.
	foreground, err := unix.IoctlGetInt(int(out.Fd()), unix.TIOCGPGRP)
	if err != nil || foreground != unix.Getpgrp() {
		return nil
	}
	// Stdin will not do, because a plan may be piped into it.
	keyboard, err := os.Open("/dev/tty")
	if err != nil {
		return nil
	}
	return keyboard
}

// Show takes over the terminal until ctx ends or the user leaves, and then
// restores it. It reports whether the user pressed Ctrl-C.
func (v View) Show(ctx context.Context, keyboard, out *os.File) (interrupted bool, err error) {
	m := newModel(v)
	if err := m.refresh(); err != nil {
		return false, err
	}
	if !v.Driving {
		// Whoever has just opened the view sees what was waiting already.
		m.takeAlert()
	}
	program := tea.NewProgram(m,
		tea.WithInput(keyboard),
		tea.WithOutput(out),
		tea.WithoutSignalHandler(),
		tea.WithFPS(20),
	)
	// A short run may have ended already. Send waits for the program to start, where
	// program.Quit would do nothing and leave the view open for ever.
	stop := context.AfterFunc(ctx, func() { program.Send(tea.Quit()) })
	defer stop()
	_, err = program.Run()
	// A run that comes to need a person may stop, and close the view, between two polls.
	if ctx.Err() != nil && !m.interrupted && m.reload() == nil {
		fmt.Fprint(out, m.takeAlert())
	}
	return m.interrupted, err
}
