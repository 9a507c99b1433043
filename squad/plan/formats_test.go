package plan

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// samples holds the graph of the file in testdata that is named for each format.
var samples = map[Format]string{
	FormatRalph:       "1.1 db 1.3 2.1<1.1,db,1.3 2.2!<2.1 news<db",
	FormatSpecKit:     "T001* T002<T001 T003<T001 T004<T002,T003 T004b<T002,T003,T004 T005<T004b",
	FormatKiro:        "1* 2.1<1 2.2<2.1 3<2.2 3.1<3 3.2<3 4<3.1,3.2",
	FormatOpenSpec:    "1.1* 1.2<1.1 2.1<1.2 2.2<2.1",
	FormatRalphy:      "L7* L8<L7 L10<L8",
	FormatRalphyYAML:  "#1* #2<#1 #3<#2,#4 #4<#1 #5<#3",
	FormatPRDJSON:     "US-1* US-2<US-3 US-3<US-1",
	FormatTaskMaster:  "1* 2<1 3! 4<2,3",
	FormatSuperpowers: "1* 2<1",
	FormatRalphex:     "1* 2<1 2a<2",
	FormatBMAD:        "1.1* 1.2<1.1",
	FormatCursor:      "table* list<table show<table docs<list,show",
	FormatGSD:         "1 2!<1 3<2",
	FormatBacklog:     "task-7",
	FormatHeadings:    "1* 2<1",
	FormatTable:       "TASK-001* TASK-002<TASK-003 TASK-003<TASK-001",
	FormatList:        "#1* #2<#1",
	FormatBeads:       "sw-1* sw-2<sw-1 sw-3 sw-4!<sw-3",
}

func sample(t testing.TB, format Format) (name, src string) {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join("testdata", string(format)+".*"))
	if len(names) != 1 {
		t.Fatalf("samples of %s: %q", format, names)
	}
	b, err := os.ReadFile(names[0])
	if err != nil {
		t.Fatal(err)
	}
	return "plan" + filepath.Ext(names[0]), string(b)
}

func TestFormats(t *testing.T) {
	t.Parallel()
	for _, format := range formats {
		name, src := sample(t, format)
		for _, p := range []*Plan{
			mustParse(t, name, src, Options{}),
			mustParse(t, "-", src, Options{}),
			mustParse(t, "-", src, Options{Format: format}),
		} {
			if p.Format != format || graph(p) != samples[format] {
				t.Errorf("%s: read as %s: %s", format, p.Format, graph(p))
			}
			if !readsAs(p.write(false), p.Steps) {
				t.Errorf("%s does not read back:\n%s", format, p.write(false))
			}
		}
	}
}

func TestFormatsAsEditorsSaveThem(t *testing.T) {
	t.Parallel()
	replace := func(pattern, with string) func(string) string {
		return func(s string) string { return regexp.MustCompile(pattern).ReplaceAllString(s, with) }
	}
	encode := func(e encoding.Encoding) func(string) string {
		return func(s string) string {
			out, err := e.NewEncoder().String(s)
			if err != nil {
				t.Fatal(err)
			}
			return out
		}
	}
	const all = ".md .json .jsonl .yaml"
	for _, c := range []struct {
		name, kinds string
		save        func(string) string
	}{
		{"CRLF", all, replace(`\n`, "\r\n")},
		{"CR", all, replace(`\n`, "\r")},
		{"BOM", all, encode(unicode.UTF8BOM)},
		{"UTF-16LE", all, encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))},
		{"UTF-16BE", all, encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))},
		{"Windows-1252", all, encode(charmap.Windows1252)},
		{"no final newline", all, strings.TrimSpace},
		{"trailing spaces", all, replace(`\n`, "  \n")},
		{"tabs", all, func(s string) string { return replace(`(?m)^ {2,3}`, "\t")(replace(`(?m)^    `, "\t\t")(s)) }},
		{"no-break spaces", all, replace(` `, "\u00a0")},
		{"stars", ".md", replace(`(?m)^( *)- `, "$1* ")},
		{"typed bullets", ".md", replace(`(?m)^- `, "•\t")},
		{"colours", ".md", replace(`(?m)^(- |#)(.*)`, "\x1b[1m$1$2\x1b[0m")},
		{"minified", ".json", replace(`\n *`, "")},
		{"fenced", ".json .yaml", replace(`(?s).+`, "```\n$0```\n")},
	} {
		for _, format := range formats {
			name, src := sample(t, format)
			if !slices.Contains(strings.Fields(c.kinds), filepath.Ext(name)) {
				continue
			}
			if format == FormatCursor && c.name == "stars" {
				continue // Its lists are YAML.
			}
			want := mustParse(t, name, src, Options{})
			got, err := Parse(name, []byte(c.save(src)), Options{})
			if err != nil {
				t.Errorf("%s, %s: %v", format, c.name, err)
			} else if got.Format != format || !slices.EqualFunc(got.Steps, want.Steps, sameWork) {
				t.Errorf("%s, %s:\n got %+v\nwant %+v", format, c.name, got, want)
			}
		}
	}
}

// sameWork leaves out the prose, which is passed on as it was typed.
func sameWork(a, b Step) bool {
	a.Body, a.Context = b.Body, b.Context
	return sameStep(a, b)
}

func TestFormatRules(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, src, want string }{
		{"tasks.md", "- [ ] T001 [P] a\n- [ ] T002 [P] b\n### More\n- [ ] T003 [P] c\n- [ ] T003 d", "T001 T002 T003<T001,T002 T003-2<T003"},
		{"tasks.md", "- [ ] T001 a ´accept: true´\n- [ ] T002 b", "T001 T002<T001"},
		{".kiro/specs/a/tasks.md", "- [ ] 1. a\n- [ ] 2. b\n- [ ] 3. c\n- [ ] 4. d\n- [ ] 5. e\n\n´´´json\n" +
			`{"waves": [{"tasks": ["2", "4"]}, {"tasks": ["3"]}]}` + "\n´´´", "1 2<1 3<2,4 4<1 5<3"},
		{"tasks.yaml", "tasks:\n  - title: a\n\tcompleted: yes\n  - b", "#1* #2<#1"},
		{"tasks.json", `{"tasks": [{"title": "a", "parallel_group": 1}, {"title": "b", "parallel_group": 1}]}`, "#1 #2"},
		{"tasks.json", `{"tasks": [{"id": 1, "title": "a", "status": "pending"}, {"id": 2, "title": "b"}]}`, "1 2<1"},
		{"tasks.json", `{"tasks": [{"id": 1, "title": "a", "dependencies": []}, {"id": 2, "title": "b"}]}`, "1 2"},
		{"tasks.json", `{"next": {"tasks": [{"id": 9, "title": "a"}]}, "master": {"tasks": [{"id": 1, "title": "b"}]}}`, "1"},
		{"tasks.json", `{"tasks": [{"id": 1.0, "title": "a"}, {"id": 2, "title": "b", "dependencies": [1, null]}]}`, "1 2<1"},
		{"prd.json", `{"userStories": [{"id": "a", "title": "a", "priority": 1, "dependsOn": ["b"]}, {"id": "b", "title": "b", "priority": 2}]}`, "a<b b"},
	} {
		if got := graph(mustParse(t, c.name, c.src, Options{})); got != c.want {
			t.Errorf("%q: got %s, want %s", c.src, got, c.want)
		}
	}
}
