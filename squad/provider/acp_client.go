package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"
)

// acpClient takes in what an ACP agent sends during one invocation.
type acpClient struct {
	// mu guards all the rest, but for the stream's request, config and stderr.
	mu sync.Mutex
	*stream
	// inTurn is set between the prompt and its answer. Updates at other times,
	// such as the replay of a loaded session, are not this call's output.
	inTurn bool
	// inMessage is set while the chunks of one message arrive, and messageID is its id, if it has one.
	inMessage bool
	messageID acp.MessageId
	// lastChunk is the start of the last chunk of a message, unless a tool call has followed it.
	lastChunk string
	// tools holds the tool calls that have not ended.
	tools map[acp.ToolCallId]*acpTool
	// usedTool is set once the agent has called a tool.
	usedTool bool
	// lastDenied is set while nothing has followed a tool call that we refused.
	lastDenied bool
	// codexFailed is set if Codex's adapter has said that its thread met an error.
	codexFailed bool
	// used is what this invocation has used, before any prices.
	used Usage
	// earlierCost is what the session had cost before this turn.
	earlierCost float64
}

// acpTool is what an agent has said so far about one tool call.
type acpTool struct {
	// kind is empty if the agent gave none.
	kind      acp.ToolKind
	title     string
	locations []acp.ToolCallLocation
}

func newACPClient(req Request, cfg Config) *acpClient {
	return &acpClient{stream: newStream(req, cfg, func() {}), tools: map[acp.ToolCallId]*acpTool{}}
}

// route reads an update itself, and passes requests and replies to the connection.
// The connection would queue updates, and close if a burst of them filled its queue.
func (c *acpClient) route(line []byte, connection io.Writer) {
	var message struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	}
	err := json.Unmarshal(line, &message)
	switch {
	case err != nil:
		c.note(shortLine(string(line), maxReason))
	case message.ID != nil:
		_, _ = fmt.Fprintf(connection, "%s\n", line) // It fails only once the call is over.
	case message.Method == acp.ClientMethodSessionUpdate:
		c.onUpdate(message.Params)
	}
}

// note adds a line to the log.
func (c *acpClient) note(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log(text)
}

// beginTurn is called just before the prompt is sent.
func (c *acpClient) beginTurn(session acp.SessionId, resumed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begun = true
	c.inTurn = true
	c.session = string(session)
	if !resumed {
		c.total = Usage{}
	}
	c.earlierCost = c.total.dollars()
}

func (c *acpClient) onUpdate(params json.RawMessage) {
	var notification acp.SessionNotification
	if err := json.Unmarshal(params, &notification); err != nil {
		return // Agents send kinds of update that are their own.
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A subagent's updates come under a session of its own.
	if !c.inTurn || string(notification.SessionId) != c.session {
		return
	}
	update := notification.Update
	switch {
	case update.AgentMessageChunk != nil:
		c.onMessageChunk(update.AgentMessageChunk)
	case update.ToolCall != nil:
		c.onToolCall(update.ToolCall)
	case update.ToolCallUpdate != nil:
		c.onToolCallUpdate(update.ToolCallUpdate)
	case update.UsageUpdate != nil:
		c.onCost(update.UsageUpdate.Cost)
	case update.SessionInfoUpdate != nil:
		meta, _ := update.SessionInfoUpdate.Meta.Value()
		c.onCodexStatus(meta["codex"])
	}
}

// onMessageChunk adds to the agent's message. Its last message is its output.
func (c *acpClient) onMessageChunk(chunk *acp.SessionUpdateAgentMessageChunk) {
	if chunk.Content.Text == nil || chunk.Content.Text.Text == "" {
		return
	}
	text := chunk.Content.Text.Text
	id := *cmp.Or(chunk.MessageId, &c.messageID)
	if !c.inMessage || id != c.messageID {
		c.output.set("")
		c.endLine()
	}
	c.inMessage = true
	c.messageID = id
	c.lastChunk = shortLine(text, maxReason)
	// Copilot CLI gives its own notices as messages, also when a refused call has stopped it.
	if !strings.HasPrefix(text, "Info: ") {
		c.lastDenied = false
	}
	c.output.add(text)
	c.write(text)
}

func (c *acpClient) onToolCall(call *acp.SessionUpdateToolCall) {
	c.inMessage = false
	c.lastChunk = ""
	c.usedTool = true
	c.lastDenied = false
	tool := &acpTool{kind: call.Kind, title: call.Title, locations: call.Locations}
	if !hasEnded(call.Status) {
		c.tools[call.ToolCallId] = tool
	}
	// The title may hold the call's arguments, so only the kind may serve as the tool's name.
	c.addToolCall(tool.name(), call.Title)
}

func (c *acpClient) onToolCallUpdate(update *acp.SessionToolCallUpdate) {
	tool := c.tools[update.ToolCallId]
	if tool == nil {
		return
	}
	earlierTitle := tool.title
	tool.patch(update.Kind, update.Title, update.Locations)
	// Some agents announce a call before they know its arguments.
	if tool.title != earlierTitle {
		c.log("  " + shortLine(tool.title, maxDetail))
	}
	status, _ := update.Status.Value()
	if hasEnded(status) {
		delete(c.tools, update.ToolCallId)
	}
}

func hasEnded(status acp.ToolCallStatus) bool {
	return status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed
}

func (t *acpTool) name() string { return string(cmp.Or(t.kind, acp.ToolKindOther)) }

// patch takes in the fields that an update has set.
func (t *acpTool) patch(kind acp.Patch[acp.ToolKind], title acp.Patch[string], at acp.Patch[[]acp.ToolCallLocation]) {
	t.kind = *cmp.Or(kind.Ptr(), &t.kind)
	t.title = *cmp.Or(title.Ptr(), &t.title)
	t.locations = *cmp.Or(at.Ptr(), &t.locations)
}

// onCost takes in the session's running cost. One in another unit than dollars is of no use.
func (c *acpClient) onCost(cost *acp.Cost) {
	if cost == nil || !strings.EqualFold(cost.Currency, "USD") {
		return
	}
	// A total that is below the earlier one has started again from zero.
	if cost.Amount < c.earlierCost {
		c.earlierCost = 0
	}
	c.total = Usage{CostUSD: new(cost.Amount)}.clamped()
	c.used.CostUSD = new(cost.Amount - c.earlierCost)
	c.setUsage(c.used)
}

func (c *acpClient) onCodexStatus(meta json.RawMessage) {
	var codex struct {
		Thread struct {
			Type string `json:"type"`
		} `json:"threadStatus"`
	}
	_ = json.Unmarshal(meta, &codex) // Other agents send none.
	switch codex.Thread.Type {
	case "systemError":
		c.codexFailed = true
		c.inMessage = false
	case "active":
		c.codexFailed = false
	}
}

// endTurn takes in the answer to the prompt. A stop reason of end_turn is not enough for
// success: agents also give it after an error, and when a refused tool call has stopped them.
func (c *acpClient) endTurn(reply acp.PromptResponse, agent *acp.Implementation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inTurn = false
	c.endLine()
	if reply.Usage != nil {
		tokens := acpTokens(*reply.Usage)
		tokens.CostUSD = c.used.CostUSD
		c.used = tokens
		c.setUsage(c.used)
	}
	saidSomething := strings.TrimSpace(c.output.String()) != ""
	// Some agents give an error as their last message. Words alone could be the
	// model's, so the turn must lack usage too, or the agent be known to do this.
	mayBeError := reply.Usage == nil || agent != nil && agent.Name == "Copilot"
	switch {
	case mayBeError && acpErrorMessage.MatchString(c.lastChunk):
		c.fail(newFailure(causeOfWords(c.lastChunk), c.lastChunk))
		return
	case c.codexFailed:
		// The adapter gives the error as its last message.
		c.fail(codexError(c.output.String()))
		return
	case reply.StopReason != acp.StopReasonEndTurn:
		c.fail(failure{message: fmt.Sprintf("its turn ended early, for the reason %q", reply.StopReason)})
	case c.lastDenied:
		c.fail(failure{message: "it stopped at a tool call that was not allowed"})
	case !saidSomething && !c.usedTool:
		c.fail(failure{message: "it ended its turn with no message and no tool call"})
	default:
		c.finish()
	}
	c.noteReply()
}

// acpTokens returns a turn's tokens. Agents differ on whether the input includes what was
// cached, and on whether the output includes thoughts. The total tells which.
func acpTokens(reported acp.Usage) Usage {
	count := func(n *int64) int64 { return min(max(*cmp.Or(n, new(int64)), 0), maxTokens) }
	input := count(&reported.InputTokens)
	output := count(&reported.OutputTokens)
	thoughts := count(reported.ThoughtTokens)
	cached := count(reported.CachedReadTokens) + count(reported.CachedWriteTokens)
	switch count(&reported.TotalTokens) - input - output {
	case 0:
	case thoughts:
		output += thoughts
	case cached:
		input += cached
	default:
		input += cached
		output += thoughts
	}
	return Usage{InputTokens: input, CachedTokens: count(reported.CachedReadTokens), OutputTokens: output}
}

// result returns what was seen. The caller holds mu.
func (c *acpClient) result() Result {
	res := Result{Output: c.output.String(), Session: c.req.Resume, Usage: c.usage, Denied: c.denied}
	if c.begun {
		res.Session = Session{ID: c.session, Dir: c.req.Dir, Used: c.total}
	}
	// A call that ends before the model has replied must not make a run's cost unknown.
	endedUnserved := !c.begun || c.failure != nil && c.failure.cause != causeOther && !c.replied
	if endedUnserved && c.usage == (Usage{}) {
		res.Usage.CostUSD = new(0.0)
	}
	return res
}
