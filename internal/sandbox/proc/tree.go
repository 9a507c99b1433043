//go:build linux || darwin

package proc

import (
	"slices"
	"syscall"
	"time"
)

// killWait bounds the wait for a killed process. One that belongs to another
// user, or is stuck in the kernel, may never go.
const killWait = 10 * time.Second

// An identity names one process uniquely. A pid alone does not, because pids are reused.
type identity struct {
	pid   int
	start uint64
}

type process struct {
	identity
	parent, session int
	dead            bool // a zombie
	stopped         bool // by a signal
	forked          bool // it has not called exec since it was forked
}

// A tree is the processes under one supervisor, which is not among them.
type tree struct {
	root   int    // the supervisor, which leads a session and must not have been reaped
	marker string // an environment entry that makes its holder a member, or ""
	known  map[identity]bool
}

func newTree(root int, marker string) *tree {
	return &tree{root: root, marker: marker, known: map[identity]bool{}}
}

// members lists the living members, parents mostly before their children. It
// remembers them, so that one stays a member after its parent has died.
func (t *tree) members() []process {
	all := processes()
	children := map[int][]process{}
	var born uint64
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
		if p.pid == t.root {
			born = p.start
		}
	}
	var living []process
	found := map[identity]bool{}
	var add func(p process)
	add = func(p process) {
		if found[p.identity] {
			return
		}
		found[p.identity] = true
		if !p.dead && p.pid != t.root {
			living = append(living, p)
		}
		for _, child := range children[p.pid] {
			if child.start >= p.start { // or else its parent was an earlier holder of the pid
				add(child)
			}
		}
	}
	for _, p := range all {
		if p.start >= born && !found[p.identity] &&
			(p.session == t.root || t.known[p.identity] || t.marker != "" && hasVariable(p, t.marker)) {
			add(p)
		}
	}
	t.known = found
	return living
}

// end kills the tree and reports whether it is dead.
func (t *tree) end(grace time.Duration) bool { return terminate(t.members, grace) }

// terminate sends SIGTERM to the processes that list returns. After grace it sends
// SIGKILL, until list returns none. It reports whether all are gone.
func terminate(list func() []process, grace time.Duration) bool {
	if grace > 0 {
		frozen := freeze(list)
		if len(frozen) == 0 {
			return true
		}
		for _, p := range frozen {
			p.signal(syscall.SIGTERM)
		}
		// Children first: a stopped group whose parent dies is sent SIGHUP.
		for _, p := range slices.Backward(frozen) {
			p.signal(syscall.SIGCONT)
		}
	}
	start := time.Now()
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		living := list()
		waited := time.Since(start)
		if len(living) == 0 {
			return true
		}
		if waited >= grace {
			for _, p := range living {
				p.signal(syscall.SIGKILL)
			}
		}
		if waited > grace+killWait {
			return false
		}
		time.Sleep(pause)
	}
}

// freeze stops the listed processes, again and again until no new one appears. That way every
// running process gets SIGTERM, and only those that a signal handler starts later do not.
func freeze(list func() []process) []process {
	var frozen []process
	seen := map[identity]bool{}
	for range 10 {
		before := len(frozen)
		for _, p := range list() {
			if !seen[p.identity] {
				seen[p.identity] = true
				p.signal(syscall.SIGSTOP)
				frozen = append(frozen, p)
			}
		}
		if len(frozen) == before {
			break
		}
	}
	return frozen
}
