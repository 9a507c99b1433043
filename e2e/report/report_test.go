package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	stdhtml "html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

const (
	markup = `<script>alert(1)</script> | ]]> &amp; ![x](http://x.test/y) @someone fixes #12`
	token  = "s3cr3t-t0ken-0f-the-user"
)

// awkward runs a plan whose every text would mean something in some format.
func awkward(t *testing.T) *testkit.Repo {
	t.Parallel()
	r := testkit.New(t, "known", token) // or the work that repeats it would be held
	r.Env = append(r.Env, "MY_API_TOKEN="+token)
	r.Write(r.Note("said"), "</details></pre>\n```\n# "+markup+"\n\x1b[31m\x00\xff\ufffe "+token+"\n")
	r.Agent("talker", `cat "$SCRATCH/said"; tr -d '\000' <"$SCRATCH/said" >'<img src=x>'`)
	r.Ralph("run", r.Plan("# Plan "+markup+"\n## Group "+markup+"\n"+
		"1. Say "+markup+" ´accept: cat $SCRATCH/said´ ´id: a|b´\n"+
		"2. Break "+token+". ´run: echo x >x´ ´accept: cat $SCRATCH/said; false´\n"+
		"3. Never. ´run: true´\n"), "--attempts", "1").Want(1)
	return r
}

func tags(page string) []string {
	var names []string
	for _, match := range regexp.MustCompile(`<([a-zA-Z0-9]+)`).FindAllStringSubmatch(page, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	source := awkward(t).Ralph("report").Want(0, "1 landed, 1 failed, 1 skipped").Stdout
	lacks(t, "markdown", source, token, "\x1b", "\x00")
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := github.Convert([]byte(source), &page); err != nil {
		t.Fatal(err)
	}
	testkit.Equal(t, "elements", strings.Join(tags(page.String()), " "), "code details h2 h3 li p pre strong summary table tbody td th thead tr ul")
	testkit.Equal(t, "ends of details", strings.Count(page.String(), "</details>"), 1)
	testkit.Contains(t, "page", page.String(), "<td><code>a|b</code></td>", "&lt;script&gt;alert(1)&lt;/script&gt; | ]]&gt; &amp;amp;", "<td>landed, verified</td>")
	outsideCode := regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(page.String(), "")
	lacks(t, "what GitHub acts on", stdhtml.UnescapeString(outsideCode), "@someone", "#12")
}

func TestJUnit(t *testing.T) {
	r := awkward(t)
	testkit.Equal(t, "stdout", r.Ralph("report", "--junit", "-o", r.Note("junit.xml")).Want(0).Stdout, "")
	var got struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name    string    `xml:"name,attr"`
			Failure string    `xml:"failure"`
			Skipped *struct{} `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	source := r.Read(r.Note("junit.xml"))
	if err := xml.Unmarshal([]byte(source), &got); err != nil || len(got.Cases) != 3 {
		t.Fatalf("%v in\n%s", err, source)
	}
	testkit.Equal(t, "counts", fmt.Sprint(got.Tests, got.Failures), "3 1")
	testkit.Contains(t, "the suite", source, `skipped="1"`)
	fitsXUnit(t, source)
	testkit.Contains(t, "name", got.Cases[0].Name, "a|b Say <script>alert(1)</script> | ]]>")
	testkit.Contains(t, "failure", got.Cases[1].Failure, markup)
	testkit.Equal(t, "the last is skipped", got.Cases[2].Skipped != nil, true)
	lacks(t, "xml", source, token)
}

func TestHTMLKeepsTextAsTextAndOutlivesTheBranches(t *testing.T) {
	r := awkward(t)
	r.Ralph("clean", "--force").Want(0)
	page := r.Ralph("report", "--html").Want(0).Stdout
	testkit.Equal(t, "elements", strings.Join(tags(page), " "), "a b body code details div h1 h2 h3 h4 head html main meta p pre rect small span style summary svg title")
	testkit.Contains(t, "page", page, "Timeline", `<code>&#43;&lt;/details&gt;&lt;/pre&gt;</code>`, "exited 1 alone", "cost unknown", "default-src 'none'")
	lacks(t, "page", page, token, "\x1b", "\x00", "\xff", "ZgotmplZ", `href="http`)
}

func TestMarkdownFitsAPullRequest(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	plan := "1. Fail. ´run: false´\n"
	for i := range 1000 {
		plan += fmt.Sprintf("1. Step %d %s ´run: true´\n", i, strings.Repeat("<&>", 30))
	}
	r.Ralph("run", r.Plan(plan), "--attempts", "1").Want(1)
	if body := r.Ralph("report").Want(0, "1 failed, 1000 skipped", "No room for", "### Steps").Stdout; len(body) > 65536 {
		t.Errorf("the report has %d bytes", len(body))
	}
	testkit.Equal(t, "cases", strings.Count(r.Ralph("report", "--junit").Want(0).Stdout, "<testcase"), 1001)
}

func TestBadUsage(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	r.Ralph("report").Want(2, "no runs yet")
	r.Ralph("report", "--junit", "--html").Want(2, "not both")
	r.Ralph("run", r.Plan(twoSteps)).Want(0)
	r.Ralph("report", "nope").Want(2, `no run "nope"`)
	r.Ralph("report", "-o", "no/such/folder").Want(2, "no/such/folder")
}
