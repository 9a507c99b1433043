package provider

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"
)

var claude = adapter{
	caps: Capabilities{
		Name:         "claude",
		Binary:       "claude",
		NativeFanout: true,
		Resume:       true,
		NoTools:      true,
		ReportsCost:  true,
	},
	npm:   "@anthropic-ai/claude-code",
	login: "run `claude auth login`, or set ANTHROPIC_API_KEY",
	credentialVars: []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
	},
	loggedIn: func(env environment) bool {
		return fileHas(filepath.Join(claudeHome(env), ".credentials.json"), "accessToken") ||
			fileHas(filepath.Join(env.dir("CLAUDE_CONFIG_DIR", ""), ".claude.json"), "oauthAccount", "primaryApiKey") ||
			fileHas(filepath.Join(claudeHome(env), "settings.json"),
				"apiKeyHelper", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_")
	},
	privilegeFlags: []string{
		"--tools", "--allowedTools", "--allowed-tools", "--permission-mode", "--mcp-config",
		"--dangerously-skip-permissions",
	},
	// ~/.claude.json stays read-only. Claude Code works without writing it, and
	// could not take its lock in the home folder to write it safely.
	stateDirs: func(env environment) []string { return []string{claudeHome(env)} },
	prepare:   prepareClaude,
	parser:    func(s *stream) func([]byte) { return newClaudeParser(s).read },
}

func claudeHome(env environment) string { return env.dir("CLAUDE_CONFIG_DIR", ".claude") }

func prepareClaude(c *call) error {
	c.env = []string{
		// Otherwise subagents go on working after the result event.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		// Otherwise @path in a prompt is replaced with that file.
		"CLAUDE_CODE_DISABLE_FILE_MENTIONS=1",
		// Otherwise all of a repository's worktrees would share one memory with the user.
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		"CLAUDE_CODE_TMPDIR=" + c.TempDir,
	}
	c.add("-p", "--output-format", "stream-json", "--verbose")
	switch c.Access {
	case Edit:
		tools := "Bash,Edit,Write,NotebookEdit,Read,Glob,Grep,Skill"
		if len(c.ExtraDirs) > 0 {
			tools += ",Agent"
		}
		c.option("--tools", tools)
		c.option("--permission-mode", "acceptEdits", "--dangerously-skip-permissions")
		c.add("--allowedTools=Bash")
	case ReadOnly:
		c.add("--tools=Read,Glob,Grep", "--permission-mode=dontAsk")
		c.add("--strict-mcp-config", "--no-session-persistence")
	case NoTools:
		c.add("--tools", "", "--strict-mcp-config", "--no-session-persistence", "--safe-mode")
		c.option("--system-prompt", "Answer in plain text.")
	}
	if c.Access == Edit && c.variable("RALPH_CONTAINED") == "1" {
		// Its own sandbox is built from mounts, which Landlock forbids, so no command would start.
		c.option("--settings", `{"sandbox":{"enabled":false}}`)
	}
	for _, dir := range c.allowedDirs() {
		c.add("--add-dir=" + dir)
	}
	c.option("--model", c.model)
	c.option("--effort", c.effort)
	c.option("--resume", c.session)
	c.add(c.userArgs...)
	return nil
}

type claudeEvent struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	SessionID string `json:"session_id"`
	Parent    string `json:"parent_tool_use_id"`
	Message   struct {
		ID      string `json:"id"`
		Content []struct {
			Type  string    `json:"type"`
			Text  string    `json:"text"`
			Name  string    `json:"name"`
			Input toolInput `json:"input"`
		} `json:"content"`
		Usage struct {
			Input      int64 `json:"input_tokens"`
			CacheRead  int64 `json:"cache_read_input_tokens"`
			CacheWrite int64 `json:"cache_creation_input_tokens"`
			Output     int64 `json:"output_tokens"`
		} `json:"usage"`
	} `json:"message"`

	Error       string  `json:"error"`
	ErrorStatus int     `json:"error_status"`
	RetryDelay  float64 `json:"retry_delay_ms"`
	RateLimit   struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`

	IsError   bool         `json:"is_error"`
	APIStatus int          `json:"api_error_status"`
	Result    string       `json:"result"`
	Errors    []string     `json:"errors"`
	Cost      *float64     `json:"total_cost_usd"`
	Total     claudeModels `json:"modelUsage"`
	Recent    claudeModels `json:"model_usage_since_last_result"`
	Denials   []struct {
		Tool  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type claudeModels map[string]struct {
	Input      int64    `json:"inputTokens"`
	CacheRead  int64    `json:"cacheReadInputTokens"`
	CacheWrite int64    `json:"cacheCreationInputTokens"`
	Output     int64    `json:"outputTokens"`
	Cost       *float64 `json:"costUSD"`
}

func (models claudeModels) sum() (u Usage) {
	for _, m := range models {
		u = u.plus(Usage{
			InputTokens:  m.Input + m.CacheRead + m.CacheWrite,
			CachedTokens: m.CacheRead,
			OutputTokens: m.Output,
			CostUSD:      m.Cost,
		})
	}
	return u
}

type claudeParser struct {
	*stream
	// reported is the usage that result events have reported.
	reported Usage
	// unreported is the usage of the messages since the last result. It is all that is
	// known if the program is stopped early.
	unreported Usage
	// counted holds the id of the last message that was added to unreported, for each subagent
	// and under "" for the agent itself. Each block of a message repeats its usage.
	counted map[string]string
	// errorCode is that of the agent's last message, if it had one.
	errorCode string
	// resetsAt is when the current rate limit ends, or zero.
	resetsAt time.Time
}

func newClaudeParser(s *stream) *claudeParser {
	return &claudeParser{stream: s, counted: map[string]string{}}
}

func (p *claudeParser) read(line []byte) {
	e := decode[claudeEvent](p.stream, line)
	switch {
	case e.Type == "system" && e.Subtype == "init":
		p.begin(e.SessionID)
	case e.Type == "system" && e.Subtype == "api_retry":
		p.onRetry(e)
	case e.Type == "rate_limit_event":
		// With extra usage enabled the work goes on, so this alone ends nothing.
		p.resetsAt = time.Time{}
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			p.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case e.Type == "assistant":
		p.onAssistant(e)
	case e.Type == "result":
		p.onResult(e)
	}
}

func (p *claudeParser) onRetry(e claudeEvent) {
	// Claude Code's own pauses between retries stay below this, and add up to three minutes.
	const longestBackoff = time.Minute
	err := p.classify(e.ErrorStatus, e.Error, fmt.Sprintf("HTTP %d, %s", e.ErrorStatus, e.Error))
	wait := time.Duration(e.RetryDelay) * time.Millisecond
	// Once it has done work, let it give up by itself: only then does it report the cost.
	if err.cause == causeLimit && p.replied && wait <= longestBackoff {
		p.log("retrying: " + shortLine(err.message, maxReason))
		return
	}
	if err.cause == causeLimit && err.retryAt.IsZero() && wait > maxOwnWait {
		err.retryAt = time.Now().Add(wait)
	}
	p.retrying(err)
}

func (p *claudeParser) onAssistant(e claudeEvent) {
	if e.Parent == "" {
		p.errorCode = e.Error
	}
	if e.Error != "" {
		return
	}
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "tool_use":
			p.addToolCall(block.Name, block.Input.String())
		case e.Parent == "":
			p.addMessage(block.Text)
		default:
			p.log(block.Text)
		}
	}
	if p.counted[e.Parent] != e.Message.ID {
		p.counted[e.Parent] = e.Message.ID
		u := e.Message.Usage
		p.unreported = p.unreported.plus(Usage{
			InputTokens:  u.Input + u.CacheRead + u.CacheWrite,
			CachedTokens: u.CacheRead,
			OutputTokens: u.Output,
		})
		p.setUsage(p.reported.plus(p.unreported))
	}
}

func (p *claudeParser) onResult(e claudeEvent) {
	p.recordUsage(e)
	for _, d := range e.Denials {
		p.addDenial(d.Tool, d.Input.String())
	}
	// An API error has the subtype "success" too.
	if e.IsError || strings.HasPrefix(e.Subtype, "error") {
		p.fail(p.classify(e.APIStatus, p.errorCode, cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype)))
		return
	}
	if e.Result != "" {
		p.output.set(e.Result)
	}
	p.finish()
}

// recordUsage takes the usage from a result event, by the best source that the event has.
func (p *claudeParser) recordUsage(e claudeEvent) {
	total := e.Total.sum()
	total.CostUSD = cmp.Or(e.Cost, total.CostUSD)
	switch {
	case e.Recent != nil:
		p.reported = p.reported.plus(e.Recent.sum())
	case total.hasTokens():
		p.reported = total.since(p.req.Resume.Used)
	default:
		p.reported = p.reported.plus(p.unreported)
		p.reported.CostUSD = e.Cost
	}
	if total.hasTokens() {
		p.total = total.clamped()
	}
	p.unreported = Usage{}
	p.setUsage(p.reported)
}

// claudeCauses holds the error codes of Claude Code that are no fault of the call.
var claudeCauses = map[string]cause{
	"rate_limit":             causeLimit,
	"overloaded":             causeLimit,
	"authentication_failed":  causeLogin,
	"billing_error":          causeFunds,
	"oauth_org_not_allowed":  causeAccess,
	"account_on_hold":        causeAccess,
	"verification_required":  causeAccess,
	"model_not_found":        causeModel,
	"cloud_credential_error": causeCloud,
}

func (p *claudeParser) classify(status int, code, message string) failure {
	why := cmp.Or(claudeCauses[code], causeOfStatus(status))
	// Claude Code gives this code to every 403, also to one that a new login would not mend.
	if why == causeLogin && status == http.StatusForbidden && !strings.Contains(message, "revoked") {
		why = causeAccess
	}
	// A subscription whose extra usage is spent works again when its own limit resets.
	if why == causeLimit && !p.resetsAt.IsZero() {
		return failure{cause: causeLimit, message: message, retryAt: p.resetsAt}
	}
	return newFailure(why, message)
}
