// Package proc runs commands so that nothing they start outlives them, or us.
//
// Each command is the child of a supervisor: a copy of our own executable,
// which this package's init takes over before main. The supervisor has a
// session of its own, so it survives whatever kills us, and then ends the
// command's tree. Idle supervisors are reused.
//
// On Linux the supervisor is a subreaper, which no descendant can leave. On
// macOS it follows parentage, its session and the variable RALPH_TREE, and
// misses a process that sheds all three between two looks. On Linux the same
// holds for a command whose supervisor was killed.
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
	// Hold lists files that stay open until the tree is dead, even if we are
	// killed, so that locks on them last as long. The command does not get them.
	Hold []*os.File
}

// NeverStarted is the exit code that Run returns for a command that did not start.
const NeverStarted = -1
