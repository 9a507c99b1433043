// Package live shows a run on a terminal. Like every other view it reads the
// store, so it works from any process.
package live

import (
	"context"
	"os"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/ralph-squad/ralph/squad"
)

// Verb says what an Order asks for.
type Verb string

// The verbs of an Order.
const (
	VerbAnswer  Verb = "answer"
	VerbApprove Verb = "approve"
	VerbRetry   Verb = "retry"
	VerbCancel  Verb = "cancel"
)

// Order is what the user asks for one step. Text is the answer, if it is one.
type Order struct {
	Verb       Verb
	Step, Text string
}

// View is a run to show.
type View struct {
	Squad *squad.Squad
	Run   string
	// Driving is set in the process that runs the plan. A view that is not
	// closes by itself when there is no more to see.
	Driving bool
	// Steer may last as long as the run does.
	Steer func(Order) error
}

// Terminal returns the keyboard if out is a terminal that we may take over.
// A job in the background may not: the system would stop it, and its run.
func Terminal(out *os.File) (keys *os.File, ok bool) {
	if name := os.Getenv("TERM"); name == "" || name == "dumb" || !term.IsTerminal(int(out.Fd())) {
		return nil, false
	}
	if group, err := unix.IoctlGetInt(int(out.Fd()), unix.TIOCGPGRP); err != nil || group != unix.Getpgrp() {
		return nil, false
	}
	// In a pipeline, stdin is a plan.
	keys, err := os.Open("/dev/tty")
	return keys, err == nil
}

// Show holds the terminal until ctx ends or the user leaves, and then restores
// it. It reports whether the user pressed Ctrl-C.
func (v View) Show(ctx context.Context, keys, out *os.File) (interrupted bool, err error) {
	m := newModel(v)
	if err := m.take(m.poll()); err != nil {
		return false, err
	}
	program := tea.NewProgram(m, tea.WithInput(keys), tea.WithOutput(out), tea.WithoutSignalHandler(), tea.WithFPS(20))
	defer context.AfterFunc(ctx, program.Quit)()
	_, err = program.Run()
	return m.interrupted, err
}
