package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// adapter is all that differs between one agent CLI and the next.
type adapter struct {
	caps Capabilities
	// npm is the package that installs the agent.
	npm string
	// login tells the user how to log in.
	login string
	// credentialVars names the environment variables that hold credentials.
	credentialVars []string
	// loggedIn looks for credentials in the agent's files.
	loggedIn func(environment) bool
	// privilegeFlags names the flags that grant privileges. They are dropped from the
	// user's arguments for a call that must change nothing.
	privilegeFlags []string
	// stateDirs returns the folders that the agent must be able to write.
	stateDirs func(environment) []string
	// prepare fills in the arguments and environment.
	prepare func(*call) error
	// parser returns a function that reads one line of JSON into s.
	parser func(s *stream) func(line []byte)
	// afterExit, if set, reads what the agent reports only by exiting, or in a file.
	afterExit func(c *call, s *stream, code int)
	// startConflict, if set, matches the error that the agent gives when two copies start at once.
	startConflict *regexp.Regexp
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
	// Resume only in the same folder. Some agents return to a conversation's old
	// folder whatever they are told, and that may now be another step's worktree.
	if req.Access != Edit || req.Resume.Dir != req.Dir || !sessionID.MatchString(req.Resume.ID) {
		req.Resume = Session{}
	}
	return starter{name: a.caps.Name, conflict: a.startConflict, invoke: a.invoke}.work(ctx, req)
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
	stderr := textWriter{to: s.addStderr}
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr

	code, err := req.Exec(running, cmd)
	stdout.flush()
	stderr.flush()
	if a.afterExit != nil {
		a.afterExit(c, s, code)
	}
	s.endLine()
	// An error before the first reply must not make a run's cost unknown.
	if s.failure != nil && !s.replied && !s.usage.hasTokens() {
		s.usage.CostUSD = new(0.0)
	}

	res = Result{Output: s.output.String(), ExitCode: code, Session: req.Resume, Usage: s.usage, Denied: s.denied}
	if id := cmp.Or(s.session, c.newSession, c.session); s.begun && id != "" {
		res.Session = Session{ID: id, Dir: req.Dir, Used: s.total}
	}
	switch {
	case isStartError(err):
		err = cannotStart(a.caps.Name, a.cfg, err)
	case err == nil || s.stopped && ctx.Err() == nil:
		// The program exited by itself, or the stream stopped it.
		err = a.exitError(s, code)
	}
	return res, s.begun, err
}

func (a *agent) command(req Request) (*call, Command, error) {
	req.Prompt = asPlainPrompt(req.Prompt)
	c := &call{
		Request:  req,
		model:    cmp.Or(req.Model, a.cfg.Model),
		effort:   a.cfg.Effort,
		session:  req.Resume.ID,
		userArgs: a.cfg.Args,
		vars:     a.cfg.Env,
	}
	if req.Access != Edit {
		c.userArgs = withoutFlags(c.userArgs, a.privilegeFlags)
	}
	stateDirs := a.stateDirs(c.vars)
	for _, dir := range stateDirs {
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
		Args:     slices.Concat(c.wrapper, program, c.args),
		Env:      env,
		Stdin:    strings.NewReader(c.Prompt),
		Writable: stateDirs,
	}, nil
}

// exitError returns why an invocation failed, from its events and its exit code, or nil.
func (a *agent) exitError(s *stream, code int) error {
	name := a.caps.Name
	if s.failure == nil {
		switch {
		case code != 0:
			what := fmt.Sprintf("%s exited with code %d", name, code)
			return &Error{Message: withReason(what, s.stderr.String())}
		case !s.finished:
			return &Error{Message: withReason(name+" exited before it had finished", s.stderr.String())}
		}
		return nil
	}
	f := *s.failure
	f.message = cmp.Or(f.message, s.stderr.String())
	return f.explain(name, a.login, s.req.Model)
}
