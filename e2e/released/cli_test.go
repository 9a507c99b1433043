package released

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)? {2,}.*?(\(default [^)]+\))?$`)
)

// flagsOf reads a command's help, and returns a line for each fact about a flag.
func flagsOf(name, help string) []string {
	var lines []string
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		flag := name + " " + match[2]
		if match[3] != "" {
			flag += " VALUE"
		}
		lines = append(lines, flag)
		if match[1] != "" {
			lines = append(lines, flag+" is also "+match[1])
		}
		if match[4] != "" {
			lines = append(lines, flag+" "+match[4])
		}
	}
	return lines
}

// commandsAndFlags returns a line for each fact that the help gives about a command or a flag.
func commandsAndFlags(t *testing.T) []string {
	r := testkit.Empty(t)
	help := ralph(r, "--help").Want(0).Stdout
	lines := flagsOf("squad", help)
	for _, match := range commandLine.FindAllStringSubmatch(help, -1) {
		name := "squad " + match[1]
		lines = append(lines, name)
		lines = append(lines, flagsOf(name, ralph(r, match[1], "--help").Want(0).Stdout)...)
	}
	return lines
}

func TestCommandsAndFlags(t *testing.T) {
	t.Parallel()
	checkList(t, "commands.txt", commandsAndFlags(t))
}

func TestCommandsAndFlagsOf0ad050b(t *testing.T) {
	t.Parallel()
	var changed []string
	for _, name := range []string{"run", "each", "gate", "serve"} {
		changed = append(changed, "squad "+name+` --on-doubt VALUE (default "warn")`)
	}
	checkList(t, "0ad050b/commands.txt", commandsAndFlags(t), changed...)
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	ralph(r, "run", r.Plan("- Pass. ´run: touch a´")).Want(0)
	ralph(r, "run", "--attempts=1", r.Plan("- Fail. ´run: false´")).Want(1)
	ralph(r, "status").Want(0)
	ralph(r, "run", "--no-such-flag").Want(2)
	ralph(r, "run", r.Plan("- Misspelt. ´acept: true´")).Want(2)
	ralph(r, "run", "--gate=false", r.Plan("- On a red base. ´run: touch b´")).Want(2)
	ralph(r, "run", r.Plan("- Wait. ´run: touch c´ [approval]")).Want(3)

	slow := r.Plan(`- Slow. ´run: touch "$SCRATCH/started"; ` + testkit.Until("never") + "´")
	process := r.Launch(command(r, "run", slow))
	r.AwaitNote("started")
	must(t, process.Cmd.Process.Signal(syscall.SIGINT))
	process.Wait().Want(130)
}

func TestConfigKeys(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := r.Plan("- Step. ´accept: true´")
	for _, config := range []string{
		readTestdata(t, "every-key.toml"),
		readTestdata(t, "0ad050b/more-keys.toml"),
		"on_question = 'ask'\nfanout = 'auto'\nprovider = 'claude'\ngate = 'true'",
		"fanout = 'native'\nstall_timeout = '0s'\nprogress.interval = '0s'\nproviders.mine.command = 'true'",
	} {
		r.Write(".ralph/squad.toml", config)
		ralph(r, "plan", plan).Want(0)
	}
	// Acceptance means something only if the command reads the file, and refuses what it does not know.
	r.Write(".ralph/squad.toml", "no_such_key = 1")
	ralph(r, "plan", plan).Want(2, "no_such_key")
}

func TestEnvironmentOfWorkersAndChecks(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Agent("agent", `touch a; env >"$SCRATCH/worker"`, `model = "large"`, `effort = "high"`)
	ralph(r, "run", "--provider=agent", r.Plan(`- Step. ´accept: test -e a && env >>"$SCRATCH/check"´`)).Want(0)
	var lines []string
	for _, user := range []string{"worker", "check"} {
		for variable := range strings.Lines(r.Read(r.Note(user))) {
			name, _, _ := strings.Cut(variable, "=")
			// RALPH_HOME is the test's own, and RALPH_TREE was never documented.
			if name == "RALPH_HOME" || name == "RALPH_TREE" {
				continue
			}
			if strings.HasPrefix(name, "RALPH_") || name == "TMPDIR" {
				lines = append(lines, user+" "+name)
			}
		}
	}
	checkList(t, "environment.txt", lines)
}
