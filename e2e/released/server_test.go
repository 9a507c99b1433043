package released

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const token = "a-token-for-tests"

// server is `ralph squad serve` on loopback. It is called by hand, since a newer SDK could follow a moved route.
type server struct {
	t       *testing.T
	process *testkit.Process
	url     string
}

// task is what the tests read of an A2A task.
type task struct {
	ID     string `json:"id"`
	Status struct {
		State string `json:"state"`
	} `json:"status"`
}

var address = regexp.MustCompile(`http://127\.0\.0\.1:\d+\s`)

func serve(r *testkit.Repo, args ...string) *server {
	r.T.Helper()
	cmd := command(r, append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...)
	cmd.Env = slices.Concat(cmd.Env, []string{"RALPH_A2A_TOKEN=" + token})
	process := r.Launch(cmd)
	r.Await("the address", func() bool { return process.Ended() || address.MatchString(process.Output()) })
	if process.Ended() {
		r.T.Fatalf("the server has ended:\n%s", process.Output())
	}
	return &server{t: r.T, process: process, url: strings.TrimSpace(address.FindString(process.Output()))}
}

func (s *server) stop() {
	s.t.Helper()
	must(s.t, s.process.Cmd.Process.Signal(syscall.SIGTERM))
	s.process.Wait().Want(0)
}

// request returns the body of a successful response, or the first event of a stream.
func (s *server) request(method, path, body string) string {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(req)
	must(s.t, err)
	defer response.Body.Close()

	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return s.firstEvent(response.Body)
	}
	content, err := io.ReadAll(response.Body)
	must(s.t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s %s: %s\n%s", method, path, response.Status, content)
	}
	return string(content)
}

func (s *server) firstEvent(stream io.Reader) string {
	s.t.Helper()
	lines := bufio.NewReader(stream)
	for {
		line, err := lines.ReadString('\n')
		must(s.t, err)
		event, found := strings.CutPrefix(line, "data:")
		if found {
			return event
		}
	}
}

// call returns the result of a successful JSON-RPC call.
func (s *server) call(method, params string) string {
	s.t.Helper()
	call := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, method, params)
	var reply struct{ Result, Error json.RawMessage }
	must(s.t, json.Unmarshal([]byte(s.request(http.MethodPost, "/", call)), &reply))
	testkit.Equal(s.t, "the error of "+method, string(reply.Error), "")
	return string(reply.Result)
}

func message(id, taskID, text string) string {
	const form = `{"message": {"messageId": %q, "taskId": %q, "role": "ROLE_USER", "parts": [{"text": %q}]}}`
	return fmt.Sprintf(form, id, taskID, text)
}

// send sends a message, and waits for the reply.
func (s *server) send(id, taskID, text string) task {
	s.t.Helper()
	var reply struct{ Task task }
	must(s.t, json.Unmarshal([]byte(s.request(http.MethodPost, "/message:send", message(id, taskID, text))), &reply))
	return reply.Task
}
