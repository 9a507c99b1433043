package server

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/internal/base/lock"
	"github.com/ralph-squad/ralph/store"
)

// operate leaves a run as the operator's command would, a second from now.
func (r *rig) operate(id a2a.TaskID, state store.RunState, step store.Task) {
	time.Sleep(time.Second)
	step.Run, step.ID = string(id), "1"
	r.must(r.DB.Write(func(tx *store.Tx) error {
		return errors.Join(tx.SaveRun(store.Run{ID: string(id), State: state, Ended: time.Now()}), tx.SaveTask(step))
	}))
}

func TestAMessageIsTakenWheneverItComesAfterTheOperator(t *testing.T) {
	for _, looks := range []bool{false, true} {
		for _, pause := range []time.Duration{0, time.Second, operatorPoll, time.Minute} {
			rigged(t, func(r *rig) {
				id := r.send("1", "", "Work")
				r.end(store.RunWaiting)
				r.operate(id, store.RunInterrupted, store.Task{State: store.Working})
				time.Sleep(pause)
				if looks {
					task, err := r.GetTask(r.t.Context(), &a2a.GetTaskRequest{ID: id})
					r.must(err)
					r.equal(fmt.Sprint(task.Status.State, len(task.History)), "TASK_STATE_INPUT_REQUIRED4")
				}
				// What the operator has stopped stays stopped, until the caller speaks.
				r.equal(r.called(), "run Work")
				r.send("2", id, "This")
				r.equal(r.called(), "run Work, resume")
			})
		}
	}
}

func TestAMessageAnswersNoQuestionThatItsCallerHasNotSeen(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.end(store.RunWaiting)
		r.must(r.DB.Write(func(tx *store.Tx) error {
			return tx.Claim(store.Task{Run: string(id), ID: "1", State: store.Working, Attempt: 1}, store.Attempt{Run: string(id), Task: "1", Number: 1})
		}))
		r.operate(id, store.RunWaiting, store.Task{State: store.InputRequired, Question: "Delete it?", Attempt: 1})
		time.Sleep(time.Minute)
		r.send("2", id, "yes")
		r.equal(r.called()+": "+r.history(id), "run Work: caller receipt input-required caller@1 receipt@1 input-required@1")
	})
}

func TestAMessageWaitsWhileAnotherHasTheRunOpen(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.end(store.RunInterrupted)
		held, err := lock.Try(r.DB.LockPath(string(id)))
		r.must(err)
		r.send("2", id, "Go on")
		r.equal(r.called(), "run Work")
		held.Release()
		time.Sleep(time.Second)
		r.equal(r.called(), "run Work, resume")
	})
}

func TestASubscriberHearsOfTheOperator(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.end(store.RunWaiting)
		go r.operate(id, store.RunCanceled, store.Task{State: store.Canceled})
		r.answers(r.http("POST /tasks/"+string(id)+":subscribe", ""), 200, "TASK_STATE_INPUT_REQUIRED", "TASK_STATE_CANCELED")
	})
}
