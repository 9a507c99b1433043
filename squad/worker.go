package squad

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// maxAccount is how much of the end of a worker's output is stored with a step.
const maxAccount = 8 << 10

var noSession provider.Session

// fanoutTask is one entry of the list that RALPH_FANOUT names.
type fanoutTask struct {
	ID     string `json:"id"`
	Dir    string `json:"dir"`
	Prompt string `json:"prompt"`
}

// employ runs the one worker of the attempts, and notes in each how it ended.
func (d *driver) employ(party []*attempt, agent *agent) (err error) {
	if agent == nil {
		d.runCommand(party[0])
	} else {
		err = d.runAgent(party, agent)
	}
	if changed := d.watch.changes(); len(changed) > 0 {
		err = errors.Join(err, d.say(store.KindWarning, "your checkout changed while step %s was at work, and workers are not contained here: %s",
			party[0].step.ID, text.List(changed, 5)))
	}
	return err
}

func (w *workshop) runCommand(a *attempt) {
	result, err := w.runner.Site(a.purpose(), a.slot).Shell(a.ctx, a.step.Run, w.cfg.Timeout, a.log)
	sub := &submission{Ran: w.runner.Mask(a.step.Run), ExitCode: result.ExitCode, Output: text.Tail(result.Output, maxAccount)}
	switch asked := questions(sub.Output); {
	case err != nil && a.ctx.Err() != nil:
		a.interrupted = true
	case err != nil:
		sub.Error = "the command could not be run: " + err.Error()
	case !result.Passed():
		sub.Error = fmt.Sprintf("the command `%s` %s", text.Line(sub.Ran, 300), result.Ending(w.cfg.Timeout))
	default:
		sub.Question = strings.Join(asked, "\n")
	}
	a.notes.Submitted = sub
}

func (d *driver) runAgent(party []*attempt, agent *agent) error {
	ctx, cancel := whileAny(party)
	defer cancel()
	c, err := d.briefing(party, agent)
	var result provider.Result
	if err == nil {
		result, err = d.converse(ctx, c)
	}
	if failure, ok := errors.AsType[*storeError](err); ok {
		d.halt(failure)
		for _, a := range party {
			a.interrupted = true
		}
		return failure
	}
	output := text.Tail(d.runner.Mask(result.Output), maxAccount)
	refusal, _ := errors.AsType[*provider.Error](err)
	for _, a := range party {
		sub := &submission{Ran: agent.name, ExitCode: result.ExitCode, Output: output, Shared: len(party) > 1, Unpriced: result.Usage.CostUSD == nil}
		for _, denied := range result.Denied[:min(len(result.Denied), 10)] {
			sub.Denied = append(sub.Denied, d.runner.Mask(denied))
		}
		switch {
		case err == nil:
			sub.Question = questionFor(a, party, output)
		case ctx.Err() != nil:
			a.interrupted = true
		case refusal != nil && refusal.Kind != provider.Failed:
			a.refusal = &provider.Error{Kind: refusal.Kind, Message: d.runner.Mask(refusal.Message), RetryAt: refusal.RetryAt}
		default:
			sub.Error = text.Line(d.runner.Mask(err.Error()), 500)
		}
		if a.notes.Submitted = sub; !sub.Shared && result.Session.ID != "" {
			a.notes.Session = result.Session
		}
	}
	return nil
}

// briefing returns the call that gives the attempts to an agent.
func (w *workshop) briefing(party []*attempt, agent *agent) (call, error) {
	first := party[0]
	c := call{name: callWorker, agent: agent, attempts: party, model: first.step.Model}
	if len(party) == 1 {
		c.site, c.prompt, c.resume = w.runner.Site(first.purpose(), first.slot), w.stepPrompt(first), first.notes.Session
		return c, nil
	}
	slots, tasks := make([]*worktree.Slot, len(party)), make([]fanoutTask, len(party))
	for i, a := range party {
		slots[i], tasks[i] = a.slot, fanoutTask{ID: a.step.ID, Dir: a.slot.Dir(), Prompt: w.stepPrompt(a)}
		if i > 0 {
			c.extraDirs = append(c.extraDirs, a.slot.Dir())
		}
	}
	c.site, c.prompt = w.runner.Site(first.purpose(), slots...), w.fanoutPrompt(tasks)
	path := filepath.Join(c.site.Temp, "ralph-fanout.json")
	c.site.Env = append(c.site.Env, "RALPH_FANOUT="+path)
	list, err := json.Marshal(tasks)
	if err == nil {
		err = os.WriteFile(path, list, 0o600)
	}
	return c, err
}

// whileAny returns a context that ends when those of all the attempts have.
func whileAny(party []*attempt) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(party[0].ctx))
	var ended atomic.Int64
	for _, a := range party {
		context.AfterFunc(a.ctx, func() {
			if ended.Add(1) == int64(len(party)) {
				cancel(context.Cause(a.ctx))
			}
		})
	}
	return ctx, func() { cancel(nil) }
}

// questionFor returns what a worker asked about one of its steps. In a fan-out
// a question starts with the step's id in brackets; one that names no step may
// be about any, so it holds them all.
func questionFor(a *attempt, party []*attempt, output string) string {
	var own []string
	for _, question := range questions(output) {
		tag := func(a *attempt) string { return "[" + a.step.ID + "]" }
		if rest, ok := strings.CutPrefix(question, tag(a)); ok {
			question = strings.TrimSpace(rest)
		} else if slices.ContainsFunc(party, func(other *attempt) bool { return strings.HasPrefix(question, tag(other)) }) {
			continue
		}
		if question != "" {
			own = append(own, question)
		}
	}
	return strings.Join(own, "\n")
}
