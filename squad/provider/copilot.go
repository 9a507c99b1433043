package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/uuid"
)

var copilot = adapter{
	caps:           Capabilities{Name: "copilot", Binary: "copilot", Resume: true, NoTools: true},
	npm:            "@github/copilot",
	login:          "run `copilot login`, or set COPILOT_GITHUB_TOKEN",
	credentialVars: []string{"COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL"},
	loggedIn: func(env environment) bool {
		return fileHas(filepath.Join(env.dir("COPILOT_HOME", ".copilot"), "config.json"), `"login"`) ||
			fileHas(filepath.Join(env.dir("XDG_CONFIG_HOME", ".config"), "gh", "hosts.yml"), "user:")
	},
	privilegeFlags: []string{"--allow-tool", "--allow-all-tools", "--allow-all", "--yolo", "--available-tools"},
	stateDirs: func(env environment) []string {
		// It unpacks itself into the cache.
		cache := env.dir("XDG_CACHE_HOME", ".cache")
		if runtime.GOOS == "darwin" {
			cache = env.home("Library/Caches")
		}
		return []string{env.dir("COPILOT_HOME", ".copilot"), filepath.Join(cache, "copilot")}
	},
	prepare:   prepareCopilot,
	parser:    func(s *stream) func([]byte) { return newCopilotParser(s).read },
	afterExit: afterCopilotExit,
}

func copilotUsageFile(c *call) string {
	return filepath.Join(c.TempDir, "copilot-usage.json")
}

func prepareCopilot(c *call) error {
	if err := os.RemoveAll(copilotUsageFile(c)); err != nil {
		return err
	}
	c.add("--output-format=json", "--no-ask-user", "-C", c.Dir, "--usage-output-file="+copilotUsageFile(c))
	switch c.Access {
	case Edit:
		c.add("--allow-tool=write", "--allow-tool=shell")
	case ReadOnly:
		c.add("--available-tools=view,grep,rg,glob", "--disable-builtin-mcps")
	case NoTools:
		c.add("--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions")
	}
	for _, dir := range c.allowedDirs() {
		c.add("--add-dir=" + dir)
	}
	c.option("--model", c.model)
	c.option("--reasoning-effort", c.effort)
	c.option("--resume", c.session)
	if c.session == "" {
		// Copilot names its session only in its last event, which a killed program never sends.
		c.newSession = uuid.NewString()
		c.add("--session-id=" + c.newSession)
	}
	c.add(c.userArgs...)
	return nil
}

type copilotEvent struct {
	Type      string `json:"type"`
	AgentID   string `json:"agentId"`
	SessionID string `json:"sessionId"`
	ExitCode  int    `json:"exitCode"`
	Data      struct {
		Content   string    `json:"content"`
		CallID    string    `json:"toolCallId"`
		Tool      string    `json:"toolName"`
		Arguments toolInput `json:"arguments"`
		Error     struct {
			Code    string `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
		Status       int    `json:"statusCode"`
		ErrorType    string `json:"errorType"`
		Message      string `json:"message"`
		ErrorMessage string `json:"errorMessage"`
	} `json:"data"`
}

type copilotParser struct {
	*stream
	// running describes the tool calls that have not ended, by their ids.
	running map[string]string
}

func newCopilotParser(s *stream) *copilotParser {
	return &copilotParser{stream: s, running: map[string]string{}}
}

func (p *copilotParser) read(line []byte) {
	e := decode[copilotEvent](p.stream, line)
	data := e.Data
	switch e.Type {
	case "user.message":
		p.begin("")
	case "assistant.message":
		if e.AgentID != "" {
			p.log(data.Content)
			return
		}
		p.addMessage(data.Content)
		if !p.stopped {
			p.failure = nil // It has recovered.
		}
	case "tool.execution_start":
		p.addToolCall(data.Tool, data.Arguments.String())
		p.running[data.CallID] = shortLine(withReason(data.Tool, data.Arguments.String()), maxDetail)
	case "tool.execution_complete":
		if data.Error.Code == "denied" {
			p.addDenial(cmp.Or(p.running[data.CallID], data.Error.Message), "")
		}
		delete(p.running, data.CallID)
	case "model.call_failure":
		message := fmt.Sprintf("HTTP %d, %s", data.Status, data.ErrorMessage)
		p.retrying(newFailure(causeOfStatus(data.Status), message))
	case "session.error":
		p.fail(newFailure(copilotCause(data.ErrorType, data.Status), data.Message))
	case "result":
		if p.begun {
			p.begin(e.SessionID)
		}
		if e.ExitCode == 0 && p.failure == nil {
			p.finish()
		}
	}
}

func copilotCause(errorType string, status int) cause {
	// The status is the more exact: a spent quota has 402, and a passing one 429.
	byType := map[string]cause{
		"authentication": causeLogin,
		"authorization":  causeAccess,
		"rate_limit":     causeLimit,
		"quota":          causeLimit,
	}
	return cmp.Or(causeOfStatus(status), byType[errorType])
}

func afterCopilotExit(c *call, s *stream, code int) {
	// With no credentials at all it exits before its first event.
	if code != 0 && !s.begun && strings.Contains(s.stderr.String(), "No authentication information found") {
		s.failure = &failure{cause: causeLogin, message: "no credentials were found"}
	}
	var report struct {
		Models map[string]struct {
			Usage struct {
				Input  int64 `json:"inputTokens"`
				Cached int64 `json:"cacheReadTokens"`
				Output int64 `json:"outputTokens"`
			} `json:"usage"`
		} `json:"modelMetrics"`
	}
	if err := json.Unmarshal(readFileEnd(copilotUsageFile(c)), &report); err != nil {
		return // It was killed before it wrote the file.
	}
	var total Usage
	for _, m := range report.Models {
		total = total.plus(Usage{
			InputTokens:  m.Usage.Input,
			CachedTokens: m.Usage.Cached,
			OutputTokens: m.Usage.Output,
		})
	}
	s.setTotalUsage(total)
}
