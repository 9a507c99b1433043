package plan

import (
	"strings"
	"testing"
)

const hereDoc = "1. a\n   ´´´sh\n   cat <<EOF\n- x\n    y\nEOF\n   ´´´\n"

// shapeCase is a plan, its format and graph, and a phrase of its guesses.
type shapeCase struct{ name, src, want, guess string }

func shapeCases() []shapeCase {
	const (
		phases = "## Phase 1: a\nDo a.\n### Success Criteria\n#### Automated\n- [x] x\n" +
			"## Phase 2: b\nDo b.\n### Success Criteria\n- [ ] y\n- [ ] z\n"
		prose = "## Step 1: a\nDo a.\n## Step 2: b\nDo b.\n"
		rows  = "| ID | Task | Status |\n|--|--|--|\n| a1 | a | ✅ Done |\n| a2 | b | ⬜ Not started |\n"
	)
	long := strings.Repeat("Words. ", longText/6)
	return []shapeCase{
		{"phases with criteria", phases, "headings 1* 2<1", ""},
		{"criteria under a label", "## Stage A\nDo a.\n\n**Tests**\n- [ ] x\n## Stage B\nDo b.", "headings A B<A", ""},
		{"a check for a phase", phases + "\n´accept: true´\n", "headings 1* 2<1", ""},
		{"marks of done", "# T\n## ✅ Step 1: a\n## Step 2: b (done)\n## Step 3: c\n**Status**: Complete\n" +
			"## Step 4: Mark it done\n## Step 5: e ✅ partially\n", "headings 1* 2*<1 3*<2 4<3 5<4", ""},
		{"a status that is still a menu", "## Stage 1\nStatus: [Not Started|Complete]\n## Stage 2\nb", "headings 1 2<1", ""},
		{"steps in phases", "## Phase 1 ✅\n### Step 1\na\n### Step 2\nb\n## Phase 2\n### Step 1\nc\n## Final Phase\nd",
			"headings 1.1* 1.2*<1.1 2.1<1.2 final<2.1", ""},
		{"ids as numbers", "## Stories\n### AB-01: a\nx\n### AB-02: b\ny", "headings AB-01 AB-02<AB-01", ""},
		{"a phase that is put off", prose + "## Step 3 (future): c\nDo c.", "headings 1 2<1", ""},
		{"options are no steps", "## Option 1: a\n- x\n## Option 2: b\nOr b.", "ralph 1.1", "Option 2"},
		{"phases that only group lists", "## Phase 1: a\n- a\n- b\n## Phase 2: c\n- c", "ralph 1.1 1.2 2.1<1.1,1.2", ""},
		{"phases of checkboxes", "## Phase 1\n- [ ] a\n## Phase 2\n- [ ] b\n## Success Criteria\n- [ ] c", "ralph 1.1 2.1<1.1", ""},
		{"a phase without checkboxes", "## Phase 1\n- [ ] a\n## Phase 2\nDo b.", "ralph 1.1", "--format headings"},
		{"a done phase with open boxes", "## Phase 1 ✅\n- [ ] a\n## Phase 2\n- [ ] b", "ralph 1.1 2.1<1.1", "marked done"},
		{"phases without checkboxes", "## Phase 1\n- [x] a\n## Phase 2\nb\n## Phase 3\nc", "headings 1* 2<1 3<2", ""},
		{"a done task with open work", "## Task 1 ✅\n- [x] a\n- [ ] b\n## Task 2\n- [ ] c", "ralphex 1* 2<1", "marked done"},
		{"progress apart from a tool's tasks", "- ✅ Task 1\n## Task 1\na\n## Task 2\nb", "ralphex 1 2<1", "is done"},
		{"two series", prose + "## Phase 1: a\nx\n## Phase 2: b\ny", "headings 1 2<1", "second series"},
		{"a list of work beside the series", prose + "## Tasks\n- c", "headings 1 2<1", `under "Tasks"`},
		{"progress apart from the series", "- ✅ Step 1\n" + prose, "headings 1 2<1", "is done"},
		{"a step in a fence", prose + "´´´\n## Step 3: c\n´´´", "headings 1 2<1", "step 3 stands inside"},
		{"progress in a table", "| # | State |\n|-|-|\n| 1 | Done |\n" + prose, "headings 1 2<1", "is done"},
		{"progress in a prompt", "# Phase 1\n´´´\nPrompt 1: a ✅\n´´´\n# Phase 2\nb", "headings 1 2<1", "is done"},
		{"a finished plan", "# T\nStatus: Complete\n" + prose, "headings 1 2<1", "all its steps would run"},
		{"a status line in other words", prose + "Status: Fertig", "headings 1 2<1", `"Fertig"`},
		{"a status in headings", "## Phase 1 (fertig)\n## Phase 2 (fertig)\n## Phase 3", "headings 1 2<1 3<2", `"fertig"`},
		{"words after the mark", "## Phase 1 (COMPLETED in May)\n## Phase 2", "headings 1 2<1", `"COMPLETED in May`},
		{"a rank in headings", "## Phase 1 (high)\n## Phase 2 (high)\n## Phase 3", "headings 1 2<1 3<2", ""},
		{"steps in a description", "# T\n" + prose + "## Security\n" + long, "headings 1 2<1", "only describe"},
		{"steps that are called work", "# Design\n" + long + "\n# The plan\n" + prose, "headings 1 2<1", ""},
		{"checkboxes outside the weeks", "## Week 1\n- [ ] a\n## Week 2\n- [ ] b\n## Then\n´´´\nx\n´´´\n- [ ] c",
			"ralph 1.1 2.1<1.1 3.1<2.1", "no part of"},
		{"a design beside the weeks", prose + "## Week 1\n- [ ] a\n## Week 2\n- [ ] b", "ralph 1.1 2.1<1.1", ""},

		{"rows", "## Risks\n- r\n## Plan\n" + rows, "table a1* a2<a1", ""},
		{"rows in phases", "## Phase 1\n- Goal\n\n" + rows + "## Phase 2\nTask | Owner\n-|-\nc | me", "table a1* a2<a1 #3<a2", ""},
		{"a table of something else", "- a\n\n| Name | Type |\n|-|-|\n| id | int |", "ralph 1.1", ""},
		{"a table of commits", "- a\n\n| Summary | Commit |\n|-|-|\n| b | f00 |", "ralph 1.1", ""},
		{"a table in a fence", "- a\n\n´´´\n" + rows + "´´´", "ralph 1.1", ""},
		{"rows and a checkbox", rows + "\n- [ ] c", "ralph 1.1", "--format table"},
		{"an unknown status", rows + "| a3 | c | Fertig |", "table a1* a2<a1 a3<a2", `"Fertig"`},

		{"a list under any key", `{"phases": [{"name": "p"}], "checks": [{"id": "a", "name": "a", "status": "done"},
			{"step": 2, "description": "b", "depends_on": ["a"]}]}`, "list a* #2<a", ""},
		{"lists in phases", `[{"name": "p", "items": [{"text": "a", "done": true}, {"text": "b"}]}]`, "list #1* #2<#1", ""},
		{"tasks that pass", `{"tasks": [{"description": "a", "passes": true}]}`, "ralphy-yaml #1*", ""},
		{"phases that are no tags", `{"a": {"tasks": ["a"]}, "b": {"tasks": ["b"]}}`, "taskmaster #1", "--tag"},
		{"two lists", `{"a": [{"name": "a", "done": false}], "b": [{"name": "b", "done": false}]}`, "list #1", "only context"},

		{"steps among notes", "## Context\n- x\n## Steps\n1. a\n## Alternatives\n- y", "ralph 1.1", ""},
		{"steps among other lists", "## Pros\n- x\n## Steps\n1. a", "ralph 1.1 2.1<1.1", `under "Pros"`},
		{"notes among keyed steps", "- a ´accept: x´\n## Out of scope\n- b", "ralph 1.1 2.1<1.1", "Out of scope"},
		{"a document", "## A\n- a\n## B\n- b\n## C\n- c\n\n´´´\nx\n´´´", "ralph 1.1 2.1<1.1 3.1<2.1", "--unit heading"},
		{"unlike lists", "## A\n- a\n## B\n### 1. C\n- c\n### 2. D\n- d", "ralph 1.1 2.1<1.1 3.1<2.1", "--format headings"},
		{"a sentence is no label", "Context.\n\n- a", "ralph 1.1", ""},
		{"lists under lines of text", " A\n\n - a\n\n B\n\n - b\n\n C\n\n - c", "ralph 1.1 1.2 1.3", "like a document"},
		{"a list in a long text", long + "\n## Log\n- a", "ralph 1.1", "like a document"},
		{"long phases of lists", "## Phase 1\n- " + long + "\n## Phase 2\n- b", "ralph 1.1 2.1<1.1", ""},
		{"a checklist in a long text", long + "\n## Fertig\n- [ ] a", "ralph 1.1", "most of the text"},
		{"tasks in a long text", long + "\n## Migration steps\n- [ ] a", "ralph 1.1", ""},
		{"checkboxes outside the numbers", "## 1. A\n- [ ] a\n- [ ] b\n## Then\n´´´\nx\n´´´\n- [ ] c",
			"ralph 1.1 1.2<1.1 2.1<1.2", "no part of"},
		{"numbers with a status", "## 1. A\nStatus: Done\n## 2. B\nStatus: Pending\n## 3. C", "headings 1* 2<1 3<2", ""},
		{"like lists", "## A\n- a\n## B\n- b\n## C\n- c", "ralph 1.1 2.1<1.1 3.1<2.1", ""},
		{"an item that is struck out", "1. ~~a~~\n2. b", "ralph 1.1 1.2<1.1", "looks done"},
		{"checkboxes that are put off", "## A\n- [ ] a\n## Future work\n- [ ] b", "ralph 1.1", ""},
		{"work after the ticks", "## A\n- [x] a\n## Next up\n1. b", "ralph 1.1*", `under "Next up"`},
		{"a forgotten checkbox", "- [ ] a\n- b", "ralph 1.1", "no checkbox"},
		{"a remark among checkboxes", "- [ ] a\n- Note: b", "ralph 1.1", ""},
		{"a forgotten number", "- [ ] T001 a\n- [ ] b\n- [ ] T002 c", "spec-kit T001 T002<T001", "no task number"},

		{"here-documents", hereDoc + hereDoc + "3. c", "ralph 1.1 1.2<1.1 1.3<1.2", ""},
		{"a fence that an item cuts", "- a\n  ´´´\n- x\n  ´´´\n- b", "ralph 1.1 1.2 1.3", "not indented"},
	}
}

func TestShapesAndGuesses(t *testing.T) {
	t.Parallel()
	for _, c := range shapeCases() {
		t.Run(c.name, func(t *testing.T) {
			p := mustParse(t, "-", c.src, Options{})
			guesses := strings.Join(p.Guesses(), "\n")
			if got := string(p.Format) + " " + graph(p); got != c.want || c.guess == "" && guesses != "" {
				t.Errorf("got %s, want %s; guesses: %s", got, c.want, guesses)
			}
			wantPhrases(t, guesses, c.guess)
			// Naming the format runs the plan as it was shown, and so does printing it.
			for _, settled := range []*Plan{
				mustParse(t, "-", c.src, Options{Format: p.Format}), mustParse(t, "-", p.Markdown(), Options{}),
			} {
				if graph(settled) != graph(p) || len(settled.Guesses()) > 0 {
					t.Errorf("once settled: %s, %q", graph(settled), settled.Guesses())
				}
			}
		})
	}
	body := mustParse(t, "-", hereDoc, Options{}).Steps[0].Body
	wantPhrases(t, body, "cat <<EOF\n- x\n    y\nEOF\n")
	if _, src := sample(t, FormatTable); mustParse(t, "-", src, Options{}).Steps[2].Accept[0] != "go test ./... | cat" {
		t.Error("a row's check is not read")
	}
}
