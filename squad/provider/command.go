package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// command is a program of the user's own: prompt on stdin, result on stdout.
type command struct {
	name string
	cfg  Config
}

func (c *command) Capabilities() Capabilities {
	return c.cfg.apply(Capabilities{Name: c.name})
}

func (c *command) Work(ctx context.Context, req Request) (Result, error) {
	if req.Access == NoTools {
		return Result{}, &Error{Message: "provider " + c.name + " has no call without tools"}
	}
	var env []string
	if model := cmp.Or(req.Model, c.cfg.Model); model != "" {
		env = append(env, "RALPH_MODEL="+model)
	}
	if c.cfg.Effort != "" {
		env = append(env, "RALPH_EFFORT="+c.cfg.Effort)
	}
	if req.Access == ReadOnly {
		env = append(env, "RALPH_ACCESS=read")
	}

	out := commandOutput{req: req, cfg: c.cfg, text: tail{limit: maxOutput}}
	reason := tail{limit: maxReason}
	stdout := textWriter{to: out.add}
	stderr := textWriter{to: func(s string) {
		reason.add(s)
		req.emit(Event{Text: s})
	}}
	code, err := req.Exec(ctx, Command{
		Args:   slices.Concat(c.cfg.Command, c.cfg.Args),
		Env:    append(env, c.cfg.environ()...),
		Stdin:  strings.NewReader(req.Prompt),
		Stdout: &stdout,
		Stderr: &stderr,
	})
	stdout.flush()
	stderr.flush()
	out.endLine()

	res := Result{Output: out.text.String(), ExitCode: code, Usage: out.usage}
	switch {
	case isStartError(err):
		return res, cannotStart(c.name, c.cfg, err)
	case err != nil:
		return res, err
	case code != 0:
		what := fmt.Sprintf("%s exited with code %d", c.name, code)
		return res, &Error{Message: withReason(what, reason.String())}
	}
	return res, nil
}

func withReason(what, why string) string {
	why = strings.TrimSpace(why)
	if why != "" {
		return what + ": " + why
	}
	return what
}

const (
	usageMark    = "RALPH_USAGE:"
	maxUsageLine = 4 << 10
)

// commandOutput collects a command's stdout and takes the usage lines out.
type commandOutput struct {
	req   Request
	cfg   Config
	text  tail
	usage Usage
	// pending is the current line, for as long as it may be a usage line.
	pending string
	// notUsage is set once the current line cannot be a usage line.
	notUsage bool
}

func (o *commandOutput) add(s string) {
	o.req.emit(Event{Text: s})
	for piece := range strings.Lines(s) {
		if o.notUsage {
			o.text.add(piece)
		} else {
			o.pending += piece
			mayBeUsage := strings.HasPrefix(o.pending, usageMark) || strings.HasPrefix(usageMark, o.pending)
			if !mayBeUsage || len(o.pending) > maxUsageLine {
				o.text.add(o.pending)
				o.pending = ""
				o.notUsage = true
			}
		}
		if strings.HasSuffix(piece, "\n") {
			o.endLine()
		}
	}
}

func (o *commandOutput) endLine() {
	line := o.pending
	o.pending = ""
	o.notUsage = false
	report, ok := strings.CutPrefix(line, usageMark)
	if !ok {
		o.text.add(line)
		return
	}
	var u Usage
	if err := json.Unmarshal([]byte(report), &u); err != nil {
		o.req.emit(Event{Text: fmt.Sprintf("ralph: ignored a %s line: %v\n", usageMark, err)})
		return
	}
	o.usage = o.usage.plus(o.cfg.price(u.clamped()))
	o.req.emit(Event{Usage: new(o.usage)})
}
