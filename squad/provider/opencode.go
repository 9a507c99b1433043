package provider

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var opencode = adapter{
	caps:  Capabilities{Name: "opencode", Binary: "opencode", Resume: true, NoTools: true, ReportsCost: true},
	npm:   "opencode-ai",
	login: "run `opencode auth login`, or set the API key of your model's provider",
	credentialVars: []string{
		"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY",
		"GOOGLE_GENERATIVE_AI_API_KEY",
	},
	loggedIn: func(env environment) bool {
		config := filepath.Join(env.dir("XDG_CONFIG_HOME", ".config"), "opencode", "opencode.json")
		return fileHas(filepath.Join(env.dir("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json"), `"type"`) ||
			fileHas(config, "apiKey", "baseURL") || fileHas(config+"c", "apiKey", "baseURL")
	},
	privilegeFlags: []string{"--auto", "--agent"},
	stateDirs: func(env environment) []string {
		return []string{
			filepath.Join(env.dir("XDG_DATA_HOME", ".local/share"), "opencode"),
			filepath.Join(env.dir("XDG_STATE_HOME", ".local/state"), "opencode"),
			filepath.Join(env.dir("XDG_CACHE_HOME", ".cache"), "opencode"),
			filepath.Join(env.dir("XDG_CONFIG_HOME", ".config"), "opencode"),
		}
	},
	// All of a user's opencode processes share one SQLite file, and fail if it is locked.
	startConflict: regexp.MustCompile(`database is locked|SQLITE_BUSY|Failed (query|to run the query)`),
	prepare:       prepareOpencode,
	parser:        func(s *stream) func([]byte) { return (&opencodeParser{stream: s}).read },
}

// opencodeRules maps patterns to "allow" or "deny". The last match wins, and
// JSON puts the keys in order, so "*" comes first as it should.
type opencodeRules map[string]string

func prepareOpencode(c *call) error {
	allow := opencodeRules{"*": "allow"}
	deny := opencodeRules{"*": "deny"}
	outside := opencodeRules{"*": "deny"}
	for _, dir := range c.allowedDirs() {
		outside[filepath.Join(dir, "*")] = "allow"
	}
	// What opencode would ask about must be denied, since a question that nobody
	// answers ends the run.
	read := opencodeRules{"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"}
	permissions := map[string]opencodeRules{"*": deny}
	switch c.Access {
	case Edit:
		permissions = map[string]opencodeRules{"external_directory": outside, "read": read}
		for _, name := range []string{"doom_loop", "webfetch", "websearch"} {
			permissions[name] = deny
		}
		if len(c.ExtraDirs) == 0 {
			// Turn subagents off, because the events leave out their cost.
			permissions["task"] = deny
		}
	case ReadOnly:
		permissions = map[string]opencodeRules{
			"*":                  deny,
			"bash":               deny,
			"edit":               deny,
			"task":               deny,
			"external_directory": outside,
			"read":               read,
			"glob":               allow,
			"grep":               allow,
		}
	case NoTools:
		// Everything stays denied.
	}
	rules, err := json.Marshal(permissions)
	if err != nil {
		return err
	}
	// opencode trusts PWD over the folder that it is started in.
	c.env = []string{"OPENCODE_PERMISSION=" + string(rules), "PWD=" + c.Dir}
	c.add("run", "--format=json", "--dir="+c.Dir)
	// With no title it spends a model call on making one.
	c.option("--title", strings.TrimSpace("ralph "+c.variable("RALPH_STEP")))
	c.option("--model", c.model, "-m")
	c.option("--variant", c.effort)
	c.option("--session", c.session)
	c.add(c.userArgs...)
	return nil
}

type opencodeEvent struct {
	Type      string `json:"type"`
	SessionID string `json:"sessionID"`
	Part      struct {
		Text   string `json:"text"`
		Tool   string `json:"tool"`
		Reason string `json:"reason"`
		State  struct {
			Input toolInput `json:"input"`
			Error string    `json:"error"`
		} `json:"state"`
		Cost   float64 `json:"cost"`
		Tokens struct {
			Input     int64 `json:"input"`
			Output    int64 `json:"output"`
			Reasoning int64 `json:"reasoning"`
			Cache     struct {
				Read  int64 `json:"read"`
				Write int64 `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"part"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
			Body    string `json:"responseBody"`
			Headers struct {
				RetryAfter string `json:"retry-after"`
			} `json:"responseHeaders"`
		} `json:"data"`
	} `json:"error"`
}

type opencodeParser struct {
	*stream
	sum Usage
}

func (p *opencodeParser) read(line []byte) {
	e := decode[opencodeEvent](p.stream, line)
	if e.SessionID != "" && !p.begun {
		p.begin(e.SessionID)
	}
	part := e.Part
	switch e.Type {
	case "step_start":
		p.finished = false
	case "text":
		p.addMessage(part.Text)
	case "tool_use":
		p.addToolCall(part.Tool, part.State.Input.String())
		why := part.State.Error
		if strings.HasPrefix(why, "The user rejected") || strings.HasPrefix(why, "The user has specified a rule") {
			p.addDenial(part.Tool, part.State.Input.String())
		}
	case "step_finish":
		tokens := part.Tokens
		step := Usage{
			InputTokens:  tokens.Input + tokens.Cache.Read + tokens.Cache.Write,
			CachedTokens: tokens.Cache.Read,
			OutputTokens: tokens.Output + tokens.Reasoning,
			CostUSD:      &part.Cost,
		}
		p.sum = p.sum.plus(p.cfg.price(step.clamped().withoutZeroCost()))
		p.setUsage(p.sum)
		if part.Reason == "stop" {
			p.finish()
		}
	case "error":
		data := e.Error.Data
		why := causeOfStatus(data.Status)
		switch {
		case e.Error.Name == "ProviderAuthError":
			why = causeLogin
		case e.Error.Name == "ProviderModelNotFoundError",
			strings.HasPrefix(data.Message, "Model not found"),
			strings.Contains(data.Body, `"model_not_found"`):
			why = causeModel
		case strings.Contains(data.Body, `"insufficient_quota"`):
			why = causeFunds
		}
		f := newFailure(why, cmp.Or(data.Message, e.Error.Name))
		at := retryAfter(data.Headers.RetryAfter, time.Now())
		if f.cause == causeLimit && !at.IsZero() {
			f.retryAt = at
		}
		p.fail(f)
	}
}
