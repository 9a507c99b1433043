package released

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// walkJSON visits each text, number and boolean of a document, with a path such as .steps[0].id.
func walkJSON(t *testing.T, document string, visit func(path string, value any)) {
	t.Helper()
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for name, field := range value {
				walk(path+"."+name, field)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			visit(path, value)
		}
	}
	var decoded any
	err := json.Unmarshal([]byte(document), &decoded)
	if err != nil {
		t.Fatalf("not JSON: %v\n%s", err, document)
	}
	walk("", decoded)
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// fieldList gathers the path and type of every field of some JSON documents.
type fieldList struct {
	t     *testing.T
	lines []string
}

func (l *fieldList) add(name, document string) {
	l.t.Helper()
	walkJSON(l.t, document, func(path string, value any) {
		l.lines = append(l.lines, fmt.Sprintf("%s %s %T", name, listIndex.ReplaceAllString(path, "[]"), value))
	})
}

const planWithEveryKey = `# Title
## Group
- [x] Done.
- [ ] Command. ´id: one´ ´run: true´ ´accept: true´ ´accept-file: a´ ´paths: a´ [approval]
- [ ] Agent. ´after: one´ ´provider: claude´ ´model: opus´
`

func TestJSONFieldsOfCommands(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	r.Agent("drafter", "echo '- Add it. `accept: test -e it`'")
	fields := fieldList{t: t}
	for _, args := range [][]string{
		{"list"},
		{"status", f.IDs["failed"]},
		{"status", f.IDs["waiting"]},
		{"status", f.IDs["finished"]},
		{"evidence", "--run", f.IDs["finished"], "2.1"},
		{"evidence", "--run", f.IDs["failed"], "1.2"},
		{"plan", r.Plan(planWithEveryKey)},
		{"run", planPath(r, "finished")},
		{"draft", "--provider=drafter", "Add it"},
		{"clean"},
	} {
		fields.add(args[0], ralph(r, append(args, "--json")...).Want(0).Stdout)
	}
	// The exit code of doctor depends on the machine.
	fields.add("doctor", ralph(r, "doctor", "--json").Stdout)
	for event := range strings.Lines(ralph(r, "watch", "--json", f.IDs["finished"]).Want(0).Stdout) {
		fields.add("watch", event)
	}
	checkList(t, "json.txt", fields.lines)
}

// Every route and method must succeed, and answer with the fields that it had.
func TestRoutes(t *testing.T) {
	t.Parallel()
	r, f := restore(t)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	s := serve(r, "--push-host", hook.Listener.Addr().String())

	const text = "Paint the wall. `accept-file: wall`"
	completed := f.IDs["task-completed"]
	waiting := f.IDs["task-waiting"]
	other := s.send("other", "", text).ID
	push := fmt.Sprintf(`{"taskId": %q, "id": "hook", "url": %q}`, waiting, hook.URL)
	pushID := fmt.Sprintf(`{"taskId": %q, "id": "hook"}`, waiting)

	fields := fieldList{t: t}
	rest := func(route, id, body string) {
		method, path, _ := strings.Cut(route, " ")
		fields.add(route, s.request(method, strings.Replace(path, "{id}", id, 1), body))
	}
	rpc := func(method, params string) { fields.add(method, s.call(method, params)) }

	rest("GET /.well-known/agent-card.json", "", "")
	rest("GET /tasks", "", "")
	rest("GET /tasks/{id}", completed, "")
	rest("POST /tasks/{id}:subscribe", waiting, "")
	rest("POST /tasks/{id}/pushNotificationConfigs", waiting, push)
	rest("GET /tasks/{id}/pushNotificationConfigs", waiting, "")
	rest("GET /tasks/{id}/pushNotificationConfigs/hook", waiting, "")
	s.request(http.MethodDelete, "/tasks/"+waiting+"/pushNotificationConfigs/hook", "")
	// The message is a repeated one, so that these start nothing and their replies are always the same.
	rest("POST /message:send", "", message("other", "", text))
	rest("POST /message:stream", "", message("other", "", text))

	rpc("ListTasks", "{}")
	rpc("GetTask", fmt.Sprintf(`{"id": %q}`, completed))
	rpc("SubscribeToTask", fmt.Sprintf(`{"id": %q}`, waiting))
	rpc("CreateTaskPushNotificationConfig", push)
	rpc("ListTaskPushNotificationConfigs", fmt.Sprintf(`{"taskId": %q}`, waiting))
	rpc("GetTaskPushNotificationConfig", pushID)
	s.call("DeleteTaskPushNotificationConfig", pushID)
	rpc("SendMessage", message("other", "", text))
	rpc("SendStreamingMessage", message("other", "", text))

	rest("POST /tasks/{id}:cancel", waiting, "")
	rpc("CancelTask", fmt.Sprintf(`{"id": %q}`, other))
	checkList(t, "routes.txt", fields.lines)
}
