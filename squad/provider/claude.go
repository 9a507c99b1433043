package provider

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

var claude = adapter{
	caps:  Capabilities{Name: "claude", Binary: "claude", NativeFanout: true, Resume: true, NoTools: true, ReportsCost: true},
	npm:   "@anthropic-ai/claude-code",
	login: "run `claude auth login`, or set ANTHROPIC_API_KEY",
	keys: []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
	},
	loggedIn: func(env environment) bool {
		return fileHas(filepath.Join(claudeHome(env), ".credentials.json"), "accessToken") ||
			fileHas(filepath.Join(env.dir("CLAUDE_CONFIG_DIR", ""), ".claude.json"), "oauthAccount", "primaryApiKey") ||
			fileHas(filepath.Join(claudeHome(env), "settings.json"), "apiKeyHelper", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_")
	},
	widening: []string{
		"--tools", "--allowedTools", "--allowed-tools", "--permission-mode", "--mcp-config",
		"--dangerously-skip-permissions",
	},
	// ~/.claude.json stays read-only. Claude Code works without writing it, and
	// could not take its lock in the home folder to write it safely.
	state:   func(env environment) []string { return []string{claudeHome(env)} },
	prepare: prepareClaude,
	parser:  func(s *stream) func([]byte) { return (&claudeParser{stream: s}).read },
}

func claudeHome(env environment) string { return env.dir("CLAUDE_CONFIG_DIR", ".claude") }

func prepareClaude(c *call) error {
	c.env = []string{
		// Otherwise a result is not the end, and subagents outlive their parent.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		// Otherwise @path in a prompt is replaced with that file.
		"CLAUDE_CODE_DISABLE_FILE_MENTIONS=1",
		// All of a repository's worktrees would share one memory with the user.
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
		c.add("--tools=Read,Glob,Grep", "--permission-mode=dontAsk", "--strict-mcp-config", "--no-session-persistence")
	case NoTools:
		c.add("--tools", "", "--strict-mcp-config", "--no-session-persistence", "--safe-mode")
		c.option("--system-prompt", "Answer in plain text.")
	}
	if c.Access == Edit && c.variable("RALPH_CONTAINED") == "1" {
		// Its own sandbox is built from mounts, which Landlock forbids, so no command would start.
		c.option("--settings", `{"sandbox":{"enabled":false}}`)
	}
	for _, dir := range c.reach() {
		c.add("--add-dir=" + dir)
	}
	c.option("--model", c.model)
	c.option("--effort", c.effort)
	c.option("--resume", c.session)
	c.add(c.extra...)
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
		u = u.plus(Usage{m.Input + m.CacheRead + m.CacheWrite, m.CacheRead, m.Output, m.Cost})
	}
	return u
}

type claudeParser struct {
	*stream
	// settled is the usage that results have reported.
	settled Usage
	// counted holds the latest message of each subagent, and of the agent itself
	// under "": every block of a message repeats that message's usage.
	counted map[string]string
	// seen adds up the messages since, for a program that is ended early.
	seen Usage
	// cause is the kind of error that the model's last reply stood for.
	cause    string
	resetsAt time.Time
}

func (p *claudeParser) read(line []byte) {
	switch e := decode[claudeEvent](p.stream, line); {
	case e.Type == "system" && e.Subtype == "init":
		p.begin(e.SessionID)
	case e.Type == "system" && e.Subtype == "api_retry":
		p.retry(e)
	case e.Type == "rate_limit_event":
		// With extra usage enabled the work goes on, so this alone ends nothing.
		if p.resetsAt = (time.Time{}); e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			p.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case e.Type == "assistant":
		p.assistant(e)
	case e.Type == "result":
		p.result(e)
	}
}

func (p *claudeParser) retry(e claudeEvent) {
	// Its own pauses stay below this, and add up to three minutes.
	const longestBackoff = time.Minute
	err := p.classify(e.ErrorStatus, e.Error, fmt.Sprintf("HTTP %d, %s", e.ErrorStatus, e.Error))
	wait := time.Duration(e.RetryDelay) * time.Millisecond
	// It tells the cost of its work only if it is left to give up by itself.
	if err.Kind == RateLimited && p.replied && wait <= longestBackoff {
		p.log("retrying: " + brief(err.Message, maxReason))
		return
	}
	if err.RetryAt.IsZero() && wait > maxOwnWait {
		err.RetryAt = time.Now().Add(wait)
	}
	p.retrying(err)
}

func (p *claudeParser) assistant(e claudeEvent) {
	if e.Parent == "" {
		p.cause = e.Error
	}
	if e.Error != "" {
		return
	}
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "tool_use":
			p.tool(block.Name, block.Input.String())
		case e.Parent == "":
			p.say(block.Text)
		default:
			p.log(block.Text)
		}
	}
	if p.counted[e.Parent] != e.Message.ID {
		if p.counted == nil {
			p.counted = map[string]string{}
		}
		p.counted[e.Parent] = e.Message.ID
		u := e.Message.Usage
		p.seen = p.seen.plus(Usage{InputTokens: u.Input + u.CacheRead + u.CacheWrite, CachedTokens: u.CacheRead, OutputTokens: u.Output})
		p.used(p.settled.plus(p.seen))
	}
}

func (p *claudeParser) result(e claudeEvent) {
	total := e.Total.sum()
	total.CostUSD = cmp.Or(e.Cost, total.CostUSD)
	switch {
	case e.Recent != nil:
		p.settled = p.settled.plus(e.Recent.sum())
	case total.hasTokens():
		p.settled = total.since(p.req.Resume.Used)
	default:
		p.settled = p.settled.plus(p.seen)
		p.settled.CostUSD = e.Cost
	}
	if total.hasTokens() {
		p.total = total.sane()
	}
	p.seen = Usage{}
	p.used(p.settled)

	for _, d := range e.Denials {
		p.deny(d.Tool, d.Input.String())
	}
	// An API error has the subtype "success" too.
	if e.IsError || strings.HasPrefix(e.Subtype, "error") {
		p.fail(p.classify(e.APIStatus, p.cause, cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype)))
		return
	}
	if e.Result != "" {
		p.output.set(e.Result)
	}
	p.finish()
}

func (p *claudeParser) classify(status int, cause, message string) Error {
	kind := kindOf(status)
	switch cause {
	case "authentication_failed", "billing_error":
		kind = Unusable
	case "rate_limit", "overloaded":
		kind = RateLimited
	}
	e := refusal(kind, message)
	if kind == RateLimited && !p.resetsAt.IsZero() {
		e.RetryAt = p.resetsAt
	}
	return e
}
