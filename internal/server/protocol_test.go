package server

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ralph-squad/ralph/store"
)

// http sends a route such as "GET /tasks" through the handler. Headers come in pairs.
func (r *rig) http(route, body string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(route, " ")
	req := httptest.NewRequestWithContext(r.t.Context(), method, target, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+r.Token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	r.Handler().ServeHTTP(recorder, req)
	return recorder
}

func (r *rig) answers(got *httptest.ResponseRecorder, code int, phrases ...string) {
	r.t.Helper()
	for _, phrase := range append(phrases, "") {
		if got.Code != code || !strings.Contains(got.Body.String(), phrase) {
			r.t.Errorf("got %d %s\nwant %d with %s", got.Code, got.Body, code, phrase)
			return
		}
	}
}

func call(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 7, "method": %q, "params": %s}`, method, params)
}

func withPart(part string) string {
	return `{"message": {"messageId": "new", "role": "ROLE_USER", "parts": [` + part + `]},
		"configuration": {"returnImmediately": true}}`
}

func TestRefusalsOverBothBindings(t *testing.T) {
	rigged(t, func(r *rig) {
		id := string(r.send("1", "", "Work"))
		r.end(store.RunFailed)
		task := fmt.Sprintf(`{"id": %q}`, id)
		push := fmt.Sprintf(`{"taskId": %q, "id": "hook", "url": "http://127.0.0.1/"}`, id)
		hooks := "/tasks/" + id + "/pushNotificationConfigs"
		late := fmt.Sprintf(`{"message": {"messageId": "2", "task_id": %q, "role": "ROLE_USER", "parts": [{"text": "More"}]}}`, id)
		twoIDs := strings.Replace(late, `"role"`, `"taskId": "other", "role"`, 1)
		for _, c := range []struct {
			route, method, params, version string
			status, code                   int
		}{
			{"POST /message:send", "SendMessage", withPart(`{"text": "Work"}`), "99.0", 400, -32009},
			{"POST /message:stream", "SendStreamingMessage", withPart(`{"text": "Work"}`), "0.3", 400, -32009},
			{"GET /tasks/" + id, "GetTask", task, "1.01", 400, -32009},
			{"POST /message:send", "SendMessage", withPart(`{"raw": "V29yaw==", "mediaType": "image/png"}`), "", 400, -32005},
			{"POST /message:send", "SendMessage", withPart(`{"text": "Work", "media_type": "application/pdf"}`), "", 400, -32005},
			{"POST /message:send", "SendMessage", withPart(`{"raw": "iVBORw0KGgoAAAAN"}`), "", 400, -32005},
			{"POST /tasks/none:subscribe", "SubscribeToTask", `{"id": "none"}`, "", 404, -32001},
			{"GET /tasks/" + id + ":subscribe", "SubscribeToTask", task, "", 400, -32004},
			{"POST /message:stream", "SendStreamingMessage", late, "", 400, -32004},
			{"POST /message:send", "SendMessage", late, "", 400, -32004},
			{"POST /message:send", "SendMessage", twoIDs, "", 400, -32602},
			{"POST " + hooks, "CreateTaskPushNotificationConfig", push, "", 400, -32003},
			{"GET " + hooks, "ListTaskPushNotificationConfigs", push, "", 400, -32003},
			{"GET " + hooks + "/hook", "GetTaskPushNotificationConfig", push, "", 400, -32003},
			{"DELETE " + hooks + "/hook", "DeleteTaskPushNotificationConfig", push, "", 400, -32003},
			{"GET /extendedAgentCard", "GetExtendedAgentCard", "{}", "", 400, -32004},
			{"GET /tasks?status=working", "ListTasks", `{"status": "working"}`, "", 400, -32602},
			{"GET /tasks?history_length=-1", "ListTasks", `{"history_length": -1}`, "", 400, -32602},
		} {
			headers := []string{"A2A-Version", c.version, "Accept", "text/event-stream"}
			r.answers(r.http(c.route, c.params, headers...), c.status, `"details"`)
			got := r.http("POST /", call(c.method, c.params), headers...)
			r.answers(got, 200, fmt.Sprint(`"code":`, c.code), `"id":7`)
			r.equal(got.Header().Get("Content-Type"), "application/json")
		}
		r.answers(r.http("GET /tasks?A2A-Version=2.0", ""), 400, "VERSION_NOT_SUPPORTED")
		r.equal(r.called(), "run Work")
	})
}

func TestWhatIsStillServed(t *testing.T) {
	rigged(t, func(r *rig) {
		for _, version := range []string{"", "1.0", "1.0.1"} {
			r.answers(r.http("GET /tasks?status=TASK_STATE_UNSPECIFIED", "", "A2A-Version", version), 200, `"tasks"`)
		}
		r.answers(r.http("POST /", `{"jsonrpc": "2.0", "id": 1, "method": "ListTasks"}`), 200, `"tasks"`)
		for _, mediaType := range []string{"", "text/markdown; charset=utf-8", "application/json", "application/x-yaml", "application/octet-stream"} {
			part := fmt.Sprintf(`{"raw": "V29yaw==", "mediaType": %q, "metadata": {"my_key": 1}}`, mediaType)
			r.answers(r.http("POST /message:send", withPart(part)), 200, `"my_key"`)
		}
		r.equal(r.called(), "run Work")
		r.answers(r.http("GET /tasks?status=TASK_STATE_AUTH_REQUIRED", ""), 200, `"totalSize":0`)
	})
}

func TestAFullQueueSaysToTryLater(t *testing.T) {
	rigged(t, func(r *rig) {
		first := r.send("1", "", "First")
		r.send("2", "", "Second")
		for _, route := range []string{"POST /message:send", "POST /message:stream"} {
			got := r.http(route, withPart(`{"text": "Third"}`))
			r.answers(got, 503, `"code":503`, "UNAVAILABLE", "again later", "SERVER_ERROR", "ErrorInfo")
			r.equal(got.Header().Get("Retry-After"), "30")
		}
		r.answers(r.http("POST /", call("SendMessage", withPart(`{"text": "Third"}`))), 200, "-32000", "again later")
		// A fault of ours is still a 500.
		r.end(store.RunFailed)
		r.blind.Store(true)
		r.answers(r.http("GET /tasks/"+string(first), ""), 500, "cannot be read")
	})
}

func TestASubscriberWaitsWithATaskThatNeedsInput(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.end(store.RunWaiting)
		stream := make(chan *httptest.ResponseRecorder)
		go func() { stream <- r.http("POST /tasks/"+string(id)+":subscribe", "") }()
		time.Sleep(time.Hour)
		r.send("2", id, "This")
		r.end(store.RunFailed)
		r.answers(<-stream, 200, "TASK_STATE_INPUT_REQUIRED", "TASK_STATE_WORKING", "TASK_STATE_FAILED")
	})
}

func TestAStreamHeedsHistoryLength(t *testing.T) {
	rigged(t, func(r *rig) {
		id := r.send("1", "", "Work")
		r.end(store.RunWaiting)
		for _, length := range []int{0, 2} {
			req := message("2", id, "This")
			req.Config.HistoryLength = &length
			for event, err := range r.SendStreamingMessage(r.t.Context(), req) {
				r.must(err)
				r.equal(fmt.Sprint(len(event.(*a2a.Task).History)), fmt.Sprint(length))
				break
			}
		}
	})
}

func TestTheCardCanBeCached(t *testing.T) {
	rigged(t, func(r *rig) {
		const route = "GET /.well-known/agent-card.json"
		header := r.http(route, "").Header()
		r.equal(header.Get("Cache-Control"), "max-age=300")
		r.answers(r.http(route, "", "If-None-Match", header.Get("ETag")), 304)
		r.Version = "newer"
		r.answers(r.http(route, "", "If-None-Match", header.Get("ETag")), 200, "newer")
	})
}

// pipes is a listener whose connections have no buffer, and follow the fake clock.
type pipes struct {
	net.Listener
	ctx   context.Context
	conns chan net.Conn
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (pipes) Close() error { return nil }

func TestACallerThatNeverReadsIsCutOff(t *testing.T) {
	rigged(t, func(r *rig) {
		r.Token = "T"
		id := r.send("1", "", "Work")
		listener := pipes{ctx: r.t.Context(), conns: make(chan net.Conn)}
		go func() { _ = http.Serve(listener, r.Handler()) }()
		open := func(path string) net.Conn {
			ours, theirs := net.Pipe()
			listener.conns <- theirs
			fmt.Fprintf(ours, "GET %s HTTP/1.1\r\nHost: h\r\nConnection: close\r\nAuthorization: Bearer T\r\n\r\n", path)
			return ours
		}
		stream := "/tasks/" + string(id) + ":subscribe"
		heard := make(chan []byte)
		go func() {
			all, _ := io.ReadAll(open(stream))
			heard <- all
		}()
		for _, path := range []string{"/tasks", stream, "/.well-known/agent-card.json"} {
			deaf := open(path)
			time.Sleep(time.Minute)
			synctest.Wait()
			_, err := deaf.Read(make([]byte, 1))
			r.equal(fmt.Sprint(path, err), path+"EOF")
		}
		// A caller that reads has outlasted the deadline many times.
		r.end(store.RunFailed)
		if all := string(<-heard); !strings.Contains(all, "TASK_STATE_FAILED") {
			t.Errorf("the stream was cut off: %s", all)
		}
	})
}
