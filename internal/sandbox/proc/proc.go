// Package proc runs commands so that no process they start outlives the command or ralph.
//
// Each command is the child of a supervisor: a copy of our own executable, in which
// this package's init runs in place of main. The supervisor has its own session, so it
// survives whatever kills ralph, and then kills the command's process tree. Idle
// supervisors are reused.
//
// On Linux the supervisor is a subreaper, so every descendant stays in its tree. On
// macOS it polls, and recognizes descendants by their parent, their session or the
// variable RALPH_TREE. It misses a process that loses all three between two polls.
// Linux has the same limit if the supervisor itself was killed.
package proc

import (
	"io"
	"os"
)

// A Spec describes a command.
type Spec struct {
	// Args[0] is looked up in the absolute folders on Env's PATH or, if it has
	// a slash, taken relative to Dir.
	Args []string
	// Dir is the working folder; "" is ours.
	Dir string
	// Env is the whole environment; nil is ours. The last entry of a name wins.
	// PWD and RALPH_TREE are always set.
	Env []string
	// Stdin reaches the command through a pipe; nil is /dev/null.
	Stdin io.Reader
	// Stdout and Stderr are fed from pipes, one for both if they are equal;
	// nil discards.
	Stdout, Stderr io.Writer
	// Writable, unless nil, lists the only files and folders that the tree may
	// write. It has no effect where the system cannot contain writes.
	Writable []string
	// Hold lists files that stay open until the tree is dead, even if ralph is killed.
	// A lock on one therefore lasts as long as the tree. The command does not inherit them.
	Hold []*os.File
	// OnLeftovers, if set, is called if the command has exited while processes of its own still ran.
	OnLeftovers func()
}

// NeverStarted is the exit code that Run returns for a command that did not start.
const NeverStarted = -1
