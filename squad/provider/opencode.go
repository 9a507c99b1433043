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
	keys: []string{
		"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY",
		"GOOGLE_GENERATIVE_AI_API_KEY",
	},
	loggedIn: func(env environment) bool {
		config := filepath.Join(env.dir("XDG_CONFIG_HOME", ".config"), "opencode", "opencode.json")
		return fileHas(filepath.Join(env.dir("XDG_DATA_HOME", ".local/share"), "opencode", "auth.json"), `"type"`) ||
			fileHas(config, "apiKey", "baseURL") || fileHas(config+"c", "apiKey", "baseURL")
	},
	widening: []string{"--auto", "--agent"},
	state: func(env environment) []string {
		return []string{
			filepath.Join(env.dir("XDG_DATA_HOME", ".local/share"), "opencode"),
			filepath.Join(env.dir("XDG_STATE_HOME", ".local/state"), "opencode"),
			filepath.Join(env.dir("XDG_CACHE_HOME", ".cache"), "opencode"),
			filepath.Join(env.dir("XDG_CONFIG_HOME", ".config"), "opencode"),
		}
	},
	// All of a user's opencodes share one SQLite file, and do not wait for it.
	clash:   regexp.MustCompile(`database is locked|SQLITE_BUSY|Failed (query|to run the query)`),
	prepare: prepareOpencode,
	parser:  func(s *stream) func([]byte) { return (&opencodeParser{stream: s}).read },
}

// opencodeRules maps patterns to "allow" or "deny". The last match wins, and
// JSON puts the keys in order, so "*" comes first as it should.
type opencodeRules map[string]string

func prepareOpencode(c *call) error {
	allow, deny := opencodeRules{"*": "allow"}, opencodeRules{"*": "deny"}
	outside := opencodeRules{"*": "deny"}
	for _, dir := range c.reach() {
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
			// Its subagents' cost is missing from the stream.
			permissions["task"] = deny
		}
	case ReadOnly:
		permissions = map[string]opencodeRules{
			"*": deny, "bash": deny, "edit": deny, "task": deny,
			"external_directory": outside, "read": read, "glob": allow, "grep": allow,
		}
	case NoTools:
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
	c.add(c.extra...)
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
	switch part := e.Part; e.Type {
	case "step_start":
		p.finished = false
	case "text":
		p.say(part.Text)
	case "tool_use":
		p.tool(part.Tool, part.State.Input.String())
		if why := part.State.Error; strings.HasPrefix(why, "The user rejected") || strings.HasPrefix(why, "The user has specified a rule") {
			p.deny(part.Tool, part.State.Input.String())
		}
	case "step_finish":
		t := part.Tokens
		p.sum = p.sum.plus(Usage{t.Input + t.Cache.Read + t.Cache.Write, t.Cache.Read, t.Output + t.Reasoning, &part.Cost})
		p.used(p.sum)
		if part.Reason == "stop" {
			p.finish()
		}
	case "error":
		data := e.Error.Data
		kind := kindOf(data.Status)
		if e.Error.Name == "ProviderAuthError" {
			kind = Unusable
		}
		err := refusal(kind, cmp.Or(data.Message, e.Error.Name))
		if at := retryAfter(data.Headers.RetryAfter, time.Now()); kind == RateLimited && !at.IsZero() {
			err.RetryAt = at
		}
		p.fail(err)
	}
}
