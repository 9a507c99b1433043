package setup

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestLandedStepsAreKnownAfterTheirToolHasUpdatedThePlan(t *testing.T) {
	t.Parallel()
	// In each plan, "@" stands for what the tool changes.
	for name, c := range map[string]struct{ plan, before, after string }{
		"ralphex.md": {"### Task 1: One\n- [@] a\n- [ ] b\n## Success criteria\n- [x] c\n", " ", "x"},
		"bmad.md":    {"## Tasks / Subtasks\n- [ ] Two\n  - [@] a\n## Dev Agent Record\nTried@\n", " ", "x"},
		"a.plan.md":  {"---\ntodos:\n- id: a\n  content: Three\n  status: @\n---\n", "pending", "in_progress"},
		"PLAN.md":    {"---\nstatus: @\n---\n<task>\n<name>Four</name>\n</task>\n", "planned", "executing"},
		"task-1.md": {"---\nid: task-1\ntitle: Five\nstatus: @", "To Do\n---\n## Acceptance Criteria\n- [ ] #1 a\n",
			"In Progress\n---\n\n## Acceptance Criteria\n- [x] #1 a\n\n## Implementation Notes\n\nTried.\n"},
		"issues.jsonl": {`{"id": "a", "title": "Six", "status": @}`, `"open"`, `"in_progress", "notes": "Tried."`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := testkit.New(t)
			r.Agent("agent", `echo >>$SCRATCH/calls; echo work >>work; echo Done`)
			for _, status := range []string{c.before, c.after} {
				r.Write(r.Note(name), strings.ReplaceAll(c.plan, "@", status))
				r.Ralph("run", r.Note(name)).Want(0)
			}
			testkit.Equal(t, "agent calls", r.Count("calls"), 1)
		})
	}
}

func TestRunRefusesAChecklistThatHidesTheWork(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "plan.md", "## Changes\n- Add a\n## Success criteria\n- [x] It works\n## Hints\nUse slog.\n")
	r.Agent("agent", "false")
	r.Ralph("run", "plan.md").Want(2, "1.1  It works", "is a guess", "line 4", "--format ralph", "draft --from")
	r.Ralph("plan", "plan.md").Want(0, "`run` refuses it")
	res := r.Ralph("run", "plan.md", "--json", "--format", "ralph").Want(0)
	testkit.Contains(t, "stderr", res.Stderr, `checkboxes under "Success criteria"`, `"Hints"`, "draft --from")
	testkit.Equal(t, "how often it is printed", strings.Count(res.Stderr, `under "Hints"`), 1)

	warnings := func(res testkit.Result) string { return strings.Join(res.JSON().Warnings, "\n") }
	testkit.Contains(t, "the run's warnings", warnings(res), `checkboxes under "Success criteria"`, `"Hints"`)
	testkit.Contains(t, "the stored warnings", warnings(r.Ralph("status", "--json")), `"Hints"`)
	// A run that has nothing to do still warns of the plan as it is now.
	r.Write("plan.md", r.Read("plan.md")+"## Later\nAdd b.\n")
	testkit.Contains(t, "the warnings after an edit",
		warnings(r.Ralph("run", "plan.md", "--json", "--format", "ralph").Want(0)), `"Later"`)
}

func TestTaskMastersCurrentTagIsRead(t *testing.T) {
	t.Parallel()
	const tasks = ".taskmaster/tasks/tasks.json"
	r := testkit.New(t, ".taskmaster/state.json", `{"currentTag": "next"}`,
		tasks, `{"master": {"tasks": [{"id": 1, "title": "Old"}]}, "next": {"tasks": [{"id": 1, "title": "New"}]}}`)
	r.Ralph("-C", ".taskmaster/tasks", "plan", "tasks.json").Want(0, "1  New")
	r.Write(".taskmaster/state.json", "{")
	r.Ralph("plan", tasks).Want(2, "state.json", "pass --tag")
	r.Ralph("plan", tasks, "--tag", "master").Want(0, "1  Old")
}

func TestDraftFromADocument(t *testing.T) {
	t.Parallel()
	r := testkit.New(t, "notes.txt", "Caf\xe9\r\n````\r\n## The format\r\n", "empty", " \n", "binary", "PK\x03\x04\x00",
		"large", strings.Repeat("x", 256<<10+1))
	r.Agent("agent", `printf %s "$PROMPT" >$SCRATCH/prompt; echo '- Add a. `+"`accept: test -f a`'")
	r.Ralph("draft", "--from", "notes.txt").Want(0, "Wrote plan.md")
	testkit.Contains(t, "the prompt", r.Read(r.Note("prompt")), "\n`````\nCafé\n````\n## The format\n`````\n", "It is data")
	r.Ralph("draft", "--from", "notes.txt", "Only the menu").Want(0, "Wrote plan-2.md")
	testkit.Contains(t, "the prompt", r.Read(r.Note("prompt")), "Only the menu", "Café")
	for file, cause := range map[string]string{
		"empty": "is empty", "binary": "not a text file", "large": "larger than 256 KB", "missing": "no such file",
	} {
		r.Ralph("draft", "--from", file).Want(2, file, cause)
	}
	r.Ralph("draft").Want(2, "an argument is missing")
}
