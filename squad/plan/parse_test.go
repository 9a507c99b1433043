package plan

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// md lets a test write ´ where a raw string cannot hold a backtick.
func md(s string) string { return strings.ReplaceAll(s, "´", "`") }

func mustParse(t testing.TB, name, src string, opts Options) *Plan {
	t.Helper()
	p, err := Parse(name, []byte(md(src)), opts)
	if err != nil {
		t.Fatalf("%v\n%s", err, clip(src))
	}
	return p
}

// graph writes each step as its id, "*" if done, "!" if it needs approval,
// "?" if it is held, and "<" before its dependencies.
func graph(p *Plan) string {
	var out []string
	for _, s := range p.Steps {
		word := s.ID
		if s.Done {
			word += "*"
		}
		if s.Approval {
			word += "!"
		}
		if s.Hold {
			word += "?"
		}
		if len(s.After) > 0 {
			word += "<" + strings.Join(s.After, ",")
		}
		out = append(out, word)
	}
	return strings.Join(out, " ")
}

func TestGraph(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, src, want string }{
		{"bullets run in parallel", "- a\n- b", "1.1 1.2"},
		{"any bullet", "* a\n+ b\n- c", "1.1 1.2 1.3"},
		{"loose bullets", "- a\n\n- b\n", "1.1 1.2"},
		{"numbers run in sequence", "1. a\n1. b\n7) c", "1.1 1.2<1.1 1.3<1.2"},
		{"numbers after text", "Do this:\n1. a\nthen\n2. b", "1.1 1.2<1.1"},
		{"bullets between numbers", "1. a\n- b\n- c\n\n2. d", "1.1 1.2<1.1 1.3<1.1 1.4<1.2,1.3"},
		{"groups run in order", "# T\n## A\n- a\n- b\n## B\n- c\n- d", "1.1 1.2 2.1<1.1,1.2 2.2<1.1,1.2"},
		{"groups without steps are not counted", "# T\nx\n## A\ny\n## B\n- a\n### C\n- b", "1.1 2.1<1.1"},
		{"underlined headings", "A\n===\n- a\n\nB\n---\n- b", "1.1 2.1<1.1"},
		{"heading without its space", "- a\n\n##B\n- b", "1.1 2.1<1.1"},
		{"nested lists are not steps", "- a\n  - x\n\t- y\n- b", "1.1 1.2"},
		{"bullets under a number", "1. a\n  - x\n  - y\n2. b\n  - z", "1.1 1.2<1.1"},
		{"a plain checklist runs in order", "- [ ] a\n- [x] b\n- [X] c\n- [ ] d", "1.1 1.2*<1.1 1.3*<1.1,1.2 1.4<1.1,1.3"},
		{"a checklist with a key runs in parallel", "- [ ] a ´accept: true´\n- [ ] b", "1.1 1.2"},
		{"approval is not a key", "- [ ] a\n- [ ] b [approval]", "1.1 1.2!<1.1"},
		{"only checkboxes are steps", "## Notes\n- n\n## Work\n- [ ] a\n- plain\n- [ ] b", "1.1 1.2<1.1"},
		{"checkboxes under a plain item", "- Area\n  - [ ] a\n  - [ ] b", "1.1 1.2<1.1"},
		{"checkboxes as the detail of a step", "- a ´accept: true´\n  - [ ] x\n- b", "1.1 1.2"},
		{"a link is no checkbox", "- [x](http://localhost) a\n- b", "1.1 1.2"},
		{"word processor bullets", "• a\n• b\n\n– c", "1.1 1.2 1.3"},
		{"hasty checkboxes", "-[ ] a\n[x] b\n☐ c", "1.1 1.2*<1.1 1.3<1.1,1.2"},
		{"an indented list", "# T\n\n    - a\n    - b", "1.1 1.2"},
		{"an indented list under text", "# T\nDo these:\n\t- a\n\t- b", "1.1 1.2"},
		{"fences", "- a\n\n´´´\n- no\n# no\n´´´\n~~~\n- [ ] no\n~~~\n- b", "1.1 1.2"},
		{"comments", "- a\n<!--\n- [ ] no\n\n# no\n-->\n- b <!-- [approval] -->", "1.1 1.2"},
		{"a comment that opens in a step", "- a <!-- later:\n- no\n-->\n- b", "1.1 1.2"},
		{"a comment that opens in text", "Intro <!--\n\n- no\n\n-->\n- a", "1.1"},
		{"comment marks as text", "- Strip <!-- marks\n- b\n- Keep --> arrows\n- Strip ´<!--´\n- and -->", "1.1 1.2 1.3 1.4 1.5"},
		{"numbers under a number", "1. a\n  1. x\n  2. y\n2. b", "1.1 1.2<1.1"},
		{"text and a fence under a number", "1. a\n\n  ´id: a´\n2. b\n  ´´´ralph-task\n  {\"after\": []}\n  ´´´\n", "a 1.2"},
		{"numbers set flush right", " 9. a\n10. b", "1.1 1.2<1.1"},
		{"a checklist that quotes a path", "- [ ] Support ´path: x´\n- [ ] b", "1.1 1.2<1.1"},
		{"quotes", "> - no\n\n- a", "1.1"},
		{"details", "<details>\n- a\n</details>", "1.1"},
		{"front matter", "---\ntags:\n- no\n---\n- a", "1.1"},
		{"after replaces the order", "1. a ´id: a´\n2. b\n3. c ´after: a´\n4. d ´after: none´\n5. e", "a 1.2<a 1.3<a 1.4 1.5<1.2,1.3,1.4"},
		{"after looks ahead", "- a ´after: b, 1.3´\n- b ´id: b´\n- c", "1.1<b,1.3 b 1.3"},
		{"a later group waits for all", "- a ´id: a´\n- b ´after: a´\n# B\n- c", "a 1.2<a 2.1<1.2"},
		{"approval before keys", "- a [approval] ´accept: true´\n- b [Approval]", "1.1! 1.2!"},
		{"approval in a sentence", "- Explain the [approval] mark", "1.1"},
		{"hold", "- a [hold] ´accept: true´\n- b [approval] [Hold]\n- c [hold](http://localhost)", "1.1? 1.2!? 1.3"},
		{"hold in a sentence", "- Explain the [hold] mark", "1.1"},
		{"hold in a heading", "# A [hold]\n- [ ] a\n# B\n- [ ] b", "1.1? 2.1<1.1"},
		{"hold in a fence", "- a\n  ´´´ralph-task\n  {\"hold\": true}\n  ´´´", "1.1?"},
		{"task fences", "1. a\n   ´´´ralph-task\n   {\"id\": \"a\"}\n   ´´´\n2. b\n   ´´´ralph-task\n   {\"id\": \"b\", \"after\": []}\n   ´´´", "a b"},
		{"ids that look like types", "- a ´id: 1´\n- b ´id: string´\n- c ´id: Api´", "1 1.2 Api"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := graph(mustParse(t, "plan.md", c.src, Options{})); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestStep(t *testing.T) {
	t.Parallel()
	one := func(s string) []string { return []string{s} }
	for _, c := range []struct {
		src  string
		want Step
	}{
		{"- Do ´x´. ´accept: a´ ´accept: b´ ´accept-file: c d´", Step{Title: "Do `x`.", Accept: []string{"a", "b"}, AcceptFiles: one("c d")}},
		{"- Do ´paths: a/**, b/{c,d} e\\ f´ ´provider: codex´ ´model: big´", Step{Title: "Do", Paths: []string{"a/**", "b/{c,d}", `e\ f`}, Provider: "codex", Model: "big"}},
		{"- ´run: make´", Step{Title: "make", Run: "make"}},
		{"- Do ´´ accept: test -z \"´ls´\" ´´", Step{Title: "Do", Accept: one("test -z \"`ls`\"")}},
		{"- Do ´Accept:true´", Step{Title: "Do", Accept: one("true")}},
		{"- Do ´accept: test 'a  b' = \"\\*\"´", Step{Title: "Do", Accept: one(`test 'a  b' = "\*"`)}},
		{"- Do ´accept: go test\n  ./...´", Step{Title: "Do", Accept: one("go test ./...")}},
		{"- Do\n  - ´accept: a´\n  - more", Step{Title: "Do", Body: "- more", Accept: one("a")}},
		{"- Do\n\n  More.\n  ´´´\n  ´accept: no´\n  ´´´", Step{Title: "Do", Body: "More.\n```\n`accept: no`\n```"}},
		{"- Do <!-- ´accept: no´ -->", Step{Title: "Do"}},
		{"- ´accept: a´ Do", Step{Title: "Do", Accept: one("a")}},
		{"- ´id: db´ Do", Step{ID: "db", Title: "Do"}},
		{"- Send ´Accept: text/html´ and ´mode: fast´", Step{Title: "Send `Accept: text/html` and `mode: fast`"}},
		{"- Add ´id: string´ to ´model: User´", Step{Title: "Add `id: string` to `model: User`"}},
		{"-\u00a0Do\u00a0it ´accept:\u00a0go\u00a0vet´ ´accept: grep '\u00a0' a´", Step{Title: "Do it", Accept: []string{"go vet", "grep '\u00a0' a"}}},
		{"\x1b[32m- Do\x1b[0m", Step{Title: "Do"}},
		{"# T\nAll.\n## A\nOnly A.\n## B\nOnly B.\n- Do", Step{Title: "Do", Group: "B", Context: "All.\n\n**A**\n\nOnly A.\n\nOnly B."}},
		{"# T\nAll.\n## A\nOnly A.\n- x\n## B\nOnly B.\n- Do", Step{ID: "2.1", Title: "Do", Group: "B", Context: "All.\n\nOnly B.", After: one("1.1")}},
		{"# T ´provider: codex´\n´accept: all´\n- Do ´accept: own´", Step{Title: "Do", Group: "T", Provider: "codex", Accept: []string{"own", "all"}}},
		{"- Do\n  ´´´ralph-task\n  {\"binding\": {\"provider\": \"p\", \"model\": \"m\"}, \"accept\": \"a\\nb\"}\n  ´´´", Step{Title: "Do", Provider: "p", Model: "m", Accept: one("a\nb")}},
	} {
		steps := mustParse(t, "plan.md", c.src, Options{}).Steps
		got := steps[len(steps)-1]
		if got.Line = 0; c.want.ID == "" {
			c.want.ID = "1.1"
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q:\n got %#v\nwant %#v", c.src, got, c.want)
		}
	}
}

func TestOptions(t *testing.T) {
	t.Parallel()
	const list = "# A\n- [ ] a\n- [ ] b\n# B\n- [ ] c\n- [ ] d"
	for _, c := range []struct {
		src  string
		opts Options
		want string
	}{
		{list, Options{Order: OrderParallel}, "1.1 1.2 2.1<1.1,1.2 2.2<1.1,1.2"},
		{"1. a\n2. b\n3. c ´after: 1.1´", Options{Order: OrderParallel}, "1.1 1.2 1.3<1.1"},
		{"- a ´after: 1.3´\n- b\n- c", Options{Order: OrderSerial}, "1.1<1.3 1.2<1.1 1.3"},
		{list, Options{Unit: UnitHeading}, "1 2<1"},
		{list + " [hold]", Options{Unit: UnitHeading}, "1 2?<1"},
		{list, Options{Unit: UnitHeading, Order: OrderParallel}, "1 2"},
		{"# T\n## A\nProse.\n## B\nMore.", Options{Unit: UnitHeading}, "1 2<1"},
		{list, Options{Format: FormatRalphy}, "L2 L3<L2 L5<L3 L6<L5"},
	} {
		if got := graph(mustParse(t, "plan.md", c.src, c.opts)); got != c.want {
			t.Errorf("%q with %+v: got %s, want %s", c.src, c.opts, got, c.want)
		}
	}
	s := mustParse(t, "plan.md", "# A\n- [x] a ´accept: old´\n- [ ] b ´accept: one´\n- [ ] c ´accept: two´", Options{Unit: UnitHeading}).Steps[0]
	if got := fmt.Sprint(s.Title, s.Accept, s.Body); got != "A[one two]- [x] a\n- [ ] b\n- [ ] c" {
		t.Errorf("a section became %q", got)
	}
	for _, opts := range []Options{{Format: "speckit"}, {Order: "parrallal"}, {Unit: "headings"}} {
		if _, err := Parse("plan.md", []byte("- a"), opts); err == nil || !strings.Contains(err.Error(), "did you mean") {
			t.Errorf("%+v: %v", opts, err)
		}
	}
}

// wantError checks a refusal's place, cause and fix.
func wantError(t *testing.T, name, src string, line int, cause, fix string) {
	t.Helper()
	_, err := Parse(name, []byte(md(src)), Options{})
	place := name + ": "
	if line > 0 {
		place = fmt.Sprintf("%s:%d: ", name, line)
	}
	if _, ok := errors.AsType[*Error](err); !ok || !strings.HasPrefix(err.Error(), place) ||
		!strings.Contains(err.Error(), md(cause)) || !strings.Contains(err.Error(), md(fix)) {
		t.Errorf("%q:\n got %v\nwant %s%s; %s", clip(src), err, place, cause, fix)
	}
}

func TestErrors(t *testing.T) {
	t.Parallel()
	task := func(json string) string { return "- a\n  ´´´ralph-task\n  " + json + "\n  ´´´" }
	for _, c := range []struct {
		src        string
		line       int
		cause, fix string
	}{
		{"", 0, "no steps", "list item"},
		{"´´´markdown\n- a\n´´´", 1, "no steps outside this code fence", "remove the fence"},
		{"Steps:\n\n    - a", 3, "indented by four spaces", "remove the indent"},
		{"- a ´path: x´", 1, "is not a key", "´paths:´"},
		{"PK\x03\x04\x00", 1, "not a text file", "UTF-8"},
		{"-\x00 \x00a\x00", 1, "UTF-16 without a byte order mark", "UTF-8"},
		{"- 漢\n- caf\xe9", 2, "not UTF-8", "save the file as UTF-8"},
		{"- a ´id: x´\n- b ´id: x´", 2, `duplicate id "x", first used on line 1`, "of its own"},
		{"- a ´id: api´\n- b ´after: apj´", 2, `unknown id "apj"`, `did you mean "api"`},
		{"1. a ´after: 1.2´\n2. b", 1, "cycle: 1.1 waits for 1.2 waits for 1.1", "change one"},
		{"- a ´after: 1.1´", 1, "cycle", "change one"},
		{"- a ´id: none´", 1, "could not name", "one word"},
		{"- a\n- b ´accept:´", 2, "empty value", "inside the backticks"},
		{"- a ´accept: true", 1, "never closed", "accept: COMMAND"},
		{"- a ´accept: test ´ls´ = a´", 1, "ends this command early", "´´"},
		{"- a ´accept go test´", 1, "lacks its colon", "accept: COMMAND"},
		{"- a ´run: x´ ´run: y´", 1, "set twice", "&&"},
		{"- a ´run: x´ ´provider: codex´", 1, "both", "keep one"},
		{"- a ´accept-file: ../x´", 1, "not a path inside", "root"},
		{"- a ´paths: a/[b´", 1, "malformed", "close each"},
		{"# T\n´run: make´\n- a", 2, "outside any step", "list item"},
		{"- [ ] a\n- b ´accept: true´", 2, "applies to no step", "only they are steps"},
		{"- a\n\n´´´\n- b", 3, "never closed", "close it"},
		{"- a\n\n<!--\n- b", 3, "never closed", "close it"},
		{task(`{"aftr": []}`), 3, `unknown key "aftr"`, `did you mean "after"`},
		{task(`{"binding": {"mdoel": "x"}}`), 3, `unknown key "binding.mdoel"`, `did you mean "model"`},
		{task(`{"id": "a", "id": "b"}`), 3, `"id"`, "keep one"},
		{task(`{"id": 3}`), 3, "wrong type", "in quotes"},
		{task(`{id: a}`), 3, "not valid JSON", "one object"},
		{"- a\n  ´´´ralph_task\n  {}\n  ´´´", 2, "sets nothing", "ralph-task"},
	} {
		wantError(t, "plan.md", c.src, c.line, c.cause, c.fix)
	}
	wantError(t, "prd.json", "{\n\"userStories\": [1,]}", 2, "not valid JSON", "comma")
	wantError(t, "prd.json", "// stories\n{}", 1, "not valid JSON", "no comments")
	wantError(t, "prd.json", `{"name": "x"}`, 0, "no steps", "userStories")
	wantError(t, "tasks.yaml", "tasks:\n- title: a: b", 2, "not valid YAML", "in quotes")
	wantError(t, "tasks.yaml", "tasks:\n- title: a\n  completed: maybe", 3, `"maybe"`, "true or false")
	wantError(t, "tasks.yaml", "tasks:\n- completed: true", 2, "no title", `"title"`)
	wantError(t, "tasks.yaml", "tasks:\n- title: a\n  title: b", 3, `"title" is set twice`, "keep one")
	wantError(t, "prd.json", "{\"tasks\": [\"a\"],\n\"tasks\": [\"b\"]}", 2, `"tasks" is set twice`, "keep one")
}

func TestNearMisses(t *testing.T) {
	t.Parallel()
	for key, slips := range map[string]string{
		"accept":      "acept|accpet|accepts|acceptance|accept |Acccept",
		"accept-file": "accept_file|acceptfile|accept-files|accept file|acept-file",
		"paths":       "pahts|patsh",
		"after":       "aftr|afer",
		"run":         "rnu|runn",
		"provider":    "provder",
		"model":       "mdoel",
	} {
		for slip := range strings.SplitSeq(slips, "|") {
			for _, item := range []string{"- ", "- [ ] ", "1. "} {
				wantError(t, "plan.md", "# T\n"+item+"Do it. ´"+slip+": x´", 2, "is not a key", "did you mean ´"+key+":´")
			}
		}
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	var nested, aliases strings.Builder
	for i := range maxDepth + 1 {
		nested.WriteString(strings.Repeat("  ", i) + "- a\n")
	}
	aliases.WriteString("a0: &a0 " + strings.Repeat("x", 1000) + "\n")
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&aliases, "a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	group := "# G\n" + strings.Repeat("- a\n", 1001)
	wantError(t, "p.md", strings.Repeat("x", MaxSize+1), 0, "larger than 8 MB", "split")
	wantError(t, "p.md", strings.Repeat("\n", maxLines+1), 0, "more than 200000 lines", "split")
	wantError(t, "p.md", strings.Repeat("- a\n", maxSteps+1), 0, "more than 10000 steps", "split")
	wantError(t, "p.md", group+group, 2003, "more than 1000000 dependencies", "single step")
	wantError(t, "p.md", nested.String(), maxDepth+1, "nested more than 32 deep", "flatten")
	wantError(t, "p.md", strings.Repeat("> ", 100_000), 1, "nested more than 32 deep", "flatten")
	wantError(t, "p.md", "- a ´id: "+strings.Repeat("x", maxIDLength+1)+"´", 1, "longer than 256", "shorten")
	wantError(t, "p.json", `{"tasks":`+strings.Repeat("[", 40)+strings.Repeat("]", 40)+"}", 1, "nested more than 32 deep", "flatten")
	wantError(t, "p.yaml", aliases.String(), 1, "expands to more than", "split")
	if p := mustParse(t, "p.md", strings.Repeat("1. a\n", maxSteps), Options{}); len(p.Steps) != maxSteps {
		t.Errorf("read %d steps at the limit", len(p.Steps))
	}
}
