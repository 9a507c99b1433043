package config

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/provider"
)

const everyKey = `provider = ["mine", "claude"]
review = "codex"
on_question = "decide"
fanout = "workers"
fanout_size = 5
gate = ["go build ./...", "echo café"]
regenerate = [{paths = ["go.sum"], manifests = ["go.mod"], run = "go mod tidy"}]
allow_known_failures = true
junit = ["out/*.xml"]
protect = [".ci/**"]
tests = ["qa/**"]
on_doubt = "warn"
refuse_nested = false
try_drafts = true
strict = true
copy = ".env"
setup = ["npm ci"]
setup_inputs = ["package-lock.json"]
cache = ["node_modules"]
clean_room = "cold"
contain = false
writable = ["~/.cache/bazel"]
jobs = 7
check_jobs = 199
check_retries = 0
merge_gate = "make slow"
outage_wait = "2m"
attempts = 2
timeout = "1h 30m"
check_timeout = "90s"
stall_timeout = 0
rate_limit_wait = "2h"
progress.interval = "0s"
fleet = {remote = "scratch", remote_clean_room = true, lease = "2m", wait = "1h"}
budget = 12
hold = true
notify = "cat"
into = "next"
no_land = true
squash = true
services = ["redis-server"]
commit_template = """
{{.Title}}

{{range .Files}}{{.}}{{end}}"""

[providers.mine]
command = ["./my-agent", "--quiet"]
model = "big"
effort = "high"
args = ["-v"]
env = {A = "1"}
native_fanout = false
prices = {input = 3, cached = 0.3, output = 15}
`

var everyValue = squad.Config{
	Provider: []string{"mine", "claude"}, Review: "codex", OnQuestion: squad.Decide, Fanout: squad.FanoutWorkers, FanoutSize: 5,
	Gate: []string{"go build ./...", "echo café"}, Protect: []string{".ci/**"}, Strict: true,
	MergeGate: []string{"make slow"}, CheckRetries: new(0), OutageWait: new(2 * time.Minute),
	JUnit:              []string{"out/*.xml"},
	AllowKnownFailures: true,
	Regenerate:         []squad.Regenerate{{Paths: []string{"go.sum"}, Manifests: []string{"go.mod"}, Run: "go mod tidy"}},

	Copy: []string{".env"}, Setup: []string{"npm ci"}, SetupInputs: []string{"package-lock.json"},
	Cache: []string{"node_modules"}, CleanRoom: squad.CleanRoomCold, Writable: []string{"~/.cache/bazel"}, Jobs: 7, CheckJobs: 199, Attempts: 2,
	Timeout: 90 * time.Minute, CheckTimeout: 90 * time.Second, RateLimitWait: 2 * time.Hour, Budget: 12,
	Tests: []string{"qa/**"}, OnDoubt: squad.OnDoubtWarn, RefuseNested: false, TryDrafts: true,

	Hold: true, Notify: "cat", Squash: true, Services: []string{"redis-server"},
	Into: "next", NoLand: true, CommitTemplate: "{{.Title}}\n\n{{range .Files}}{{.}}{{end}}",
	Fleet: squad.Fleet{Remote: "scratch", RemoteCleanRoom: true, Lease: 2 * time.Minute, Wait: time.Hour},
	Providers: map[string]provider.Config{"mine": {
		Command: []string{"./my-agent", "--quiet"}, Model: "big", Effort: "high", Args: []string{"-v"},
		Env: map[string]string{"A": "1"}, NativeFanout: new(false), Prices: &provider.Prices{Input: 3, Cached: new(0.3), Output: 15},
	}},
}

func parse(src string) (squad.Config, error) {
	cfg := squad.DefaultConfig()
	err := Parse("squad.toml", []byte(src), &cfg)
	return cfg, err
}

func TestEveryKeyAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	crlf := strings.ReplaceAll(everyKey, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	for name, src := range map[string]string{
		"plain": everyKey, "CRLF": crlf, "BOM": "\ufeff" + everyKey, "UTF-16": wide,
		"Windows-1252":    strings.ReplaceAll(everyKey, "é", "\xe9"),
		"tabs":            strings.ReplaceAll(everyKey, " = ", "\t=\t"),
		"no-break spaces": strings.ReplaceAll(everyKey, " ", "\u00a0"),
	} {
		if got, err := parse(src); err != nil || !reflect.DeepEqual(got, everyValue) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", name, err, got, everyValue)
		}
	}
}

func TestEverySettingHasAKey(t *testing.T) {
	t.Parallel()
	setByCommands := []string{"AllowRedBase", "PullRequest", "Origin", "FromTarget"}
	set, unset := reflect.ValueOf(everyValue), reflect.ValueOf(squad.DefaultConfig())
	for i := range set.NumField() {
		if name := set.Type().Field(i).Name; !slices.Contains(setByCommands, name) && reflect.DeepEqual(set.Field(i).Interface(), unset.Field(i).Interface()) {
			t.Errorf("no key sets %s", name)
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	t.Parallel()
	doc, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for key := range topKeys(&squad.Config{}) {
		if !strings.Contains(string(doc), "| `"+key+"`") && !strings.Contains(string(doc), "| `"+key+".") {
			t.Errorf("%s has no row", key)
		}
	}
}

func TestErrors(t *testing.T) {
	t.Parallel()
	for src, want := range map[string]string{
		"jobs = 2\ngates = []":                        `:2: "gates" is an unknown key; did you mean "gate"?`,
		"check-timeout = '1m'":                        `:1: "check-timeout" is an unknown key; did you mean "check_timeout"?`,
		"progress_interval = '1m'":                    `did you mean "progress.interval"?`,
		"[progress]\n\nintervall = '1m'":              `:3: "progress.intervall" is an unknown key; did you mean "interval"?`,
		"[providers.codex]\nprices = {inptu = 1}":     `:2: "providers.codex.prices.inptu" is an unknown key; did you mean "input"?`,
		"[providers.codex]\ngate = []":                "move it above the first [table]",
		"[provider.mine]\ncommand = ['x']":            `:1: "provider" names agents and is not a table; did you mean [providers.NAME]?`,
		"model = 'x'":                                 "put it under [providers.NAME]",
		"zebra = 1":                                   "the keys here are allow_known_failures, attempts",
		"allow_red_base = true":                       "pass --allow-red-base",
		"[providers.cluade]\nmodel = 'x'":             `:1: "providers.cluade" has no command and is not built in; did you mean "claude"?`,
		"[providers.a]\ncommand = []":                 `:2: "providers.a.command" names no program`,
		"[providers.a]\ncommand = 'x'\nargs = ['-v']": "has args that its command would drop",
		"[providers.codex]\nenv = {A = 1}":            "must be text",
		"jobs = 0":                                    "from 1 to 256",
		"jobs = '4'":                                  "without quotes",
		"strict = 'yes'":                              "true or false",
		"fanout = 'all'":                              `one of "auto", "native", "workers"`,
		"timeout = 30":                                "with a unit",
		"timeout = '0s'":                              "more than zero",
		"stall_timeout = '-1s'":                       "not negative",
		"budget = nan":                                "number of dollars",
		"gate = [' ']":                                "it is empty",
		"gate = [['go', 'test']]":                     "list of texts",
		"protect = ['../x']":                          "from the repository's root",
		"commit_template = '{{.Titel}}'":              "Titel",
		"jobs = 2\ntimeout = 30m":                     ":2: not valid TOML",
		"jobs = 2\njobs = 3":                          ":2: not valid TOML",
		"into = “main”":                               "curly quotes",
		`gate = ["grep \d"]`:                          "single quotes",
		"```toml\njobs = 2\n```":                      "remove the code fence",
		"\x00\x00\x01":                                "not a text file",
		strings.Repeat("#", maxSize+1):                "larger than 256 KB",
		"gate = " + strings.Repeat("[", maxSize-len("gate = ")): "not valid TOML",
	} {
		cfg, err := parse(src)
		if err == nil || !strings.HasPrefix(err.Error(), "squad.toml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q:\n got %v\nwant %s", src, err, want)
		}
		if !reflect.DeepEqual(cfg, squad.DefaultConfig()) {
			t.Errorf("%.60q changed the settings although it was refused", src)
		}
	}
}

func TestLayers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, src string) string {
		name = filepath.Join(dir, name)
		if err := os.WriteFile(name, []byte(src), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	user := write("user", "jobs = 2\nattempts = 5\nstrict = true\ngate = ['a']\nsetup = ['b']\n[providers.mine]\nmodel = 'big'\nenv = {A = '1', B = '1'}")
	repo := write("repo", "jobs = 9\nstrict = false\ngate = ['c']\nsetup = []\n[providers.mine]\ncommand = ['x']\nenv.B = '2'")
	want := squad.DefaultConfig()
	want.Jobs, want.Attempts, want.Gate = 9, 5, []string{"c"}
	want.Setup = []string{}
	want.Providers = map[string]provider.Config{"mine": {Command: []string{"x"}, Model: "big", Env: map[string]string{"A": "1", "B": "2"}}}
	if got, err := Load(user, repo); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v\n got %+v\nwant %+v", err, got, want)
	}
	for _, absent := range []string{"", filepath.Join(dir, "none"), RepoFile(user)} {
		if got, err := Load(absent, absent); err != nil || !reflect.DeepEqual(got, squad.DefaultConfig()) {
			t.Errorf("without %q: %+v, %v", absent, got, err)
		}
	}
	for _, bad := range []string{write("bad", "job = 1"), dir, user} {
		if _, err := Load(bad, ""); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("the error does not name %s: %v", bad, err)
		}
	}
}

func TestUserFile(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	usual := filepath.Join(home, ".config", "ralph", "squad.toml")
	for xdg, want := range map[string]string{"/etc/xdg": "/etc/xdg/ralph/squad.toml", "": usual, "relative": usual} {
		t.Setenv("XDG_CONFIG_HOME", xdg)
		if got := UserFile(); got != want {
			t.Errorf("with %q: got %s, want %s", xdg, got, want)
		}
	}
}

func TestCommandAsTextPassesArgumentsOn(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"claude": `printf %s,`, "mine": `printf %s, "$@"`} {
		cfg, err := parse("[providers." + name + "]\ncommand = '" + script + "'\nargs = ['a b', '$c']")
		if err != nil {
			t.Fatal(err)
		}
		args := slices.Concat(cfg.Providers[name].Command, cfg.Providers[name].Args)
		if out, err := exec.Command(args[0], args[1:]...).Output(); err != nil || string(out) != "a b,$c," {
			t.Errorf("%s printed %q, %v", name, out, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	f.Add("[providers.claude.env]\nA = 'b'\n[[progress]]")
	f.Fuzz(func(t *testing.T, src string) {
		cfg, err := parse(src)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "squad.toml:") || strings.HasPrefix(err.Error(), "squad.toml:0:") {
				t.Fatalf("the error names no place: %v", err)
			}
			return
		}
		// The settings are stored with the run, as JSON.
		if _, err := json.Marshal(cfg); err != nil || cfg.Jobs < 1 || cfg.Timeout <= 0 || cfg.CheckTimeout <= 0 {
			t.Fatalf("accepted %+v: %v", cfg, err)
		}
	})
}
