package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

// adapter is all that differs between one agent CLI and the next.
type adapter struct {
	caps Capabilities
	// npm is the package that installs the agent, and login says how to log in.
	npm, login string
	// keys are variables that hold credentials; loggedIn looks for stored ones.
	keys     []string
	loggedIn func(environment) bool
	// widening names the flags that grant privileges. A user's own are left out
	// of a call that is meant to change nothing.
	widening []string
	// state names the folders that the agent must be able to write.
	state func(environment) []string
	// prepare fills in the arguments and environment.
	prepare func(*call) error
	// parser returns a function that reads one line of JSON into s.
	parser func(s *stream) func(line []byte)
	// conclude, if set, adds what the agent tells only once it has exited.
	conclude func(c *call, s *stream, code int)
	// clash, if set, matches the error of a start that only met another's.
	clash *regexp.Regexp
}

// call is one start of an agent's program.
type call struct {
	Request
	model, effort string
	// session is the conversation to continue, or "".
	session string
	// extra holds the user's own arguments, which prepare must place.
	extra []string
	vars  environment

	args, env []string
	// chosen is the id that prepare gave to a new conversation, if it did.
	chosen string
}

func (c *call) add(args ...string) { c.args = append(c.args, args...) }

// option adds a flag with its value, unless that is empty or the user gave the
// flag too: most of the agents refuse a flag that comes twice.
func (c *call) option(flag, value string, aliases ...string) {
	if value != "" && !c.given(append(aliases, flag)...) {
		c.add(flag + "=" + value)
	}
}

func (c *call) given(flags ...string) bool {
	return slices.ContainsFunc(c.extra, func(arg string) bool { return isFlag(arg, flags) })
}

func isFlag(arg string, flags []string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return slices.Contains(flags, name)
}

// without drops the given flags from args, each with the values that follow it.
func without(args, flags []string) []string {
	var kept []string
	dropping := false
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			dropping = isFlag(arg, flags)
		}
		if !dropping {
			kept = append(kept, arg)
		}
	}
	return kept
}

func (c *call) variable(key string) string {
	for _, entry := range slices.Backward(c.Env) {
		if value, ok := strings.CutPrefix(entry, key+"="); ok {
			return value
		}
	}
	return ""
}

// writable returns the places that the engine lets the call write. Where it
// sets no limit, the agent's own rules must still admit the caches of builds.
func (c *call) writable() []string {
	if list := c.variable("RALPH_WRITABLE"); list != "" {
		return filepath.SplitList(list)
	}
	caches := contain.Defaults(append(os.Environ(), Config{Env: c.vars}.environ()...))
	return append(caches, c.vars.home("Library/Caches"))
}

// reach returns the folders besides Dir that the agent's own rules must admit.
func (c *call) reach() []string {
	dirs := append(slices.Clone(c.ExtraDirs), c.TempDir)
	if c.Access == Edit {
		for _, path := range c.writable() {
			// Codex's sandbox does not start if it is told of /dev/pts or /dev/shm.
			if isDir(path) && !strings.HasPrefix(path, "/dev/") && path != c.Dir && !slices.Contains(dirs, path) {
				dirs = append(dirs, path)
			}
		}
	}
	return dirs
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// agent is a built-in agent with its settings.
type agent struct {
	*adapter
	cfg Config
}

func (a *agent) Capabilities() Capabilities { return a.cfg.apply(a.caps) }

var sessionID = regexp.MustCompile(`^\w[\w-]{0,127}$`)

func (a *agent) Work(ctx context.Context, req Request) (Result, error) {
	if req.Access == NoTools && !a.caps.NoTools {
		return Result{}, &Error{Message: a.caps.Name + " has no call without tools"}
	}
	if req.TempDir == "" {
		return Result{}, &Error{Message: a.caps.Name + " needs a request with a TempDir"}
	}
	// A conversation is full of its own folder's paths, and some agents go back
	// there whatever they are told. By now it may be another step's worktree.
	if req.Access != Edit || req.Resume.Dir != req.Dir || !sessionID.MatchString(req.Resume.ID) {
		req.Resume = Session{}
	}
	res, begun, err := a.start(ctx, req)
	var failure *Error
	if req.Resume.ID != "" && !begun && ctx.Err() == nil && errors.As(err, &failure) && failure.Kind == Failed {
		req.emit(Event{Text: "ralph: the conversation cannot be continued; starting a new one\n"})
		req.Resume = Session{}
		res, _, err = a.start(ctx, req)
	}
	return res, err
}

// start is invoke, again and again while the program clashes with another before
// it has done anything.
func (a *agent) start(ctx context.Context, req Request) (res Result, begun bool, err error) {
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		res, begun, err = a.invoke(ctx, req)
		if err == nil || begun || a.clash == nil || pause > 10*time.Second || !a.clash.MatchString(err.Error()) {
			return res, begun, err
		}
		req.emit(Event{Text: "ralph: another " + a.caps.Name + " was starting too; starting again\n"})
		select {
		case <-ctx.Done():
			return res, begun, context.Cause(ctx)
		case <-time.After(pause + rand.N(pause)):
		}
	}
}

// invoke runs the program once, and reports whether a conversation got under way.
func (a *agent) invoke(ctx context.Context, req Request) (res Result, begun bool, err error) {
	c, cmd, err := a.command(req)
	if err != nil {
		return Result{Session: req.Resume}, false, fmt.Errorf("cannot start %s: %w", a.caps.Name, err)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	s := newStream(req, a.cfg, stop)
	stdout := lineWriter{event: a.parser(s), text: s.log}
	stderr := textWriter{to: s.diagnostic}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	code, err := req.Exec(running, cmd)
	stdout.flush()
	stderr.flush()
	if a.conclude != nil {
		a.conclude(c, s, code)
	}
	s.endLine()
	// An error before the first reply must not make a run's cost unknown.
	if s.failure != nil && !s.replied && !s.usage.hasTokens() {
		s.usage.CostUSD = new(0.0)
	}

	res = Result{Output: s.output.String(), ExitCode: code, Session: req.Resume, Usage: s.usage, Denied: s.denied}
	if id := cmp.Or(s.session, c.chosen, c.session); s.begun && id != "" {
		res.Session = Session{ID: id, Dir: req.Dir, Used: s.total}
	}
	switch {
	case isStartError(err):
		err = cannotStart(a.caps.Name, a.cfg, err)
	case err == nil || s.stopped && ctx.Err() == nil:
		err = a.verdict(s, code)
	}
	return res, s.begun, err
}

func (a *agent) command(req Request) (*call, Command, error) {
	// An agent would take a leading slash for one of its own commands.
	if strings.HasPrefix(strings.TrimSpace(req.Prompt), "/") {
		req.Prompt = "Task: " + req.Prompt
	}
	c := &call{
		Request: req, model: cmp.Or(req.Model, a.cfg.Model), effort: a.cfg.Effort,
		session: req.Resume.ID, extra: a.cfg.Args, vars: a.cfg.Env,
	}
	if req.Access != Edit {
		c.extra = without(c.extra, a.widening)
	}
	state := a.state(c.vars)
	for _, dir := range state {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, Command{}, err
		}
	}
	if err := a.prepare(c); err != nil {
		return nil, Command{}, err
	}
	program := a.cfg.Command
	if len(program) == 0 {
		program = []string{a.caps.Binary}
	}
	// The later value wins: the user's for a worker, ours for a restricted call.
	env := slices.Concat(c.env, a.cfg.environ())
	if req.Access != Edit {
		env = slices.Concat(a.cfg.environ(), c.env)
	}
	return c, Command{
		Args: slices.Concat(program, c.args), Env: env, Stdin: strings.NewReader(c.Prompt), Writable: state,
	}, nil
}

// verdict judges an invocation by the agent's protocol and its exit code.
func (a *agent) verdict(s *stream, code int) error {
	name := a.caps.Name
	if s.failure == nil {
		switch {
		case code != 0:
			return &Error{Message: withReason(fmt.Sprintf("%s exited with code %d", name, code), s.stderr.String())}
		case !s.finished:
			return &Error{Message: withReason(name+" exited before it had finished", s.stderr.String())}
		}
		return nil
	}
	e := *s.failure
	why := brief(cmp.Or(e.Message, s.stderr.String()), maxReason)
	switch e.Kind {
	case Unusable:
		e.Message = fmt.Sprintf("%s is not logged in (%s): %s", name, why, a.login)
	case RateLimited:
		e.Message = withReason(name+" is rate limited or overloaded", why)
	case Failed:
		e.Message = withReason(name+" failed", why)
	}
	return &e
}
