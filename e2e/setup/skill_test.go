package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestSkillInstall(t *testing.T) {
	t.Parallel()
	r := testkit.Empty(t)
	home := filepath.Join(filepath.Dir(r.Home), "home")
	claude := filepath.Join(home, ".claude/skills/ralph-squad/SKILL.md")
	shared := filepath.Join(home, ".agents/skills/ralph-squad/SKILL.md")
	text := r.Ralph("skill").Want(0, "---\nname: ralph-squad\ndescription: ").Stdout
	testkit.Equal(t, "installed by printing", r.Exists(claude), false)

	sum := sha256.Sum256([]byte("Older.\n"))
	older := fmt.Sprintf("Older.\n\n<!-- Written by `ralph squad skill`. Checksum: %x -->\n", sum[:8])
	r.Write(claude, older, shared, text+"My own rule.\n")
	r.Ralph("skill", "--install").Want(2, shared, "--force")
	testkit.Equal(t, "the other copy", r.Read(claude), older)

	r.Write(shared, text)
	r.Ralph("skill", "--install").Want(0, claude, shared)
	testkit.Equal(t, "the upgraded copy", r.Read(claude), text)

	r.Write(shared, "Mine.\n")
	r.Ralph("skill", "--install", "--force").Want(0)
	testkit.Equal(t, "the replaced copy", r.Read(shared), text)
}

var (
	skillCommand = regexp.MustCompile("ralph squad ([a-z]+)([^`\n]*)")
	skillFlag    = regexp.MustCompile(`--[a-z][a-z-]*`)
	skillField   = regexp.MustCompile("`steps\\[\\]\\.(\\w+)`")
	skillPlan    = regexp.MustCompile("(?s)```markdown\n(.*?)```")
)

func TestSkillNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	r := testkit.Empty(t)
	text := r.Ralph("skill").Want(0).Stdout
	help := map[string]string{}
	for _, match := range skillCommand.FindAllStringSubmatch(text, -1) {
		name := match[1]
		if help[name] == "" {
			help[name] = r.Ralph(name, "--help").Want(0, "ralph squad "+name).Stdout
		}
		for _, flag := range skillFlag.FindAllString(match[2], -1) {
			testkit.Contains(t, "the help of "+name, help[name], flag+" ")
		}
	}
	// A flag that stands alone is one of run's.
	for _, flag := range skillFlag.FindAllString(skillCommand.ReplaceAllString(text, ""), -1) {
		testkit.Contains(t, "the help of run", help["run"], flag+" ")
	}
}

// The skill's own plan is run, and the JSON has every field that the skill names.
func TestSkillsPlanRuns(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "api/a.go", "oldlog\n", "db/a.go", "oldlog\n", "oldlog/a.go", "\n")
	r.Agent("mine", `case $RALPH_STEP in
1.1) echo slog >api/a.go ;;
1.2) echo slog >db/a.go ;;
*) mkdir docs; echo Note >docs/upgrade.md ;;
esac`)
	text := r.Ralph("skill").Want(0).Stdout
	plan := r.Plan(strings.ReplaceAll(skillPlan.FindStringSubmatch(text)[1], "go test", "test -n"))
	r.Ralph("plan", plan, "--strict").Want(0, "4 steps")
	res := r.Ralph("run", plan, "--json").Want(0, `"state": "finished"`, `"warnings"`, `"cost_usd"`, `"reason"`)

	var run struct{ Steps []map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(res.Stdout), &run); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, "the first step's proof", string(run.Steps[0]["proof"]), `"fixed"`)
	for _, field := range skillField.FindAllStringSubmatch(text, -1) {
		// Only a step that has asked has a question.
		if run.Steps[0][field[1]] == nil && field[1] != "question" {
			t.Errorf("the skill names %s, which the JSON lacks", field[0])
		}
	}
}
