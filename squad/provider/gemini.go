package provider

import (
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
)

var gemini = adapter{
	caps:           Capabilities{Name: "gemini", Binary: "gemini", Resume: true, NoTools: true},
	npm:            "@google/gemini-cli",
	login:          "set GEMINI_API_KEY, or sign in with `gemini` if your account's plan includes it",
	credentialVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"},
	loggedIn: func(env environment) bool {
		return fileHas(filepath.Join(geminiHome(env), "oauth_creds.json"), "_token") ||
			fileHas(filepath.Join(geminiHome(env), "google_accounts.json"), `"active": "`) ||
			fileHas(filepath.Join(geminiHome(env), ".env"), "_API_KEY")
	},
	privilegeFlags: []string{"--approval-mode", "--yolo", "-y", "--allowed-tools", "--policy", "--admin-policy"},
	stateDirs:      func(env environment) []string { return []string{geminiHome(env)} },
	prepare:        prepareGemini,
	parser:         func(s *stream) func([]byte) { return (&geminiParser{stream: s}).read },
	afterExit:      afterGeminiExit,
}

func geminiHome(env environment) string {
	return filepath.Join(env.dir("GEMINI_CLI_HOME", ""), ".gemini")
}

// geminiPolicy holds the tool rules for each level of access. What is allowed
// has a low priority, so that the user's own rules come first.
// Plan mode is denied because leaving it approves every tool.
var geminiPolicy = map[Access]string{
	Edit: `rule = [
  { toolName = "run_shell_command", decision = "allow", priority = 2, ` +
		`allowRedirection = true, allowCommandSubstitution = true },
  { toolName = ["web_fetch", "google_web_search", "enter_plan_mode"], decision = "deny", priority = 1 },
]`,
	ReadOnly: `rule = [
  { toolName = ["read_file", "list_directory", "glob", "grep_search"], decision = "allow", priority = 999 },
  { toolName = "*", decision = "deny", priority = 998 },
]`,
	NoTools: `rule = [{ toolName = "*", decision = "deny", priority = 999 }]`,
}

func prepareGemini(c *call) error {
	policy := filepath.Join(c.TempDir, "gemini-policy.toml")
	if err := os.WriteFile(policy, []byte(geminiPolicy[c.Access]), 0o600); err != nil {
		return err
	}
	c.add("--output-format=stream-json", "--skip-trust", "--policy="+policy)
	if c.Access == Edit {
		c.option("--approval-mode", "auto_edit", "--yolo", "-y")
		// Naming any policy turns off the user's own, unless they are named too.
		if own := filepath.Join(geminiHome(c.vars), "policies"); isDir(own) {
			c.add("--policy=" + own)
		}
	}
	// Leave out the caches that allowedDirs adds, because Gemini CLI lists each folder in its prompt.
	for _, dir := range c.ExtraDirs {
		c.add("--include-directories=" + dir)
	}
	c.option("--model", c.model, "-m")
	c.option("--resume", c.session)
	c.add(c.userArgs...)
	if c.vars.get("GITHUB_SHA") != "" || c.vars.get("SURFACE") == "Github" {
		return giveGeminiOurVariables(c)
	}
	return nil
}

// giveGeminiOurVariables is for GitHub Actions, where Gemini CLI gives its commands PATH and
// little else, to keep secrets from them. A bash that is first on PATH adds the request's
// own variables, and no others.
func giveGeminiOurVariables(c *call) error {
	bash, err := exec.LookPath("bash")
	if err != nil {
		return err
	}
	script := "#!/bin/sh\n"
	for _, entry := range c.Env {
		script += "export " + text.Quote(entry) + "\n"
	}
	script += "exec " + text.Quote(bash) + ` "$@"` + "\n"
	dir, err := os.MkdirTemp(c.TempDir, "bin-")
	if err != nil {
		return err
	}
	c.wrapper = []string{"/bin/sh", "-c", `PATH="$0:$PATH" exec "$@"`, dir}
	return os.WriteFile(filepath.Join(dir, "bash"), []byte(script), 0o700)
}

type geminiEvent struct {
	Type       string    `json:"type"`
	SessionID  string    `json:"session_id"`
	Role       string    `json:"role"`
	Content    string    `json:"content"`
	Tool       string    `json:"tool_name"`
	Parameters toolInput `json:"parameters"`
	Status     string    `json:"status"`
	Message    string    `json:"message"`
	Error      struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"error"`
	Stats struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached"`
		Output int64 `json:"output_tokens"`
	} `json:"stats"`
}

type geminiParser struct {
	*stream
	// inMessage is set while the deltas of one message arrive.
	inMessage bool
	// gaveUp is why the CLI gave up, although its result will say "success".
	gaveUp string
}

func (p *geminiParser) read(line []byte) {
	e := decode[geminiEvent](p.stream, line)
	switch e.Type {
	case "init":
		p.begin(e.SessionID)
	case "message":
		if e.Role != "assistant" {
			return
		}
		if !p.inMessage {
			p.output.set("")
		}
		p.inMessage = true
		p.noteReply()
		p.output.add(e.Content)
		p.write(e.Content)
	case "tool_use":
		p.inMessage = false
		p.addToolCall(e.Tool, e.Parameters.String())
	case "tool_result":
		switch e.Error.Type {
		case "tool_not_registered", "policy_violation", "path_not_in_workspace":
			p.addDenial(e.Error.Type, e.Error.Message)
		}
	case "error":
		p.log(e.Message)
		if strings.HasPrefix(e.Message, "Loop detected") || strings.HasPrefix(e.Message, "Maximum session turns") {
			p.gaveUp = e.Message
		}
	case "result":
		// Thinking is billed as output, and shows only in the total.
		output := max(e.Stats.Output, e.Stats.Total-e.Stats.Input)
		p.setUsage(Usage{InputTokens: e.Stats.Input, CachedTokens: e.Stats.Cached, OutputTokens: output})
		switch {
		case strings.HasSuffix(e.Error.Type, "QuotaError"):
			p.fail(newFailure(causeLimit, e.Error.Message))
		case geminiRefusal.MatchString(e.Error.Type):
			p.fail(newFailure(causeAccess, e.Error.Message))
		case e.Error.Type == "ModelNotFoundError":
			p.fail(newFailure(causeModel, e.Error.Message))
		case e.Status != "success" || p.gaveUp != "":
			p.fail(newFailure(causeOther, cmp.Or(e.Error.Message, p.gaveUp)))
		default:
			p.finish()
		}
	}
}

// geminiRefusal matches the errors with which Gemini CLI turns away an account that is
// logged in, and the rest of their line. A long stack may leave only the error's field.
var geminiRefusal = regexp.MustCompile(`(IneligibleTierError|ProjectIdRequiredError|ineligibleTiers).*`)

// afterGeminiExit reads the exit code, which after an API error is the HTTP
// status modulo 256. It is the only place where the status is given.
func afterGeminiExit(_ *call, s *stream, code int) {
	const noCredentials = 41
	if code == noCredentials {
		s.failure = &failure{cause: causeLogin}
	}
	// Before the first reply, nothing on stderr can come from the model or a command.
	if refusal := geminiRefusal.FindString(s.stderr.String()); refusal != "" && code != 0 && !s.replied {
		s.failure = &failure{cause: causeAccess, message: refusal}
	}
	if s.failure == nil || s.failure.cause != causeOther {
		return
	}
	why := cmp.Or(causeOfStatus(code+256), causeOfStatus(code+512))
	// Google answers a wrong key with 400.
	if code+256 == http.StatusBadRequest && strings.Contains(s.failure.message, "API key") {
		why = causeLogin
	}
	s.failure = new(newFailure(why, s.failure.message))
}
