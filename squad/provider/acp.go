package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// protocolACP is the value of Config.Protocol for the Agent Client Protocol.
const protocolACP = "acp"

const (
	// exitGrace is how long an agent may take to exit once its turn is over.
	exitGrace = 5 * time.Second
	// lastReplyGrace is how long the last reply of an agent that has exited may take to be read.
	lastReplyGrace = time.Second
)

// acpAgent is any program that speaks the Agent Client Protocol on its stdin and stdout.
// Each call starts the program, gives it one prompt, and ends it.
type acpAgent struct {
	name string
	cfg  Config
	// known is what we know of the program, which may be nothing.
	known *adapter
}

func newACPAgent(name string, cfg Config) *acpAgent {
	return &acpAgent{name: name, cfg: cfg, known: knownACPProgram(cfg.Command)}
}

func (a *acpAgent) Capabilities() Capabilities {
	return a.cfg.apply(Capabilities{Name: a.name, Resume: true})
}

func (a *acpAgent) Work(ctx context.Context, req Request) (Result, error) {
	if req.Access == NoTools {
		return Result{}, &Error{Message: a.name + " has no call without tools"}
	}
	if req.Access != Edit || req.Resume.Dir != req.Dir {
		req.Resume = Session{}
	}
	return starter{name: a.name, conflict: a.known.startConflict, invoke: a.invoke}.work(ctx, req)
}

// invoke runs the program once, and reports whether it was given the prompt.
func (a *acpAgent) invoke(ctx context.Context, req Request) (res Result, begun bool, err error) {
	cmd, err := a.command(req)
	if err != nil {
		return Result{Session: req.Resume}, false, fmt.Errorf("cannot start %s: %w", a.name, err)
	}
	client := newACPClient(req, a.cfg)
	end := a.converse(ctx, client, cmd)

	client.mu.Lock()
	defer client.mu.Unlock()
	client.endLine()
	switch {
	case isStartError(end.execErr):
		err = cannotStart(a.name, a.cfg, end.execErr)
	case end.answered:
		err = a.verdict(client, end)
	case end.execErr != nil:
		err = end.execErr
	default:
		err = a.earlyExit(client, end.code)
	}
	res = client.result()
	if err != nil {
		res.ExitCode = end.code
	}
	return res, client.begun, err
}

func (a *acpAgent) command(req Request) (Command, error) {
	stateDirs := a.known.stateDirs(a.cfg.Env)
	for _, dir := range stateDirs {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return Command{}, err
		}
	}
	args := a.cfg.Args
	env := a.cfg.environ()
	if req.Access != Edit {
		args = withoutFlags(args, a.known.privilegeFlags)
		env = append(env, "RALPH_ACCESS=read")
	}
	return Command{Args: slices.Concat(a.cfg.Command, args), Env: env, Writable: stateDirs}, nil
}

// acpEnding is how a conversation and its program ended.
type acpEnding struct {
	// answered is set if the conversation came to its end, and was not cut off by the program's.
	answered bool
	// turnErr is why the conversation failed, or nil.
	turnErr error
	// login is the agent's own advice on how to log in, or "".
	login   string
	code    int
	execErr error
}

// converse runs the program, and takes one turn with it. When it returns, the program is dead.
func (a *acpAgent) converse(ctx context.Context, client *acpClient, cmd Command) acpEnding {
	stdin, toAgent := io.Pipe()
	fromAgent, toConnection := io.Pipe()
	conn := acp.NewConnection(client.answer, toAgent, fromAgent)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	stdout := lineWriter{event: func(line []byte) { client.route(line, toConnection) }, text: client.note}
	stderr := textWriter{to: client.addStderr}
	cmd.Stdin = stdin
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr

	running, stop := context.WithCancel(ctx)
	defer stop()
	session := &acpSession{name: a.name, conn: conn, client: client}
	var end acpEnding
	turnOver := make(chan struct{})
	go func() {
		end.turnErr = session.takeTurn(running)
		end.answered = running.Err() == nil
		close(turnOver)
		// An agent exits when its stdin closes. One that does not is stopped.
		toAgent.Close()
		select {
		case <-running.Done():
		case <-time.After(exitGrace):
			stop()
		}
	}()

	code, err := client.req.Exec(running, cmd)
	stdout.flush()
	stderr.flush()
	if err == nil {
		select {
		case <-turnOver:
		case <-time.After(lastReplyGrace):
		}
	}
	stop()
	stdin.Close()
	toConnection.Close()
	<-turnOver
	end.login = session.loginAdvice()
	end.code = code
	// An error that comes of our own stop is none.
	if !end.answered || !errors.Is(err, context.Canceled) || ctx.Err() != nil {
		end.execErr = err
	}
	return end
}

// verdict returns why a conversation that came to its end has failed, or nil.
func (a *acpAgent) verdict(client *acpClient, end acpEnding) error {
	if refusal, ok := errors.AsType[*acp.RequestError](end.turnErr); ok {
		client.fail(acpFailure(refusal))
	} else if end.turnErr != nil {
		return end.turnErr
	}
	if client.failure != nil {
		return client.failure.explain(a.name, a.login(end.login), client.req.Model)
	}
	if end.execErr == nil && end.code != 0 {
		// The turn is over, so the way in which the program went changes nothing.
		client.log(fmt.Sprintf("ralph: after its turn, %s ended with code %d", a.name, end.code))
	}
	return end.execErr
}

// login says how to log in, given the agent's own advice.
func (a *acpAgent) login(advice string) string {
	if a.known.login != "" {
		return a.known.login
	}
	return withReason("start the agent yourself and log in", advice)
}

// earlyExit returns the error for a program that exited in the middle of the conversation.
func (a *acpAgent) earlyExit(client *acpClient, code int) error {
	stderr := strings.TrimSpace(client.stderr.String())
	if client.begun {
		what := fmt.Sprintf("%s exited with code %d before its turn was over", a.name, code)
		return &Error{Message: withReason(what, stderr)}
	}
	what := fmt.Sprintf("%s exited with code %d before it took the prompt", a.name, code)
	fix := "check that command under [providers." + a.name + "] starts an agent in ACP mode"
	if client.isContained() {
		fix += ", and that `writable` names the agent's own folders"
	}
	return &Error{Message: withReason(what+" ("+fix+")", stderr)}
}
