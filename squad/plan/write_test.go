package plan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
)

var awkward = []string{
	"word", "Move it", "é漢", " ", "  ", "\t", "\n", "\n\n", "\r", "\r\n", "\u00a0", "\u2028", "\u202e", "\ufeff", "\x1b[31m",
	"`", "``", "```", "\n```\n", "~~~", "-", "--force", "\n- ", "- [x] ", "1. ", "# ", "\n# ", "\n---\n", "\n===", "> ", "•",
	"<!--", "-->", "<pre>", "[approval]", "[hold]", "`accept: false`", "`acept: x`", "`id: x`", "accept: x", "ralph-task",
	"none", "T001 ", "Task 1: ", "string", ",", "{a,b}", "*", "[", "\\", "'", `"`, "$(id)", ":", "=", "//", "text/html",
}

func randomPlan(r *rand.Rand) *Plan {
	some := func() string {
		var b strings.Builder
		for range r.IntN(4) {
			b.WriteString(awkward[r.IntN(len(awkward))])
		}
		return b.String()
	}
	list := func(shape func(string) string) (out []string) {
		for range r.IntN(3) {
			out = append(out, shape(some()))
		}
		return out
	}
	p := &Plan{Title: some()}
	group, context := some(), some()
	for i := range 1 + r.IntN(5) {
		if r.IntN(3) == 0 {
			group, context = some(), context+"\n\n"+some()
		}
		s := Step{
			ID: some(), Title: some(), Body: some(), Group: group, Context: context, Done: r.IntN(4) == 0, Approval: r.IntN(4) == 0,
			Accept: list(strings.Clone), AcceptFiles: list(strings.Clone), Paths: list(glob.Escape), Hold: r.IntN(4) == 0,
		}
		if r.IntN(2) == 0 {
			s.Run = some()
		} else {
			s.Provider, s.Model = some(), some()
		}
		for _, before := range p.Steps {
			if r.IntN(2) == 0 {
				s.After = append(s.After, before.ID)
			}
		}
		if r.IntN(2) == 0 {
			s.ID = fmt.Sprintf("1.%d", i+1)
		}
		if p.Steps = append(p.Steps, s); p.Validate() != nil {
			p.Steps = p.Steps[:len(p.Steps)-1]
		}
	}
	return p
}

func checkRoundTrip(t *testing.T, p *Plan) {
	t.Helper()
	out := p.Markdown()
	got, err := Parse("plan.md", []byte(out), Options{})
	if err != nil {
		t.Fatalf("%v\n%#v\n%s", err, p, out)
	}
	plain := func(steps []Step) string {
		steps = slices.Clone(steps)
		for i := range steps {
			s := &steps[i]
			s.Line, s.Group, s.After = 0, "", slices.Sorted(slices.Values(s.After))
		}
		return fmt.Sprintf("%#v", steps)
	}
	if plain(got.Steps) != plain(p.Steps) {
		t.Fatalf("\n got %s\nwant %s\n%s", plain(got.Steps), plain(p.Steps), out)
	}
	if text.Safe(out) != out {
		t.Fatalf("not fit for a terminal: %q", out)
	}
}

func TestMarkdownRoundTrip(t *testing.T) {
	t.Parallel()
	checkRoundTrip(t, &Plan{Title: "<!--", Steps: []Step{{ID: "a", Title: "-->"}}})
	for seed := range uint64(600) {
		if p := randomPlan(rand.New(rand.NewPCG(seed, 0))); len(p.Steps) > 0 {
			checkRoundTrip(t, p)
		}
	}
}

func TestMarkdownIsPlainForPlainSteps(t *testing.T) {
	t.Parallel()
	p := &Plan{Title: "Tidy", Steps: []Step{
		{ID: "1.1", Title: "Tidy -a", Run: "gofmt -w ./-a", Paths: []string{"-a"}},
		{ID: "b", Title: "Tidy b", Body: "Keep the API.", Accept: []string{"test -z \"`ls b`\""}},
		{ID: "1.3", Title: "Release", After: []string{"b", "1.1"}, Approval: true},
	}}
	want := md(`<!-- format: ralph -->
# Tidy

- [ ] Tidy -a ´run: gofmt -w ./-a´ ´paths: -a´
- [ ] Tidy b ´id: b´ ´´ accept: test -z "´ls b´" ´´

  Keep the API.

1. [ ] Release [approval]
`)
	if got := p.Markdown(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestMermaid(t *testing.T) {
	t.Parallel()
	p := &Plan{Steps: []Step{
		{ID: "end", Title: "Say \"hi\"]\nclick s1 <b>`x`", Done: true},
		{ID: "#2", Title: "%%{é};\x1b\u202e", After: []string{"end"}, Approval: true},
	}}
	want := `flowchart TD
    s1["end: Say #34;hi#34;#93; click s1 #60;b#62;#96;x#96;"]
    style s1 stroke-dasharray: 4 4
    s2{{"#35;2: #37;#37;#123;é#125;#59;"}}
    s1 --> s2
`
	if got := p.Mermaid(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestWarnings(t *testing.T) {
	t.Parallel()
	for src, want := range map[string]string{
		"- a ´paths: api/**´\n- b ´paths: api/*.go´":               `steps "1.1" and "1.2" may run in parallel`,
		"- a ´paths: api´\n- b ´paths: **/*.go´":                   "overlap",
		"- a ´paths: api´\n- b ´paths: api2´":                      "",
		"1. a ´paths: api´\n2. b\n3. c ´paths: api´":               "",
		"- [x] a ´paths: api´\n- [ ] b ´paths: api´":               "",
		`{"tasks": [{"id": 1, "title": "a", "status": "Fertig"}]}`: "unknown status",
		"- a accept: true":                                 `line 1: "accept:" outside backticks`,
		"- a ´verify: make´":                               "a check is written",
		"- a ´needs: b´":                                   "a dependency is written",
		"- a\n## Notes\n- b":                               `line 3: the items under "Notes" are steps`,
		"- [ ] a\n- b":                                     `line 2: "b" has no checkbox`,
		"- [x] a\n  - [ ] b":                               "will not be done",
		"- Explain the [approval] mark":                    "only at the end",
		"- [ ] T001 a\n- [ ] T002 b\n- [ ] c":              "has no task number",
		"tasks:\n- title: a\n  verify:\n    command: make": "not run as a check",
	} {
		got := mustParse(t, "-", src, Options{}).Warnings()
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%q: got %q, want %q", src, got, want)
		}
	}
	if got := mustParse(t, "-", strings.Repeat("- a ´paths: x´ ´verify: y´\n", 50), Options{}).Warnings(); len(got) != 2*(maxWarnings+1) {
		t.Errorf("%d warnings are not cut off", len(got))
	}
}

func FuzzParse(f *testing.F) {
	for _, format := range formats {
		_, src := sample(f, format)
		f.Add([]byte(src), uint8(0))
		f.Add([]byte(src), uint8(5))
	}
	for _, c := range shapeCases() {
		f.Add([]byte(md(c.src)), uint8(0))
	}
	f.Add([]byte(freeForm), uint8(0))
	f.Add([]byte(freeForm), uint8(1))
	f.Add([]byte("- a `accept: x` [hold]\n- [x] b\n## Definition of Done\n- [x] c"), uint8(1))
	f.Fuzz(func(t *testing.T, src []byte, mode uint8) {
		p, err := Parse("-", src, Options{
			Unit:   []Unit{"", UnitHeading}[mode%2],
			Order:  []Order{"", OrderParallel, OrderSerial}[mode/2%3],
			Format: append([]Format{""}, formats...)[int(mode/6)%(len(formats)+1)],
		})
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.File != "-" || e.Cause == "" {
				t.Fatalf("not a plan error: %#v", err)
			}
			return
		}
		if err := p.Validate(); err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(p.Mermaid(), `"`); got != 2*len(p.Steps) {
			t.Fatalf("a label leaks a quote:\n%s", p.Mermaid())
		}
		if got := p.Warnings(); len(got) > 2*(maxWarnings+1) {
			t.Fatalf("%d warnings", len(got))
		}
		checkRoundTrip(t, p)
	})
}

func BenchmarkLargestPlan(b *testing.B) {
	src := strings.Repeat("- Move the package. ´accept: go test ./pkg/...´ ´paths: pkg/**´\n", maxSteps)
	for b.Loop() {
		mustParse(b, "plan.md", src, Options{}).Markdown()
	}
}
