package provider

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
)

// An acpScript is a scripted ACP agent. For each method, it holds the lines to print in
// answer, in which $ID stands for the request's id. After a line that is itself a
// request, the agent waits for the answer. At the line exitNow, it exits with code 9.
type acpScript map[string][]string

const exitNow = "exit now"

func acpResult(result string) string { return `{"jsonrpc":"2.0","id":$ID,"result":` + result + `}` }
func acpError(err string) string     { return `{"jsonrpc":"2.0","id":$ID,"error":` + err + `}` }

func acpUpdate(update string) string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":` + update + `}}`
}

func acpSays(text string) string {
	return acpUpdate(fmt.Sprintf(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`, text))
}

func acpAsks(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":"ask","method":%q,"params":%s}`, method, params)
}

var acpEndTurn = acpResult(`{"stopReason":"end_turn"}`)

var plainACPAgent = acpScript{
	"initialize":  {acpResult(`{"protocolVersion":1}`)},
	"session/new": {acpResult(`{"sessionId":"s1"}`)},
}

// An acpOutcome is what a caller of Work saw, and what the agent did.
type acpOutcome struct {
	outcome
	// methods holds the methods that were called, and heard the lines that the agent read.
	methods []string
	heard   string
}

// playACP calls an ACP provider whose program plays the script, on top of plainACPAgent.
func playACP(t *testing.T, cfg Config, req Request, script acpScript) acpOutcome {
	t.Helper()
	var o acpOutcome
	var commands []Command
	req.Exec = func(_ context.Context, cmd Command) (int, error) {
		commands = append(commands, cmd)
		return o.serve(script, cmd), nil
	}
	o.outcome = replay(t, "mine", acpConfig(cfg), req)
	o.commands = commands
	return o
}

func acpConfig(cfg Config) Config {
	cfg.Protocol = "acp"
	if cfg.Command == nil {
		cfg.Command = []string{"agent"}
	}
	return cfg
}

func (o *acpOutcome) serve(script acpScript, cmd Command) (code int) {
	type message struct {
		ID     json.RawMessage
		Method string
	}
	stdin := bufio.NewScanner(cmd.Stdin)
	for stdin.Scan() {
		o.heard += stdin.Text() + "\n"
		var request message
		_ = json.Unmarshal(stdin.Bytes(), &request)
		o.methods = append(o.methods, request.Method)
		answer := script[request.Method]
		if answer == nil {
			answer = plainACPAgent[request.Method]
		}
		if answer == nil {
			answer = []string{acpError(`{"code":-32601,"message":"Method not found"}`)}
		}
		for _, line := range answer {
			if line == exitNow {
				_, _ = io.WriteString(cmd.Stderr, "out of memory\n")
				return 9
			}
			line = strings.ReplaceAll(line, "$ID", cmp.Or(string(request.ID), "null"))
			_, _ = io.WriteString(cmd.Stdout, line+"\n")
			var sent message
			if json.Unmarshal([]byte(line), &sent) == nil && sent.ID != nil && sent.Method != "" && stdin.Scan() {
				o.heard += stdin.Text() + "\n"
			}
		}
	}
	return 0
}

func (o acpOutcome) wantHeard(t *testing.T, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.heard, phrase) {
			t.Errorf("the agent never heard %s in\n%s", phrase, o.heard)
		}
	}
}
