package mockmodel

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// requests holds one conversation in each format: a task, a reply with a call,
// and the call's result. The real clients are the test of the replies' shape;
// see e2e/agents.
var requests = map[string]string{
	"/v1/messages": `{"model":"m","stream":true,"tools":[{"name":"sh"}],"messages":[
		{"role":"user","content":[{"type":"text","text":"the TASK"}]},
		{"role":"assistant","content":[{"type":"tool_use"}]},
		{"role":"user","content":[{"type":"tool_result","content":"TASK"}]}]}`,
	"/v1/responses": `{"model":"m","tools":[{"name":"functions","tools":[{"name":"sh"}]}],"input":[
		{"role":"user","content":[{"text":"the TASK"}]},
		{"type":"function_call"}, {"type":"custom_tool_call"}, {"type":"function_call_output"}]}`,
	"/v1/chat/completions": `{"model":"m","stream":true,"tools":[{"function":{"name":"sh"}}],"messages":[
		{"role":"system","content":"TASK"}, {"role":"user","content":"the TASK"},
		{"role":"assistant","content":null}, {"role":"tool","content":"TASK"}]}`,
	"/v1beta/models/m:streamGenerateContent": `{"tools":[{"functionDeclarations":[{"name":"sh"}]}],"contents":[
		{"role":"user","parts":[{"text":"the TASK"}]},
		{"role":"model","parts":[{"functionCall":{}}]}, {"role":"user","parts":[{"functionResponse":{}}]}]}`,
}

func post(t *testing.T, url, body string) (status int, retryAfter, reply string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	if err != nil {
		t.Fatal(err)
	}
	return res.StatusCode, res.Header.Get("Retry-After"), string(data)
}

func TestEveryFormatPlaysTheScript(t *testing.T) {
	for path, body := range requests {
		t.Run(path, func(t *testing.T) {
			s := Start(nil)
			defer s.Close()
			for want, reply := range map[string]Reply{
				"All done.":  {Text: "All done."},
				"make check": {Calls: []Call{{Name: "sh", Args: map[string]string{"command": "make check"}}}},
			} {
				s.Play(func(Conversation) Reply { return reply })
				if status, _, got := post(t, s.URL+path, body); status != http.StatusOK || !strings.Contains(got, want) {
					t.Errorf("reply = %d %s, want %q in it", status, got, want)
				}
			}
			s.Play(func(Conversation) Reply { return Reply{Status: http.StatusTooManyRequests, RetryAfter: time.Hour} })
			if status, wait, _ := post(t, s.URL+path, body); status != http.StatusTooManyRequests || wait != "3600" {
				t.Errorf("refusal = %d, Retry-After %q", status, wait)
			}
			if status, _, _ := post(t, s.URL+path, "{"); status != http.StatusBadRequest {
				t.Errorf("bad JSON gave %d", status)
			}
			if s.Billed() != 2 || len(s.Seen()) != 3 {
				t.Fatalf("%d of %d requests were billed, want 2 of 3", s.Billed(), len(s.Seen()))
			}

			c := s.Seen()[0]
			text, replies := c.Since("TASK")
			if strings.TrimSpace(text) != "the TASK" || replies != 1 || c.Model != "m" || !slices.Equal(c.Tools, []string{"sh"}) {
				t.Errorf("%d replies since %q in %+v", replies, text, c)
			}
			if _, replies := c.Since("absent"); replies != -1 {
				t.Errorf("%d replies since a marker that is absent", replies)
			}
		})
	}
}
