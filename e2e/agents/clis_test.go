//go:build agents

package agents

import (
	"strconv"

	"github.com/ralph-squad/ralph/internal/dev/mockmodel"
)

type (
	call  = mockmodel.Call
	reply = mockmodel.Reply
	table = map[string]string
)

// A cli says how to point one agent at the scripted model, and what the model
// must call its tools.
type cli struct {
	name string
	// login is part of the advice for a user who is not logged in.
	login string
	// key names a variable without which the agent gives up before any request.
	key string
	// setup returns the agent's variables, and the files of its home folder.
	setup func(url string) (env, files table)
	shell func(command string) call
	write func(path, line string) call
	read  func(path string) call
}

var clis = []cli{
	{
		name: "claude", login: "claude auth login", key: "ANTHROPIC_API_KEY",
		setup: func(url string) (env, files table) {
			return table{
				"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
			}, nil
		},
		shell: described("Bash"),
		write: writer("Write", "file_path", "content"),
		read:  reader("Read", "file_path"),
	},
	{
		name: "codex", login: "codex login", key: "MOCK_KEY",
		setup: func(url string) (env, files table) {
			return table{"MOCK_KEY": "dummy"}, table{".codex/config.toml": `
model_provider = "mock"
analytics.enabled = false
features.plugins = false
model_providers.mock = { name = "mock", base_url = "` + url + `/v1", env_key = "MOCK_KEY", wire_api = "responses" }
`}
		},
		shell: codexShell,
		write: func(path, line string) call {
			return codexCall("apply_patch(" + strconv.Quote("*** Begin Patch\n*** Add File: "+path+"\n+"+line+"\n*** End Patch\n") + ")")
		},
		read: func(path string) call { return codexShell("cat '" + path + "'") },
	},
	{
		name: "opencode", login: "opencode auth login",
		setup: func(url string) (env, files table) {
			return table{"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "npm_config_offline": "true"},
				table{".config/opencode/opencode.json": `{
"model": "mock/m", "enabled_providers": ["mock"],
"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "` + url + `/v1", "apiKey": "dummy"},
  "models": {"m": {"cost": {"input": 3, "output": 15}}}}}}`}
		},
		shell: described("bash"),
		write: writer("write", "filePath", "content"),
		read:  reader("read", "filePath"),
	},
	{
		name: "gemini", login: "GEMINI_API_KEY", key: "GEMINI_API_KEY",
		setup: func(url string) (env, files table) {
			// Left to itself it asks a routing model first, and retries a 429 for minutes.
			return table{"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_MODEL": "gemini-3.1-pro-preview"},
				table{".gemini/settings.json": `{
"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
"general": {"maxAttempts": 1, "enableAutoUpdate": false}}`}
		},
		shell: described("run_shell_command"),
		write: writer("write_file", "file_path", "content"),
		read:  reader("read_file", "file_path"),
	},
	{
		name: "copilot", login: "copilot login",
		setup: func(url string) (env, files table) {
			return table{
				"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "mock",
				"COPILOT_PROVIDER_BASE_URL": url + "/v1", "COPILOT_PROVIDER_API_KEY": "dummy",
			}, nil
		},
		shell: described("bash"),
		write: writer("create", "path", "file_text"),
		read:  reader("view", "path"),
	},
}

func described(tool string) func(string) call {
	return func(command string) call {
		return call{Name: tool, Args: table{"command": command, "description": "run a command"}}
	}
}

func writer(tool, pathKey, textKey string) func(path, line string) call {
	return func(path, line string) call {
		return call{Name: tool, Args: table{pathKey: path, textKey: line + "\n"}}
	}
}

func reader(tool, pathKey string) func(string) call {
	return func(path string) call { return call{Name: tool, Args: table{pathKey: path}} }
}

// Codex's default model reaches every tool through JavaScript.
func codexCall(js string) call {
	return call{Name: "exec", Namespace: "functions", Source: "text(await tools." + js + ")"}
}

func codexShell(command string) call {
	return codexCall("exec_command({cmd: " + strconv.Quote(command) + ", yield_time_ms: 30000})")
}
