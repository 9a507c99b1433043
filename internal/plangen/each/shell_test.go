package each

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"
)

// oddNames would each be misread, or would make a file, if a shell took them for code.
var oddNames = []string{
	"plain.go", "2", "two words", " padded ", "it's", `say "hi"`, `back\slash`, `end\`, "*", "[a]?", "~", "#x", "a=b",
	"$HOME", "$(touch made)", "`touch made`", "x; touch made", "'; touch made; '", `"; touch made; "`, "x > made",
	"line\nbreak", "last\n\n", "tab\t", "EOF", "%s", "{}", "@ralph0@", "漢字", "caf\xe9", "\xff'\n",
}

// quotings holds commands that must print the name between the given texts.
var quotings = []struct{ command, before, after string }{
	{`printf '<%s>' {}`, "<", ">"},
	{`printf '<%s>' "{}"`, "<", ">"},
	{`printf '<%s>' '{}'`, "<", ">"},
	{`printf '<%s>' a{}b`, "<a", "b>"},
	{`printf '<%s>' "a {} b"`, "<a ", " b>"},
	{`printf '<%s>' 'a {} b'`, "<a ", " b>"},
	{`v=a; printf '<%s>' $v{}`, "<a", ">"},
	{`v={}; printf '<%s>' "$v"`, "<", ">"},
	{`printf '<%s>' {}>&1`, "<", ">"},
	{`printf '<%s>' "${none:-{}}"`, "<", ">"},
	{`printf '%s' "$(printf '<%s>' {})"`, "<", ">"},
	{`sh -c 'printf "<%s>" {}'`, "<", ">"},
	{`sh -c "printf '<%s>' '{}'"`, "<", ">"},
	{`eval 'printf "<%s>" "{}"'`, "<", ">"},
	{`printf '<%s>' {{}} {} interface{}`, "<{}><", "><interface{}>"},
	{"cat <<EOF\n<{}>\nEOF", "<", ">\n"},
}

// runShell runs a script in an empty folder, which must stay empty.
func runShell(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", script)
	cmd.Dir = t.TempDir()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%q: %v: %s", script, err, out)
	}
	made, err := os.ReadDir(cmd.Dir)
	if err != nil || len(made) > 0 {
		t.Errorf("%q made the files %v: %v", script, made, err)
	}
	return string(out)
}

func fillCommand(t *testing.T, command string, it item) string {
	t.Helper()
	script, err := newCommand(command).forItem(it)
	if err != nil {
		t.Fatal(err)
	}
	if !utf8.ValidString(script) {
		t.Errorf("a plan cannot store %q", script)
	}
	return script
}

func TestANameStaysTextInAnyQuotes(t *testing.T) {
	t.Parallel()
	for _, q := range quotings {
		// One batch for all the names also tests that its commands keep apart.
		var scripts []string
		var want strings.Builder
		for _, name := range oddNames {
			scripts = append(scripts, fillCommand(t, q.command, item{word: name}))
			want.WriteString(q.before + name + q.after)
		}
		if got := runShell(t, inSequence(scripts)); got != want.String() {
			t.Errorf("%s:\n got %q\nwant %q", q.command, got, want.String())
		}
	}
}

func TestAPlainNameIsWrittenAsItIs(t *testing.T) {
	t.Parallel()
	if got := fillCommand(t, "go vet ./{}...", item{word: "pkg/a-b/"}); got != "go vet ./pkg/a-b/..." {
		t.Errorf("got %q", got)
	}
}

func TestATrackedNameIsNeverAnOption(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"-rf", "-r f"} {
		script := fillCommand(t, `printf '<%s>' {} "{}" dir/{}`, item{word: name, tracked: true})
		want := "<./" + name + "><./" + name + "><dir/" + name + ">"
		if got := runShell(t, script); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnOddNameIsRefusedWhereNoQuotingIsSafe(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		`echo $(( {} ))`,
		`(( {} ))`,
		`echo $'{}'`,
		"cat <<'EOF'\n{}\nEOF",
		`eval echo {}`,
		`sh -c 'echo '{}`,
		`sh -c "$prefix {}"`,
		`echo "{}`,
	} {
		script, err := newCommand(command).forItem(item{word: "two words"})
		if err == nil || !strings.Contains(err.Error(), "would not take the name") {
			t.Errorf("%s gives %q, %v", command, script, err)
		}
	}
}

func FuzzANameStaysText(f *testing.F) {
	for i, name := range oddNames {
		f.Add(name, uint8(i))
	}
	f.Fuzz(func(t *testing.T, name string, choice uint8) {
		if name == "" || len(name) > 4096 || strings.Contains(name, "\x00") {
			t.Skip("no file has such a name")
		}
		q := quotings[int(choice)%len(quotings)]
		script := fillCommand(t, q.command, item{word: name})
		if got := runShell(t, script); got != q.before+name+q.after {
			t.Errorf("%q printed %q for the name %q", script, got, name)
		}
	})
}
