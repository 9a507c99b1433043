package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/store"
)

func TestARefusedMessageLeavesNoTrace(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.refused(r.try(message("2", id, "More")), a2a.ErrUnsupportedOperation, "has asked for nothing")
		r.end(store.RunWaiting)
		foreign, agents := message("2", id, "This"), message("2", id, "This")
		foreign.Message.ContextID, agents.Message.Role = "other", a2a.MessageRoleAgent
		r.refused(r.try(foreign), a2a.ErrInvalidParams, "not in the context")
		r.refused(r.try(agents), a2a.ErrInvalidParams, "role")
		r.refused(r.try(message("2", id[:len(id)-1], "This")), a2a.ErrTaskNotFound, "no task")
		r.refused(r.try(message("2", id, " ")), a2a.ErrInvalidParams, "empty")
		r.refused(r.try(message("3", "", "- A `run: true`")), a2a.ErrInvalidParams, "--allow-commands")
		r.refused(r.try(message("3", "", "One task `accept: true`")), a2a.ErrInvalidParams, "--allow-commands")
		r.refused(r.try(message("3", "", "- A\n- B `acept: true`")), a2a.ErrInvalidParams, "message:2")
		r.refused(r.try(message("3", "", "- [ ] A\n- B")), a2a.ErrInvalidParams, "more than one reading")
		r.equal(r.history(id), "caller receipt input-required")
		r.send("2", id, "This")
		r.end(store.RunWaiting)
		// Late copies of earlier messages answer no later question.
		r.refused(r.try(message("1", "", "Work")), a2a.ErrInvalidParams, "moved on")
		r.send("2", id, "This")
		r.equal(r.called(), "run Work, answer This")
		list, err := r.ListTasks(r.t.Context(), &a2a.ListTasksRequest{})
		r.equal(fmt.Sprint(list.TotalSize, err), "1 <nil>")
	})
}

func TestSimultaneousDuplicatesStartOneWorker(t *testing.T) {
	rigged(t, func(r *rig) {
		flood := func(id string, task a2a.TaskID, text string) {
			var senders sync.WaitGroup
			for range 16 {
				senders.Go(func() {
					if err := r.try(message(id, task, text)); err != nil {
						t.Error(err)
					}
				})
			}
			senders.Wait()
		}
		flood("1", "", "Work")
		r.refused(r.try(message("1", "", "Something else")), a2a.ErrInvalidParams, "an id of its own")
		id := r.send("1", "", "Work")
		r.end(store.RunWaiting)
		flood("2", id, "This")
		r.equal(r.called(), "run Work, answer This")
		r.equal(r.history(id), "caller receipt input-required caller receipt")
	})
}

func TestACancelNeverMissesAWorker(t *testing.T) {
	for range 30 {
		rigged(t, func(r *rig) {
			id := r.send("1", "", "Work")
			r.end(store.RunWaiting)
			go func() { _ = r.try(message("2", id, "This")) }() // it may lose the race
			task, err := r.CancelTask(r.t.Context(), &a2a.CancelTaskRequest{ID: id})
			r.must(err)
			calls, history := r.called(), r.history(id)
			if task.Status.State != a2a.TaskStateCanceled || !strings.HasSuffix(calls, "cancel") || !strings.HasSuffix(history, "canceled") {
				t.Fatal(task.Status.State, calls, history)
			}
			r.restart(time.Hour)
			r.refused(r.try(message("3", id, "Late")), a2a.ErrUnsupportedOperation, "is canceled")
			time.Sleep(time.Hour)
			r.equal(r.called()+r.history(id), calls+history)
		})
	}
}

func TestACancelSurvivesAKill(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.blind.Store(true)
		go func() { _, _ = r.CancelTask(r.t.Context(), &a2a.CancelTaskRequest{ID: id}) }()
		synctest.Wait()
		r.refused(r.try(message("2", id, "Late")), a2a.ErrUnsupportedOperation, "being canceled")
		r.Close()
		r.blind.Store(false)
		r.start()
		r.equal(r.called()+": "+r.history(id), "run Work, cancel: caller receipt canceled")
	})
}

func TestTheQueue(t *testing.T) {
	rigged(t, func(r *rig) {
		first, second := r.send("1", "", "First"), r.send("2", "", "Second")
		r.refused(r.try(message("3", "", "Third")), a2a.ErrServerError, "the queue is full")
		r.equal(r.history(second), "caller receipt")
		_, err := r.CancelTask(r.t.Context(), &a2a.CancelTaskRequest{ID: second})
		r.must(err)
		r.send("3", "", "Third")
		r.end(store.RunFailed)
		r.equal(r.called(), "run First, run Third")
		_, err = r.CancelTask(r.t.Context(), &a2a.CancelTaskRequest{ID: first})
		r.refused(err, a2a.ErrTaskNotCancelable, "failed")
		var seen []a2a.TaskID
		for req := (&a2a.ListTasksRequest{PageSize: 2}); len(seen) == 0 || req.PageToken != ""; {
			list, err := r.ListTasks(r.t.Context(), req)
			r.must(err)
			for _, task := range list.Tasks {
				seen = append(seen, task.ID)
			}
			req.PageToken = list.NextPageToken
		}
		r.equal(fmt.Sprint(seen[1:]), fmt.Sprint([]a2a.TaskID{second, first}))
		list, err := r.ListTasks(r.t.Context(), &a2a.ListTasksRequest{Status: a2a.TaskStateCanceled})
		r.equal(fmt.Sprint(list.TotalSize, list.Tasks[0].ID, err), fmt.Sprint(1, second, nil))
	})
}

func TestUpdatesDoNotEndABlockingSend(t *testing.T) {
	rigged(t, func(r *rig) {
		go func() { time.Sleep(7 * time.Minute); r.ends <- store.RunWaiting }()
		req := message("1", "", "Work")
		req.Config = nil
		result, err := r.SendMessage(r.t.Context(), req)
		r.must(err)
		task := result.(*a2a.Task)
		r.equal(fmt.Sprint(time.Since(r.began), task.Status.State, len(task.History)), "7m0sTASK_STATE_INPUT_REQUIRED5")
		// In input-required nothing is sent, and the next message starts the cadence anew.
		r.restart(0)
		time.Sleep(time.Hour)
		r.send("2", task.ID, "This")
		time.Sleep(4 * time.Minute)
		r.equal(r.history(task.ID), "caller receipt update@3 update@6 input-required@7 caller@67 receipt@67 update@70")
	})
}

func TestAStreamCarriesTheWorkersUpdates(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		go func() {
			time.Sleep(181 * time.Second)
			_ = r.DB.Write(func(tx *store.Tx) error {
				return tx.AddMessage(store.Message{Run: string(id), Task: "1", Kind: store.KindUpdate, Text: "Reading the code."})
			})
			time.Sleep(4 * time.Minute)
			r.ends <- store.RunFailed
		}()
		var got []string
		for event, err := range r.SubscribeToTask(r.t.Context(), &a2a.SubscribeToTaskRequest{ID: id}) {
			if r.must(err); strings.Contains(fmt.Sprintf("%T", event), "Status") {
				got = append(got, event.(*a2a.TaskStatusUpdateEvent).Status.Message.Parts[0].Text())
			}
		}
		r.equal(strings.Join(got[:2], " | "), "Step 1: Reading the code. | Still working on it.")
	})
}

func TestZeroMeansOnlyTheReceipt(t *testing.T) {
	rigged(t, func(r *rig) {
		r.opts.Config.ProgressInterval = 0
		r.restart(0)
		id := r.send("1", "", "Work")
		time.Sleep(time.Hour)
		r.equal(r.history(id), "caller receipt")
	})
}

func TestARestartResumesOnceAndKeepsThePhase(t *testing.T) {
	rigged(t, func(r *rig) {
		first := r.send("1", "", "First")
		r.end(store.RunWaiting)
		second := r.send("2", "", "Second")
		r.send("3", first, "This")
		r.opts.Tasks = 2
		time.Sleep(4 * time.Minute)
		r.restart(4 * time.Minute)
		time.Sleep(2 * time.Minute)
		calls := strings.NewReplacer("resume, answer This", "answer This, resume").Replace(r.called())
		r.equal(calls, "run First, run Second, answer This, resume")
		r.equal(r.history(second), "caller receipt update@3 update@9")
	})
}

func TestAKillBetweenFenceAndReply(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		stored, err := r.request(id)
		r.must(err)
		r.must(r.DB.Write(func(tx *store.Tx) error {
			return stored.Feed().Put(tx, store.FeedEntry{Kind: store.KindUpdate, ID: "undelivered", Text: "Old news."})
		}))
		r.blind.Store(true)
		r.end(store.RunFailed)
		r.restart(0)
		time.Sleep(10 * time.Minute)
		r.equal(r.history(id), "caller receipt")
		r.Close()
		r.blind.Store(false)
		r.start()
		r.equal(r.called()+": "+r.history(id), "run Work: caller receipt failed@10")
	})
}

func TestWhatAKillLeftInASlotIsDeliveredOnce(t *testing.T) {
	for _, delivered := range []bool{false, true} {
		rigged(t, func(r *rig) {
			id := r.send("1", "", "Work")
			stored, err := r.request(id)
			r.must(err)
			entry := store.FeedEntry{Kind: store.KindUpdate, ID: "held", Text: "News."}
			r.must(r.DB.Write(func(tx *store.Tx) error {
				if delivered {
					r.must(stored.Feed().Deliver(tx, entry))
				}
				// A sender clears only its own entry.
				return errors.Join(stored.Feed().Put(tx, entry), stored.Feed().Clear(tx, store.FeedEntry{Kind: store.KindUpdate, ID: "older"}),
					stored.Feed().Clear(tx, store.FeedEntry{Kind: store.KindReceipt, ID: "held"}))
			}))
			r.restart(0)
			r.restart(0)
			r.equal(r.history(id), "caller receipt update")
		})
	}
}

func TestAnOldOwnerCannotRemoveItsReplacement(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		old := r.owners[string(id)]
		r.end(store.RunWaiting)
		r.send("2", id, "This")
		r.must(old.reporter.Fence())
		if err := old.finish(nil); !errors.Is(err, store.ErrStale) {
			t.Errorf("an old owner's reply: %v", err)
		}
		old.unregister()
		time.Sleep(4 * time.Minute)
		_, err := r.CancelTask(r.t.Context(), &a2a.CancelTaskRequest{ID: id})
		r.must(err)
		r.equal(r.called()+": "+r.history(id), "run Work, answer This, cancel: caller receipt input-required caller receipt update@3 canceled@4")
	})
}

func TestOnlyVerificationCompletesATask(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.end(store.RunFinished) // but its step is not complete
		r.equal(r.history(id), "caller receipt")
	})
}

func TestShutdown(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		if _, err := Start(r.opts); err == nil {
			t.Error("a second server has started")
		}
		r.equal(fmt.Sprint(r.Close()), "1")
		r.refused(r.try(message("2", "", "More")), a2a.ErrServerError, "shutting down")
		run, err := r.DB.Run(string(id))
		r.equal(fmt.Sprint(run.State, err), "interrupted<nil>")
		time.Sleep(time.Hour)
		r.equal(r.called()+": "+r.history(id), "run Work: caller receipt")
	})
}

// hook stands in for the network.
type hook struct {
	mu   sync.Mutex
	code int
	got  []string
}

func (h *hook) RoundTrip(req *http.Request) (*http.Response, error) {
	var event a2a.StreamResponse
	err := json.NewDecoder(req.Body).Decode(&event)
	h.mu.Lock()
	defer h.mu.Unlock()
	if update, ok := event.Event.(*a2a.TaskStatusUpdateEvent); ok && update.Status.Message != nil && (h.code == http.StatusOK || req.URL.Host != "hook.test") {
		h.got = append(h.got, fmt.Sprint(req.URL.Host, " ", req.Header.Get("A2A-Notification-Token"), " ", update.Status.Message.Metadata["kind"]))
	}
	return &http.Response{StatusCode: h.code, Header: http.Header{"Location": {"http://unlisted.test/"}}, Body: io.NopCloser(strings.NewReader(""))}, err
}

func (h *hook) answer(code int) string {
	synctest.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.code = code
	return strings.Join(h.got, ", ")
}

func TestPush(t *testing.T) {
	rigged(t, func(r *rig) {
		h := &hook{code: http.StatusOK}
		r.PushHosts, r.client.Transport = []string{"Hook.test:80"}, h
		req := message("1", "", "Work")
		for _, url := range []string{"http://other.test/", "https://hook.test/", "http://hook.test@other.test/", "http://hook.test.other.test/", "file://hook.test/"} {
			req.Config.PushConfig = &a2a.PushConfig{URL: url}
			r.refused(r.try(req), a2a.ErrInvalidParams, "--push-host")
		}
		req.Config.PushConfig = &a2a.PushConfig{URL: "http://hook.test/", Token: "T"}
		r.must(r.try(req))
		id := r.send("1", "", "Work")
		time.Sleep(4 * time.Minute)
		// A redirect is a failure, and a reply is tried again.
		r.equal(h.answer(http.StatusTemporaryRedirect), "hook.test T receipt, hook.test T update")
		r.end(store.RunWaiting)
		time.Sleep(time.Second)
		r.equal(h.answer(http.StatusOK), "hook.test T receipt, hook.test T update")
		time.Sleep(time.Minute)
		// A receipt that the fence overtakes is never sent.
		h.answer(http.StatusServiceUnavailable)
		r.send("2", id, "This")
		r.end(store.RunFailed)
		h.answer(http.StatusOK)
		time.Sleep(time.Minute)
		r.equal(h.answer(http.StatusOK), "hook.test T receipt, hook.test T update, hook.test T reply, hook.test T reply")
		list, err := r.ListTaskPushConfigs(r.t.Context(), &a2a.ListTaskPushConfigRequest{TaskID: id})
		r.must(err)
		r.must(r.DeleteTaskPushConfig(r.t.Context(), &a2a.DeleteTaskPushConfigRequest{TaskID: id, ID: list.Configs[0].ID}))
		_, err = r.GetTaskPushConfig(r.t.Context(), &a2a.GetTaskPushConfigRequest{TaskID: id, ID: list.Configs[0].ID})
		r.refused(err, a2a.ErrTaskNotFound, "no push configuration")
	})
}

func TestAMessageIsAPlanOrOneTask(t *testing.T) {
	for source, want := range map[string]string{
		"Fix it.":                                `1 "Fix it." []`,
		"Fix it. `accept-file: a`":               `1 "Fix it." [a]`,
		"# Fix it\r\n\r\nMore. `accept-file: a`": `1 "Fix it" [a]`,
		"Fix it:\n```\nlog\n```":                 `1 "Fix it:" []`,
		"Context.\n\n- One\n- Two":               `2 "One" []`,
		"as task: Fix it.\n- One\n- Two":         `1 "Fix it." []`,
	} {
		text, asTask := strings.CutPrefix(source, "as task: ")
		m := message("1", "", text).Message
		if asTask {
			m.SetMeta("as", "task")
		}
		if p, err := planOf(m); err != nil {
			t.Errorf("%q: %v", source, err)
		} else if got := fmt.Sprintf("%d %q %v", len(p.Steps), p.Steps[0].Title, p.Steps[0].AcceptFiles); got != want {
			t.Errorf("%q: %s, want %s", source, got, want)
		}
	}
}
