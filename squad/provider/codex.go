package provider

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var codex = adapter{
	caps:           Capabilities{Name: "codex", Binary: "codex", Resume: true},
	npm:            "@openai/codex",
	login:          "run `codex login`, or set CODEX_API_KEY",
	credentialVars: []string{"CODEX_API_KEY"},
	loggedIn: func(env environment) bool {
		return fileHas(filepath.Join(codexHome(env), "auth.json"), "access_token", "OPENAI_API_KEY") ||
			fileHas(filepath.Join(codexHome(env), "config.toml"), "model_provider")
	},
	privilegeFlags: append([]string{"--add-dir", "--approve-for-me"}, codexSandboxFlags...),
	stateDirs:      func(env environment) []string { return []string{codexHome(env)} },
	prepare:        prepareCodex,
	parser:         func(s *stream) func([]byte) { return func(line []byte) { readCodex(s, line) } },
}

var codexSandboxFlags = []string{"--sandbox", "-s", "--dangerously-bypass-approvals-and-sandbox", "--yolo"}

func codexHome(env environment) string { return env.dir("CODEX_HOME", ".codex") }

// codexSandbox chooses the mode of Codex's own sandbox. That sandbox is built from mounts,
// which Landlock forbids, so no command would start inside both. It is turned off
// wherever our own containment already enforces the request's level of access.
func codexSandbox(c *call) string {
	contained := c.variable("RALPH_CONTAINED") == "1"
	switch {
	case contained && (c.Access == Edit || !slices.Contains(c.writable(), c.Dir)):
		return "danger-full-access"
	case c.Access == Edit:
		return "workspace-write"
	}
	return "read-only"
}

func prepareCodex(c *call) error {
	c.add("exec", "--json", "--cd="+c.Dir, "--skip-git-repo-check", "-c", "approval_policy=never")
	// A login shell would replace the worker's PATH.
	c.add("-c", "allow_login_shell=false")
	// Otherwise Codex waits forever for an unreachable server.
	c.add("-c", "features.unbounded_connection_retries=false")
	c.option("--sandbox", codexSandbox(c), codexSandboxFlags...)
	if c.Access == Edit {
		// Without the network, tests cannot even listen on loopback.
		c.add("-c", "sandbox_workspace_write.network_access=true")
		// The allowed folders have /tmp, unless that holds a checkout.
		c.add("-c", "sandbox_workspace_write.exclude_slash_tmp=true")
		for _, dir := range c.allowedDirs() {
			c.add("--add-dir=" + dir)
		}
	} else {
		c.add("--ephemeral")
	}
	if len(c.ExtraDirs) == 0 {
		// Turn subagents off, because the events leave out their tokens.
		c.add("-c", "agents.enabled=false")
	}
	c.option("--model", c.model, "-m")
	if c.effort != "" {
		c.add("-c", "model_reasoning_effort="+strconv.Quote(c.effort))
	}
	// Options count only before the subcommand.
	c.add(c.userArgs...)
	if c.session != "" {
		c.add("resume", c.session)
	}
	c.add("-")
	return nil
}

type codexEvent struct {
	Type     string `json:"type"`
	ThreadID string `json:"thread_id"`
	Message  string `json:"message"`
	Error    struct {
		Message string `json:"message"`
	} `json:"error"`
	Item  codexItem  `json:"item"`
	Usage codexUsage `json:"usage"`
}

type codexItem struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Text    string `json:"text"`
	Message string `json:"message"`
	Command string `json:"command"`
	Tool    string `json:"tool"`
	Changes []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

func (i codexItem) detail() string {
	words := []string{i.Command}
	for _, change := range i.Changes {
		words = append(words, change.Path)
	}
	return strings.Join(words, " ")
}

type codexUsage struct {
	Input  int64 `json:"input_tokens"`
	Cached int64 `json:"cached_input_tokens"`
	Output int64 `json:"output_tokens"`
}

func (u codexUsage) usage() Usage {
	return Usage{InputTokens: u.Input, CachedTokens: u.Cached, OutputTokens: u.Output}
}

func readCodex(s *stream, line []byte) {
	e := decode[codexEvent](s, line)
	switch e.Type {
	case "thread.started":
		s.begin(e.ThreadID)
	case "item.started":
		switch e.Item.Type {
		case "command_execution", "file_change", "web_search":
			s.addToolCall(e.Item.Type, e.Item.detail())
		case "mcp_tool_call", "collab_tool_call":
			s.addToolCall(e.Item.Tool, "")
		}
	case "item.completed":
		item := e.Item
		switch {
		case item.Type == "agent_message":
			s.addMessage(item.Text)
		case item.Type == "reasoning":
			s.noteReply()
			s.log(item.Text)
		case item.Type == "error":
			s.log(item.Message)
		case item.Status == "declined", item.Type == "file_change" && item.Status == "failed":
			s.addDenial(item.Type, item.detail())
		}
	case "error":
		s.retrying(codexError(e.Message))
	case "turn.failed":
		s.fail(codexError(e.Error.Message))
	case "turn.completed":
		s.setTotalUsage(e.Usage.usage())
		s.finish()
	}
}

// Codex's error events have no field for the cause, only its own fixed wording.
var (
	codexStatus  = regexp.MustCompile(`(?:unexpected status|last status:) (\d{3})\b`)
	codexLogin   = regexp.MustCompile(`access token could not be refreshed|^Missing environment variable`)
	codexLimited = regexp.MustCompile(`(?i)hit your usage limit|model is at capacity|rate limit (?:reached|exceeded)`)
	codexFunds   = regexp.MustCompile(`Quota exceeded\. Check your plan`)
	codexPlan    = regexp.MustCompile(`To use Codex with your ChatGPT plan`)
	codexModel   = regexp.MustCompile(`model_not_found|[Mm]odel not found|` +
		`model is not supported when using Codex|model \S+ does not exist`)
)

func codexError(message string) failure {
	status := codexStatus.FindStringSubmatch(message)
	why := causeOther
	switch {
	case codexModel.MatchString(message):
		why = causeModel
	case status != nil:
		code, _ := strconv.Atoi(status[1]) // It is three digits.
		why = causeOfStatus(code)
	case codexLogin.MatchString(message):
		why = causeLogin
	case codexFunds.MatchString(message):
		why = causeFunds
	case codexPlan.MatchString(message):
		why = causeAccess
	case codexLimited.MatchString(message):
		why = causeLimit
	}
	return newFailure(why, message)
}
