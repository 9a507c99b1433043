package provider

import "context"

type adapter struct {
	caps     Capabilities
	npm      string
	login    string
	keys     []string
	loggedIn func(environment) bool
}

type agent struct {
	*adapter
	cfg Config
}

func (a *agent) Capabilities() Capabilities { return a.cfg.apply(a.caps) }

func (a *agent) Work(context.Context, Request) (Result, error) {
	return Result{}, &Error{Kind: Unusable, Message: a.caps.Name + " cannot be driven yet"}
}

func record(name, npm string) adapter {
	return adapter{caps: Capabilities{Name: name, Binary: name}, npm: npm, loggedIn: func(environment) bool { return false }}
}

var (
	claude   = record("claude", "@anthropic-ai/claude-code")
	codex    = record("codex", "@openai/codex")
	opencode = record("opencode", "opencode-ai")
	gemini   = record("gemini", "@google/gemini-cli")
	copilot  = record("copilot", "@github/copilot")
)
