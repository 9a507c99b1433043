package check

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/store"
)

// scripted is an executor on which a command fails if it is called "red", and
// edits a file if it is called "edit". Jobs reach it through JSON, as they would
// reach another machine.
type scripted struct {
	// ran holds what each job ran: "setup", and then its commands.
	ran []string
}

func (e *scripted) Cancel(context.Context, string) error { return nil }

func (e *scripted) Do(_ context.Context, sent work.Job, _ func(work.Event) error) (work.Result, error) {
	encoded, err := json.Marshal(sent)
	if err != nil {
		return work.Result{}, err
	}
	var job work.Job
	if err := json.Unmarshal(encoded, &job); err != nil {
		return work.Result{}, err
	}
	e.ran = append(e.ran, "setup")
	var checked work.Checked
	if job.Check.Commit == "breaks-setup" {
		checked.Failure = &work.Failure{Summary: "setup"}
	}
	for _, suite := range job.Check.Suites {
		if checked.Failure == nil {
			checked.Suites = append(checked.Suites, e.runSuite(suite, &checked))
		}
	}
	return work.Result{Checked: &checked}, nil
}

func (e *scripted) runSuite(suite work.Suite, checked *work.Checked) (result work.SuiteResult) {
	for _, command := range suite.Commands {
		e.ran = append(e.ran, command)
		ended := work.CommandResult{Command: command}
		if command == "red" {
			ended.ExitCode = 1
		}
		if command == "edit" {
			result.Edited = []string{"code"}
		}
		result.Commands = append(result.Commands, ended)
		if !ended.Passed() && !slices.Contains(suite.Excused, command) {
			checked.Failure = &work.Failure{Summary: command, Suite: suite, Command: command}
			break
		}
	}
	return result
}

// HasPath makes it a repository too, in which only the file "there" exists.
func (*scripted) HasPath(_, path string) (bool, error) { return path == "there", nil }

func gate(commands ...string) work.Suite { return work.Suite{IsGate: true, Commands: commands} }

func acceptance(step string, commands ...string) work.Suite {
	return work.Suite{Purpose: work.Purpose{Step: step}, Commands: commands}
}

func TestWhatRunsAgain(t *testing.T) {
	type try struct {
		cleanRoom bool
		commit    string
		suite     work.Suite
	}
	excused := gate("red", "b")
	excused.Excused = []string{"red"}
	for name, c := range map[string]struct {
		first, second try
		ran           string
	}{
		"a pass in the clean room is reused":     {try{true, "1", gate("a", "b")}, try{true, "1", gate("a", "b")}, ""},
		"not on another commit":                  {try{true, "1", gate("a")}, try{true, "2", gate("a")}, "setup a"},
		"not for a part of a suite":              {try{true, "1", gate("a")}, try{true, "1", gate("a", "b")}, "setup a b"},
		"not by another step":                    {try{true, "1", acceptance("x", "a")}, try{true, "1", acceptance("y", "a")}, "setup a"},
		"not between the gate and a step":        {try{true, "1", gate("a")}, try{true, "1", acceptance("x", "a")}, "setup a"},
		"not in a step's own worktree":           {try{true, "1", gate("a")}, try{false, "1", gate("a")}, "setup a"},
		"a pass in a step's worktree never is":   {try{false, "1", gate("a")}, try{true, "1", gate("a")}, "setup a"},
		"a failure never is":                     {try{true, "1", gate("a", "red")}, try{true, "1", gate("a", "red")}, "setup a red"},
		"nor a suite with an excused failure":    {try{true, "1", excused}, try{true, "1", gate("red", "b")}, "setup red"},
		"set-up is checked with no suite":        {try{true, "1", gate()}, try{true, "2", gate()}, "setup"},
		"but once for a commit":                  {try{true, "1", gate("a")}, try{true, "1", gate()}, ""},
		"a set-up that failed is not a pass":     {try{true, "breaks-setup", gate()}, try{true, "breaks-setup", gate()}, "setup"},
		"a step with no check needs no worktree": {try{false, "1", gate()}, try{false, "2", gate()}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			executor := &scripted{}
			checker := &Checker{History: &memory{}, Repo: executor, Executor: executor, HasSetup: true}
			for _, try := range []try{c.first, c.second} {
				executor.ran = nil
				session := checker.InOwnWorktree(1, "log")
				if try.cleanRoom {
					session = checker.InCleanRoom(store.StageMerge)
				}
				if _, err := session.Try(t.Context(), try.commit, try.suite); err != nil {
					t.Fatal(err)
				}
			}
			if got := strings.Join(executor.ran, " "); got != c.ran {
				t.Errorf("the second time it ran %q, want %q", got, c.ran)
			}
		})
	}
}

func TestResults(t *testing.T) {
	executor := &scripted{}
	checker := &Checker{Run: "run", History: &memory{}, Repo: executor, Executor: executor}
	session := checker.InCleanRoom(store.StageMerge)
	excused := gate("red", "edit")
	excused.Excused = []string{"red"}
	withFile := acceptance("x", "a")
	withFile.Files = []string{"there"}
	failure, err := session.Try(t.Context(), "1", excused, withFile)
	if failure != nil || err != nil || !slices.Equal(session.Red, []string{"red"}) {
		t.Fatalf("failure %v, error %v, red %q", failure, err, session.Red)
	}
	var records []string
	for _, c := range session.Results {
		records = append(records, fmt.Sprintf("%s/%s=%d", c.Task, c.Command, c.ExitCode))
	}
	if want := []string{"x/accept-file: there=0", "/red=1", "/edit=0", "x/a=0"}; !slices.Equal(records, want) {
		t.Errorf("the records are %q, want %q", records, want)
	}
	if first, second := session.EditWarning(), session.EditWarning(); !strings.Contains(first, ": code.") || second != "" {
		t.Errorf("the warnings are %q and %q", first, second)
	}

	executor.ran = nil
	withFile.Files = []string{"gone"}
	failure, _ = session.Try(t.Context(), "2", gate("a"), withFile)
	if failure == nil || failure.Summary != "the file gone does not exist" || executor.ran != nil {
		t.Errorf("a missing file gave %v, after running %q", failure, executor.ran)
	}
}

func TestJudged(t *testing.T) {
	for _, c := range []struct {
		step   plan.Step
		gate   []string
		judged bool
	}{
		{plan.Step{}, []string{"make"}, true},
		{plan.Step{Accept: []string{"true"}}, nil, false},
		{plan.Step{AcceptFiles: []string{"a"}}, nil, false},
		{plan.Step{Run: "true"}, nil, false},
		{plan.Step{Branch: "b"}, nil, true},
		{plan.Step{Branch: "b"}, []string{"make"}, false},
	} {
		if Judged(c.step, c.gate) != c.judged {
			t.Errorf("%+v with the gate %q: judged is not %v", c.step, c.gate, c.judged)
		}
	}
}

func TestNamesStep(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "gate.sh"), []byte("echo $RALPH_STEP"), 0o644); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]bool{
		"make test": false, "test $RALPH_ATTEMPT = 1": true, "make && sh './gate.sh'": true, "sh other.sh": false,
	} {
		if NamesStep([]string{command}, dir) != want {
			t.Errorf("%q names the step: want %v", command, want)
		}
	}
}
