package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	evidence "github.com/ralph-squad/ralph/orch/a2a"
	"github.com/ralph-squad/ralph/squad"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m, "failpoint")) }

const token = "a-token-for-tests"

// served is a server on loopback, and a client of it.
type served struct {
	*testkit.Process
	*a2aclient.Client
	t   *testing.T
	url string
}

type bearer struct{}

func (bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultTransport.RoundTrip(req)
}

var address = regexp.MustCompile(`at (http://127\.0\.0\.1:\d+)\n`)

// serve returns a server with no URL if it was killed before it had one.
func serve(r *testkit.Repo, env string, args ...string) *served {
	r.T.Helper()
	cmd := r.Command(append([]string{"serve", "--listen=127.0.0.1:0"}, args...)...)
	cmd.Env = slices.Concat(cmd.Env, []string{"RALPH_A2A_TOKEN=" + token}, strings.Fields(env))
	s := &served{Process: r.Launch(cmd), t: r.T}
	r.Await("the address", func() bool { return s.Ended() || address.MatchString(s.Output()) })
	if found := address.FindStringSubmatch(s.Output()); found != nil {
		s.url = found[1]
		s.connect(a2aclient.WithJSONRPCTransport)
	}
	return s
}

func (s *served) connect(transport func(*http.Client) a2aclient.FactoryOption) {
	card, err := agentcard.DefaultResolver.Resolve(s.t.Context(), s.url)
	testkit.Equal(s.t, "the card's error", err, nil)
	s.Client, err = a2aclient.NewFromCard(s.t.Context(), card, a2aclient.WithDefaultsDisabled(), transport(&http.Client{Transport: bearer{}}))
	testkit.Equal(s.t, "the client's error", err, nil)
}

func message(id string, task a2a.TaskID, text string) *a2a.SendMessageRequest {
	return &a2a.SendMessageRequest{Message: &a2a.Message{ID: id, TaskID: task, Role: a2a.MessageRoleUser,
		Parts: a2a.ContentParts{a2a.NewTextPart(strings.ReplaceAll(text, "´", "`"))}}}
}

func (s *served) send(req *a2a.SendMessageRequest, want a2a.TaskState, phrases ...string) *a2a.Task {
	s.t.Helper()
	result, err := s.SendMessage(s.t.Context(), req)
	testkit.Equal(s.t, "the error", err, nil)
	task := result.(*a2a.Task)
	testkit.Equal(s.t, "the state after "+s.Output(), task.Status.State, want)
	testkit.Contains(s.t, "the reply", task.Status.Message.Parts[0].Text(), phrases...)
	return task
}

func TestAConversation(t *testing.T) {
	t.Parallel()
	for name, transport := range map[string]func(*http.Client) a2aclient.FactoryOption{"JSON-RPC": a2aclient.WithJSONRPCTransport, "REST": a2aclient.WithRESTTransport} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Agent("agent", `echo "token=$RALPH_A2A_TOKEN."; [ -n "$RALPH_ANSWER" ] && echo "$RALPH_ANSWER" >colour || echo "RALPH_QUESTION: Which colour?"`)
			s := serve(r, "", "--allow-commands")
			s.connect(transport)
			id := s.send(message("1", "", "1. Paint ´accept: grep blue colour´\n2. Sign ´run: touch signed´ [approval]"), a2a.TaskStateInputRequired, "Which colour?").ID
			s.send(message("2", id, "blue"), a2a.TaskStateInputRequired, "waits for approval")
			_, err := s.SendMessage(t.Context(), message("3", id, "do not approve"))
			testkit.Contains(t, "the refusal", fmt.Sprint(err), `send "approve"`)
			task := s.send(message("3", id, "Approve."), a2a.TaskStateCompleted, "2 landed")
			ev, err := evidence.EvidenceFromMessage(&a2a.Message{Parts: task.Artifacts[0].Parts})
			testkit.Contains(t, "the evidence", fmt.Sprint(ev, err), "+blue", "[colour]", "token=.", "<nil>")
			var run squad.Status
			encoded, _ := json.Marshal(task.Artifacts[2].Parts[0].Data())
			testkit.Equal(t, "the result's error", json.Unmarshal(encoded, &run), nil)
			testkit.Equal(t, "the commit", run.Commit, r.Git("rev-parse", "main"))
			r.Ralph("status", string(id), "--json").Want(0).JSON().Outcomes("landed landed")
			got, err := s.GetTask(t.Context(), &a2a.GetTaskRequest{ID: id, HistoryLength: new(2)})
			testkit.Equal(t, "the task", fmt.Sprint(len(got.History), len(got.Artifacts), err), "2 3 <nil>")
			_ = s.Cmd.Process.Signal(syscall.SIGTERM)
			s.Wait().Want(0)
		})
	}
}

func TestCompletedComesOnlyFromVerification(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", "echo Done.")
	s := serve(r, "", "--gate=test ! -e broken")
	s.send(message("1", "", "Write it. ´accept-file: a´"), a2a.TaskStateFailed, "the file a does not exist")
	r.Commit("Break", "broken", "")
	s.send(message("2", "", "Write it."), a2a.TaskStateRejected, "the gate is already red")
}

func TestTheDoor(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	s := serve(r, "RALPH_A2A_TOKEN=")
	made := regexp.MustCompile(`RALPH_A2A_TOKEN=(\w{20,})`).FindStringSubmatch(s.Output())[1]
	const list = `{"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": {}}`
	for _, c := range []struct {
		path, auth, body string
		code             int
	}{
		{"/", "", list, 401}, {"/", "Bearer ", list, 401}, {"/", "Bearer " + token, list, 401}, {"/message:send", "", "{}", 401},
		{"/", "Bearer " + made, list, 200}, {"/", "Bearer " + made, list + strings.Repeat(" ", 1<<20), 413},
	} {
		req, _ := http.NewRequest(http.MethodPost, s.url+c.path, strings.NewReader(c.body))
		req.Header.Set("Authorization", c.auth)
		response, err := http.DefaultClient.Do(req)
		testkit.Equal(t, "the error", err, nil)
		response.Body.Close()
		testkit.Equal(t, "the status for "+c.auth, response.StatusCode, c.code)
	}
	r.Ralph("serve", "--listen=127.0.0.1:0").Want(2, "being served already")
	r.Ralph("serve", "--into=mian").Want(2, `did you mean "main"`)
}

func TestCancelEndsTheWorkerAndIsPushed(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	pushed := make(chan a2a.TaskState, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var event a2a.StreamResponse
		_ = json.NewDecoder(req.Body).Decode(&event) // what is no event is not counted
		if update, ok := event.Event.(*a2a.TaskStatusUpdateEvent); ok && req.Header.Get("Authorization") == "Bearer mine" {
			pushed <- update.Status.State
		}
	}))
	defer hook.Close()
	r.Agent("agent", `touch half $SCRATCH/started; `+testkit.Until("never"))
	s := serve(r, "", "--push-host", hook.Listener.Addr().String())
	req := message("1", "", "Work")
	req.Config = &a2a.SendMessageConfig{ReturnImmediately: true}
	result, err := s.SendMessage(t.Context(), req)
	testkit.Equal(t, "the error", err, nil)
	id := result.TaskInfo().TaskID
	_, err = s.CreateTaskPushConfig(t.Context(), &a2a.PushConfig{TaskID: id, URL: hook.URL, Auth: &a2a.PushAuthInfo{Scheme: "Bearer", Credentials: "mine"}})
	testkit.Equal(t, "the push's error", err, nil)
	r.AwaitNote("started")
	task, err := s.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: id})
	testkit.Equal(t, "the cancel", fmt.Sprint(task.Status.State, err), "TASK_STATE_CANCELED<nil>")
	r.Await("the push", func() bool { return len(pushed) > 0 && <-pushed == a2a.TaskStateCanceled })
	run := r.Ralph("status", "--json").JSON()
	testkit.Equal(t, "the run and its saved work", fmt.Sprint(run.State, " ", r.Git("ls-tree", "--name-only", run.Steps[0].Branch, "half")), "canceled half")
}

// converse says its two messages, from wherever the task is, and reports whether it got to the end.
func (s *served) converse(ctx context.Context, id *a2a.TaskID) bool {
	if s.url != "" && *id == "" {
		if result, err := s.SendMessage(ctx, message("1", "", "Paint ´accept-file: colour´")); err == nil {
			*id = result.TaskInfo().TaskID
		}
	}
	if s.url == "" || *id == "" {
		return false
	}
	_, err := s.SendMessage(ctx, message("2", *id, "blue"))
	return err == nil
}

// TestKills kills the server around its writes, in strides, until a conversation outlasts them.
func TestKills(t *testing.T) {
	t.Parallel()
	stride, err := strconv.Atoi(os.Getenv("RALPH_SOAK_STRIDE"))
	if err != nil {
		stride = 13
	}
	kills := 0
	for n := 1; kills == (n-1)/stride && !t.Failed(); n += stride {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			r := testkit.New(t)
			r.Ralph("list").Want(0)
			r.Agent("agent", `[ -n "$RALPH_ANSWER" ] && echo "$RALPH_ANSWER" >>colour || echo "RALPH_QUESTION: Which colour?"`)
			var id a2a.TaskID
			s := serve(r, "RALPH_FAILPOINT="+strconv.Itoa(n))
			if s.converse(t.Context(), &id) {
				return
			}
			s.Wait().Want(-1)
			kills++
			s = serve(r, "")
			testkit.Equal(t, "the conversation has ended", s.converse(t.Context(), &id), true)
			list, err := s.ListTasks(t.Context(), &a2a.ListTasksRequest{})
			testkit.Equal(t, "the tasks", fmt.Sprint(list.TotalSize, list.Tasks[0].Status.State, err), "1TASK_STATE_COMPLETED<nil>")
			var kinds []any
			for _, m := range list.Tasks[0].History {
				kinds = append(kinds, m.Metadata["kind"])
			}
			testkit.Equal(t, "the history", fmt.Sprint(kinds), "[<nil> receipt reply <nil> receipt reply]")
			testkit.Equal(t, "what landed", r.Sh("git rev-list --count main; cat colour"), "2\nblue")
		})
	}
	if t.Logf("figures: %d servers killed at failpoints", kills); kills == 0 {
		t.Error("no failpoint was reached")
	}
}

func TestATaskLearnsWhatTheOperatorDid(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	s := serve(r, "", "--allow-commands")
	id := s.send(message("1", "", "Sign ´run: touch signed´ [approval]"), a2a.TaskStateInputRequired).ID
	r.Ralph("approve", "1.1").Want(0)
	r.Await("the task's end", func() bool {
		task, err := s.GetTask(t.Context(), &a2a.GetTaskRequest{ID: id})
		return err == nil && task.Status.State == a2a.TaskStateCompleted
	})
}
