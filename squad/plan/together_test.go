package plan

import (
	"fmt"
	"testing"
)

func TestFindingsAndTogether(t *testing.T) {
	t.Parallel()
	for src, want := range map[string]string{
		"## Swap [together]\n1. a. ´paths: u/**´\n2. b. ´findings: go vet ./...´\n## Next\n- c": "[Swap|][Swap|go vet ./...][|]",
		"## A [Together]\n- a\n### B [together]\n- b\n## A [together]\n- c":                     "[A|][A|][A (2)|]",
		"- [ ] Mend it ´findings: tsc´\n- [ ] Add the field ´findings: Finding[]´":              "[|tsc][|]",
		"- a\n  ´´´ralph-task\n  {\"findings\": \"tsc\", \"together\": \"x\"}\n  ´´´":           "[x|tsc]",
	} {
		p := mustParse(t, "plan.md", src, Options{})
		got := ""
		for _, s := range p.Steps {
			got += fmt.Sprintf("[%s|%s]", s.Together, s.Findings)
		}
		if got != want || !readsAs(p.write(false), p.Steps) || !readsAs(p.write(true), p.Steps) {
			t.Errorf("%q: got %s, want %s; it is written as:\n%s", src, got, want, p.write(false))
		}
	}
	wantError(t, "plan.md", "- a. ´run: x´ ´findings: y´", 1, "both `findings` and `run`", "keep one")
	wantError(t, "plan.md", "# T\n- a [together]", 2, "on a list item", "end of the heading")
	wantError(t, "plan.md", "## A [together]\n1. a\n2. b. ´after: 2.1´\n## B\n- c. ´after: 1.1´", 5,
		"both before and after", "into their section")
	both := &Plan{Steps: []Step{{ID: "a", Branch: "b", Findings: "c"}}}
	if both.Validate() == nil {
		t.Error("a step has both a branch and findings")
	}
}
