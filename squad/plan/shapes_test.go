package plan

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatAStepIsGiven(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		format Format
		id     string
		title  string
		// Each of these holds phrases with "|" between them.
		body, context, absent string
	}{
		{FormatRalphex, "2a", "Show one offer", "Add the route|Link to it", "trade seeds|go test|finds an offer", "Newest"},
		{FormatRalphex, "2", "List offers", "Write the query|Newest first", "finds an offer", "route"},
		{FormatBMAD, "1.2", "Task 2: Write the page (AC: 1)", "ten offers", "newest offers|db/offer.go|Reviewed", "Sort"},
		{FormatCursor, "list", "List offers: newest first", "", "Two parts: offers|web/offers.go", "todos"},
		{FormatGSD, "1", "Store seeds", "db/seed.sql|count < 0|table exists", "trade seeds|build passes|finds an offer",
			"execute-plan|Dropped|go test|ten offers"},
		{FormatGSD, "2", "Choose the order", "By date", "", "count"},
		{FormatGSD, "3", "Write the page", "The page loads", "", "count"},
		{FormatBacklog, "task-7", "List offers, newest first", "Growers need|#2 The newest", "query is written", "AC:BEGIN|To Do"},
		{FormatHeadings, "2", "Prompt 2: Flag", "--newest|comes first", "each change small", "each offer"},
		{FormatTable, "TASK-002", "Show offers as `a | b`", "", "can list|Alternatives", "Store offers|go test"},
		{FormatList, "#2", "Offers are listed", "Open the page", "", "passes|Restart"},
		{FormatBeads, "sw-2", "List offers", "Newest first.|Ten are shown.", "Half done.", "in_progress"},
	} {
		name, src := sample(t, c.format)
		p := mustParse(t, name, src, Options{})
		step := p.Steps[indexByID(p.Steps)[c.id]]
		if step.Title != c.title {
			t.Errorf("%s %s: the title is %q", c.format, c.id, step.Title)
		}
		wantPhrases(t, step.Body, c.body)
		wantPhrases(t, step.Context, c.context)
		for phrase := range strings.SplitSeq(c.absent, "|") {
			if strings.Contains(step.Body+step.Context, phrase) {
				t.Errorf("%s %s is given %q", c.format, c.id, phrase)
			}
		}
	}
}

func wantPhrases(t *testing.T, text, phrases string) {
	t.Helper()
	for phrase := range strings.SplitSeq(phrases, "|") {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

const freeForm = "# Plan\n## Context\nWe have no cache.\n## 1. Add the cache\n- Keys are paths\n- Values expire\n" +
	"## 2. Use it\nWrap the reader.\n### Details\nMind errors.\n## Files\n- a.go\n## Out of scope\n- Metrics\n"

func TestShapes(t *testing.T) {
	t.Parallel()
	const superpowers = "# P\n### Task 1: a\n**Files:**\n- a.go\n### Task 2: b\nDo it.\n"
	const twoTasks = "# P\n## Task 1: a\n- x\n- y\n## Task 2: b\n- z\n"
	const issue = `{"id": "a", "title": "a", "status": "open"`
	for _, c := range []struct{ name, src, want, warning string }{
		{"tasks of bullets, and a ticked closing list", twoTasks + "## Definition of Done\n- [x] Tested", "1 2<1", ""},
		{"a closing list with any heading", twoTasks + "## Fertig\n- [x] Tested", "1 2<1", ""},
		{"open checkboxes in no task", twoTasks + "## Later\n- [ ] More", "1 2<1", `"Later" are in no task`},
		{"one task", "### Task 1: a\n- [ ] x\n- [ ] y\n### Success criteria\n- [x] z", "1", ""},
		{"iterations", "### Iteration 1: a\n- [x] x\n### Iteration 2: b\n- [ ] y\n- [ ] z", "1* 2<1", ""},
		{"tasks with checks, and a closing list", twoTasks + "\n´accept: true´\n## Checklist\n- [x] z", "1 2<1", ""},
		{"our own steps under task headings", "## Task 1\n- a ´accept: true´\n- b\n## Task 2\n- c", "1.1 1.2 2.1<1.1,1.2", ""},
		{"a title that names a task", "# Task 7: Login\n- [ ] a\n- [ ] b", "1.1 1.2<1.1", ""},
		{"a ticked self-review", superpowers + "## Self-review\n- [x] Covered", "1 2<1", ""},
		{"a ticked list under any later heading", superpowers + "## Afterwards\n- [x] Covered", "1 2<1", ""},
		{"an open self-review", superpowers + "- [x] Step\n## Self-Review\n- [ ] Covered", "1 2*<1", ""},
		{"a self-review below the last task", superpowers + "#### Self-review\n- [x] Covered", "1 2<1", ""},
		{"a self-review with no heading", superpowers + "\n**Self-review**\n\n- [x] Covered", "1 2<1", ""},
		{"a closing list with no heading", twoTasks + "\nDefinition of Done:\n- [x] Tested", "1 2<1", ""},
		{"a closing list that alone ticks the last task", "## Task 1: a\n- [x] x\n## Task 2: b\nDone when:\n- [x] y",
			"1* 2*<1", `task 2 counts as done only because the list under "Done when"`},
		{"criteria in each task", "## Task 1: a\n### Checks\n- [ ] x\n## Task 2: b\n### Checks\n- [x] y", "1 2*<1", ""},
		{"decorated task headings", "## Task #1: a\n- [x] x\n## 🔧 Task 2: b\n- [ ] y\n- [ ] z", "1* 2<1", ""},

		{"one tick among bullets with checks", "- a ´accept: x´\n- [x] b ´accept: y´\n- c ´accept: z´", "1.1 1.2* 1.3", ""},
		{"one tick in another group", "# A\n1. [x] a\n# B\n1. b ´run: x´\n2. c", "1.1* 2.1<1.1 2.2<2.1", ""},
		{"a closing list hides bullets", "## Changes\n- a\n## Success criteria\n- [x] b", "1.1*", "the only steps are"},
		{"a closing list hides prose", "## Changes\nDo a.\n## Verification\n- [ ] b", "1.1", "the only steps are"},
		{"a ticked list hides bullets", "## Changes\n- a\n## Fertig\n- [x] b", "1.1*", "remove the checkboxes"},
		{"a ticked list of steps hides bullets", "## Changes\n- a\n## Steps to verify\n- [x] b", "1.1*", "the only steps are"},
		{"a closing list hides its own section", "1. a\n\nDone when:\n- [ ] b", "1.1", `checkboxes under "Done when"`},
		{"a ticked list hides its own section", "- a\n\n**Fertig**\n- [x] b", "1.1*", `checkboxes under "Fertig"`},
		{"notes with no heading", "- a\n\n**Out of scope**\n- b\n- c", "1.1 1.2 1.3", `under "Out of scope" are steps`},
		{"a finished checklist", "## Context\n- a.go\n## Tasks\n- [x] b", "1.1*", ""},
		{"criteria among checkboxes", "## Work\n- [ ] a\n## Definition of Done\n- [ ] b", "1.1", "are context"},

		{"a section without a list", freeForm, "1.1 1.2 2.1<1.1,1.2 3.1<2.1",
			`no step under "2. Use it", so|--unit heading|draft --from|under "Out of scope" are steps`},
		{"a first section without a list", "## Step 1: a\nDo a.\n## Step 2: b\n- b ´accept: x´", "1.1", `no step under "Step 1: a"`},
		{"text after the steps", "# T\n- a ´accept: x´\n## Hints\nUse slog.", "1.1", `no step is given the text under "Hints"`},
		{"text after another tool's steps", "- [ ] T001 a\n## Notes\n- Use slog.", "T001", `the text under "Notes"`},
		{"an empty section", "- a\n## Later\n<!-- nothing -->", "1.1", ""},
		{"a field beside the tasks", `{"rules": "Keep the old API working", "tasks": ["a"]}`, "#1", `the field "rules"`},

		{"todos in phases", "---\nphases:\n  - name: A\n    todos:\n      - id: a\n        content: a\n---\n- no", "a", ""},
		{"a todo that a phase repeats", "---\ntodos: [{id: a, content: a}]\nphases: [{todos: [{id: a, content: a}]}]\n---", "a", ""},
		{"tasks below a fence that is never closed", "---\nphase: 1\nplan: 1\n---\n´´´\n<task>\n<name>x</name>\n</task>", "1", ""},
		{"a todo that looks ahead", "---\ntodos:\n- {id: a, content: a, dependencies: [b, c]}\n- {id: b, content: b}\n---",
			"a<b b", `depends on "c"`},
		{"todos below a comment", "<!-- 12 ab -->\n---\ntodos: [{id: a, content: a}]\n---\n- no", "a", ""},
		{"todos as a YAML library writes them", "---\n\"todos\":\n- \"id\": a\n  \"content\": a\n...\n- no", "a", ""},
		{"one dependency with no list", "---\ntodos:\n- {id: a, content: a, dependencies: b}\n- {id: b, content: b}\n---",
			"a<b b", ""},
		{"tasks on one line", "<tasks><task><name>a</name></task><task><name>b</name></task></tasks>", "1 2<1", ""},
		{"a comment after a task", "<task><name>a</name></task> <!-- a -->\n<task><name>b</name></task>", "1 2<1", ""},
		{"attributes on several lines", "<task\n  type=\"auto\">\n<name>a</name>\n- x\n- y\n</task>", "1", ""},
		{"indented tasks", "---\nphase: 1\nplan: 1\n---\n  <task>\n  <name>a</name>\n  </task>\n- no", "1", ""},
		{"no todos", "---\nname: x\ntodos: []\n---\n- [ ] a", "1.1", ""},
		{"a finished Backlog.md task", "---\nid: t\ntitle: a\nstatus: Done\n---\n## Acceptance Criteria\n- [ ] a\n- [ ] b", "t*", ""},
		{"a Backlog.md task that depends on others",
			"---\nid: t\ntitle: a\nstatus: To Do\ncreated_date: x\ndependencies: [t-1]\n---", "t", `depends on "t-1"`},
		{"a checklist with front matter", "---\nid: t\ntitle: a\nstatus: open\n---\n## Work\n- [ ] a\n- [ ] b", "1.1 1.2<1.1", ""},
		{"a quoted task element", "- a\n\n´´´\n<task>\n<name>x</name>\n</task>\n´´´", "1.1", ""},
		{"a dependency of an unknown type", issue + `, "dependencies": [{"depends_on_id": "x", "type": "waits-for"}]}`, "a",
			`the type "waits-for"`},
		{"one issue", issue + "}", "a", ""},
		{"an issue that another file blocks", issue + `, "dependencies": [{"depends_on_id": "x", "type": "blocks"}]}`, "a",
			`depends on "x"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := mustParse(t, "-", c.src, Options{})
			if got := graph(p); got != c.want {
				t.Errorf("as %s: got %s, want %s", p.Format, got, c.want)
			}
			warnings := strings.Join(p.Warnings(), "\n")
			wantPhrases(t, warnings, c.warning)
			if c.warning == "" && warnings != "" {
				t.Errorf("warnings: %s", warnings)
			}
		})
	}
	for _, src := range []string{"[" + issue + "}]", "´´´jsonl\n" + issue + "}\n´´´"} {
		if got := graph(mustParse(t, "issues.jsonl", src, Options{})); got != "a" {
			t.Errorf("%q: got %s", src, got)
		}
	}
	wantError(t, "issues.jsonl", issue+"}\n\n"+issue, 3, "not valid JSON", "one line")
	wantError(t, "issues.jsonl", `{"id": "a"}`, 1, "not an issue", `"title"`)
	wantError(t, "PLAN.md", "\n<task>\n<name>a</name>\n<task>\n<name>b</name>\n</task>", 2, "never closed", "</task>")
	wantError(t, "PLAN.md", "<task>\n<name>a</name>\n</task>\n<!--\n", 4, "never closed", "close it")
	wantError(t, "a.plan.md", "---\nname: x\ntodos:\n- id: a\n  content: a: b\n---\n", 5, "not valid YAML", "in quotes")
}

func TestUnitHeadingKeepsSectionsWithoutLists(t *testing.T) {
	t.Parallel()
	p := mustParse(t, "plan.md", freeForm, Options{Unit: UnitHeading})
	if graph(p) != "1 2<1" || p.Steps[1].Title != "2. Use it" || len(p.Warnings()) > 0 {
		t.Fatalf("%+v\n%q", p.Steps, p.Warnings())
	}
	wantPhrases(t, p.Steps[0].Body, "Keys are paths|Values expire")
	wantPhrases(t, p.Steps[1].Body, "Wrap the reader.|Mind errors.")
	for _, step := range p.Steps {
		wantPhrases(t, step.Context, "We have no cache.|a.go|Out of scope|Metrics")
	}
}

func TestTextAfterNestedCheckboxesIsContext(t *testing.T) {
	t.Parallel()
	p := mustParse(t, "plan.md", "- Area\n  - [ ] a\n\n  Mind the lock.\n", Options{})
	wantPhrases(t, p.Steps[0].Context, "Area|Mind the lock.")
}

func TestGSDChecks(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		automated string
		want      []string
		warning   string
	}{
		{"a &amp;&amp; b <c 2>&1", []string{"a && b <c 2>&1"}, ""},
		{"´make test´", []string{"make test"}, ""},
		{"<![CDATA[grep '&amp;' a]]>", []string{"grep '&amp;' a"}, ""},
		{"a</automated>\n<automated>b", []string{"a", "b"}, ""},
		{"\na\nb\n", []string{"set -e\na\nb"}, ""},
		{"make 2>&1 | tail -5", []string{"make 2>&1 | tail -5"}, "hides its exit code"},
		{"cd /home/ada/swap && make", nil, "absolute path"},
		{"MISSING - an earlier plan writes the test", nil, "no command"},
	} {
		src := "<task>\n<name>a</name>\n<action>Explain <automated>no</automated></action>\n" +
			"<verify><automated>" + c.automated + "</automated></verify>\n</task>"
		p := mustParse(t, "PLAN.md", src, Options{})
		if !slices.Equal(p.Steps[0].Accept, c.want) || len(p.Warnings()) != min(1, len(c.warning)) {
			t.Errorf("%q: got %q, with %q", c.automated, p.Steps[0].Accept, p.Warnings())
		}
		wantPhrases(t, strings.Join(p.Warnings(), ""), c.warning)
	}
}

func TestTags(t *testing.T) {
	t.Parallel()
	const src = `{"master": {"tasks": [{"id": 1, "title": "a"}]}, "next": {"tasks": [{"id": 2, "title": "b"}]}}`
	for opts, want := range map[Options]string{
		{}:                                  "1",
		{CurrentTag: "next"}:                "2",
		{CurrentTag: "gone"}:                "1",
		{CurrentTag: "next", Tag: "master"}: "1",
		{Tag: "next"}:                       "2",
	} {
		if got := graph(mustParse(t, "tasks.json", src, opts)); got != want {
			t.Errorf("%+v: got %s, want %s", opts, got, want)
		}
	}
	for src, want := range map[string]string{src: `did you mean "next"`, "- a": "has no tags"} {
		if _, err := Parse("-", []byte(src), Options{Tag: "nxt"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
