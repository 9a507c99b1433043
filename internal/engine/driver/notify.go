package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/stored"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/store"
	"github.com/ralph-squad/ralph/worktree"
)

// notifyTimeout ends a notify command that hangs.
const notifyTimeout = 10 * time.Second

// notification is what the notify command reads on stdin.
type notification struct {
	// Event is "needs-you" or "ended".
	Event string `json:"event"`
	Run   string `json:"run"`
	Step  string `json:"step"`
	Text  string `json:"text"`
}

// notifyOf starts the notify command if an effect is news that a person should
// hear: a step has come to wait for them, or the run has ended.
func (d *Driver) notifyOf(effect sched.Effect) {
	if d.Config.Notify == "" {
		return
	}
	switch e := effect.(type) {
	case sched.Log:
		if e.Step == nil || e.Kind == sched.LogSteered {
			return
		}
		if state, _, _ := e.Step.Stage.Public(); store.State(state) == store.InputRequired {
			d.notify(notification{Event: "needs-you", Step: e.Step.ID, Text: "step " + e.Step.ID + " " + e.Text})
		}
	case sched.EndRun:
		d.notify(notification{Event: "ended", Text: fmt.Sprintf("run %s has ended: %s", d.ID, e.State)})
	}
}

// notify runs the command after those that came before it. The run never waits
// for one, except at its very end.
func (d *Driver) notify(n notification) {
	n.Run = d.ID
	n.Text = text.Line(d.Machine.Mask(n.Text), 1000)
	previous := d.notified
	done := make(chan struct{})
	d.notified = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if d.notifyHangs {
			return
		}
		if problem := d.runNotify(n); problem != "" && !d.notifyFailed {
			d.notifyFailed = true
			// If the store fails too, the run reports that.
			_ = stored.Log(d.DB, d.ID, store.KindWarning, "the notify command "+problem)
		}
	}()
}

// awaitNotifications returns once every notify command has ended.
func (d *Driver) awaitNotifications() {
	if d.notified != nil {
		<-d.notified
	}
}

// runNotify runs the command once, and says what went wrong with it.
func (d *Driver) runNotify(n notification) (problem string) {
	ctx, cancel := context.WithTimeout(context.Background(), notifyTimeout)
	defer cancel()
	input, _ := json.Marshal(n) // it holds only strings
	output := text.NewTailBuffer(1000)
	exit, err := proc.Run(ctx, proc.Spec{
		Args:   []string{"/bin/sh", "-c", d.Config.Notify},
		Dir:    d.Repo.Top,
		Env:    worktree.Environ(),
		Stdin:  bytes.NewReader(append(input, '\n')),
		Stdout: output,
		Stderr: output,
	})
	switch {
	case ctx.Err() != nil:
		d.notifyHangs = true
		return fmt.Sprintf("timed out after %s, and is not run again in this run", notifyTimeout)
	case err != nil:
		return "could not be run: " + err.Error()
	case exit != 0:
		return fmt.Sprintf("exited %d: %s", exit, text.Line(d.Machine.Mask(output.String()), 300))
	}
	return ""
}
