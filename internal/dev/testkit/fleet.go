package testkit

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// buildFleet puts ralph-fleet beside the binary, where ralph looks for it.
var buildFleet = sync.OnceValue(func() error {
	out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary+"-fleet",
		"github.com/ralph-squad/ralph/cmd/ralph-fleet").CombinedOutput()
	if err != nil {
		return fmt.Errorf("build ralph-fleet: %w\n%s", err, out)
	}
	return nil
})

// Server is a Temporal server on loopback.
type Server struct {
	Address string
	// OnDisk keeps its database in a file, which outlives Kill. On a busy machine,
	// such a server is much slower to answer.
	OnDisk bool
	// Args holds further arguments for it.
	Args []string

	home    *Repo
	port    int
	process *Process
}

// givenPorts holds the ports that NewServer has tried.
var givenPorts sync.Map

// NewServer returns a server that has a free port, and has not been started.
func NewServer(t *testing.T) *Server {
	t.Helper()
	if err := buildFleet(); err != nil {
		t.Fatal(err)
	}
	// The system hands out only higher ports, as Ralph does, so this one stays free while its server is down.
	const firstPort, ports, maxTries = 10000, 10000, 100
	for range maxTries {
		port := firstPort + rand.IntN(ports)
		if _, isGiven := givenPorts.LoadOrStore(port, true); isGiven {
			continue
		}
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		listener, err := net.Listen("tcp", address)
		if err == nil {
			listener.Close()
			return &Server{Address: address, home: Empty(t), port: port}
		}
	}
	t.Fatal("no port is free")
	return nil
}

// Start runs the program that $RALPH_TEMPORAL names, and waits until it serves.
func (s *Server) Start() *Server {
	t := s.home.T
	t.Helper()
	// It gives up if it is slow to start, or loses one of the ports that it picks for itself.
	const maxTries = 3
	for range maxTries {
		if s.tryStart() {
			return s
		}
		t.Logf("the server has ended:\n%s", s.process.Output())
	}
	t.Fatal("the server does not start")
	return nil
}

func (s *Server) tryStart() (isUp bool) {
	program := os.Getenv("RALPH_TEMPORAL")
	if program == "" {
		s.home.T.Fatal("RALPH_TEMPORAL is not set: run these tests with scripts/fleet")
	}
	cmd := exec.Command(program, "server", "start-dev", "--headless", "--log-level=error",
		"--ip=127.0.0.1", "--port="+strconv.Itoa(s.port))
	cmd.Args = append(cmd.Args, s.Args...)
	if s.OnDisk {
		cmd.Args = append(cmd.Args, "--db-filename="+s.home.Note("temporal.db"))
	}
	cmd.Env = append(slices.Clone(s.home.Env), "TEMPORAL_VERSION_CHECK_DISABLED=1")
	s.process = s.home.Launch(cmd)
	hasQueues := func() bool {
		ask := exec.Command(program, "task-queue", "describe", "--address", s.Address, "--task-queue", "probe")
		ask.Env = cmd.Env
		return ask.Run() == nil
	}
	s.home.Await("the server", func() bool {
		return s.process.Ended() || strings.Contains(s.process.Output(), "Server:") && hasQueues()
	})
	return !s.process.Ended()
}

// Kill ends the server as a power cut would.
func (s *Server) Kill() {
	_ = s.process.Cmd.Process.Kill() // Wait reports one that does not end
	s.process.Wait()
}

// Fleet is a server and a git remote, for one repository.
type Fleet struct {
	// Remote is the folder of the bare repository.
	Remote string

	repo *Repo
}

// Fleet gives the repository a fleet with no worker yet. Keys are added to its config.
func (r *Repo) Fleet(server *Server, keys ...string) *Fleet {
	r.T.Helper()
	f := &Fleet{Remote: filepath.Join(filepath.Dir(r.Home), "fleet.git"), repo: r}
	r.Git("init", "--quiet", "--bare", f.Remote)
	for _, key := range append(keys, fmt.Sprintf("remote = %q", f.Remote)) {
		r.Config("fleet." + key)
	}
	r.Env = append(r.Env, "TEMPORAL_ADDRESS="+server.Address)
	return f
}

// Machine returns a machine with a home and a state folder of its own, and a copy of
// the repository's user config, PATH and settings for Temporal. It shares only Scratch.
// Its commands see $MACHINE.
func (f *Fleet) Machine(name string) *Repo {
	f.repo.T.Helper()
	m := Empty(f.repo.T)
	m.Scratch = f.repo.Scratch
	m.Write(m.configFile(), f.repo.Read(f.repo.configFile()))
	m.Env = append(m.Env, "SCRATCH="+m.Scratch, "MACHINE="+name)
	for _, variable := range f.repo.Env {
		if strings.HasPrefix(variable, "TEMPORAL_") || strings.HasPrefix(variable, "PATH=") {
			m.Env = append(m.Env, variable)
		}
	}
	return m
}

// Worker is a running `ralph squad worker`.
type Worker struct {
	*Process
	// Clone is where the files of `copy` belong.
	Clone string
}

// Worker starts a worker on a machine of its own.
func (f *Fleet) Worker(name string, args ...string) Worker {
	f.repo.T.Helper()
	return f.Serve(f.WorkerCommand(f.Machine(name), name, args...))
}

// WorkerCommand returns the command of a worker on a machine, not yet started.
func (f *Fleet) WorkerCommand(machine *Repo, name string, args ...string) *exec.Cmd {
	return machine.Command(append([]string{"worker", "--remote", f.Remote, "--name", name}, args...)...)
}

var workerIsReady = regexp.MustCompile(`belong in (.*)\n`)

// Serve starts a WorkerCommand, and waits until it asks for jobs.
func (f *Fleet) Serve(cmd *exec.Cmd) Worker {
	t := f.repo.T
	t.Helper()
	p := f.repo.LaunchFamily(cmd)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s:\n%s", cmd.Args, p.Output())
		}
	})
	f.repo.Await("a worker", func() bool {
		if p.Ended() {
			t.Fatal("the worker has ended")
		}
		return workerIsReady.MatchString(p.Output())
	})
	return Worker{Process: p, Clone: workerIsReady.FindStringSubmatch(p.Output())[1]}
}

// LaunchFamily is Launch for a process that is killed while it is at work. The test
// also waits for its descendants, which would otherwise write into a folder that is
// being removed. They all inherit one end of a pipe.
func (r *Repo) LaunchFamily(cmd *exec.Cmd) *Process {
	t := r.T
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	const unusedFiles = 200 // programs put files of their own on the low numbers
	cmd.ExtraFiles = append(make([]*os.File, unusedFiles), writer)
	t.Cleanup(func() {
		defer reader.Close()
		_ = reader.SetReadDeadline(time.Now().Add(waitLimit)) // a pipe takes one
		if _, err := io.Copy(io.Discard, reader); err != nil {
			t.Errorf("a process that %q has started does not end: %v", cmd.Args, err)
		}
	})
	return r.Launch(cmd)
}
