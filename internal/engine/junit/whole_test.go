package junit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	passes  = `<testcase name="good"/>`
	fails   = `<testcase name="bad"><failure/></testcase>`
	skipped = `<testcase name="later"><skipped/></testcase>`
)

func suiteOf(cases string) string { return "<testsuite>" + cases + "</testsuite>" }

func TestWhatShowsThatARunnerGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		// reports holds the files in the order in which they were written.
		reports []string
		want    bool
	}{
		"a test after the failure":  {[]string{suiteOf(fails + passes)}, true},
		"none":                      {[]string{suiteOf(passes + fails)}, false},
		"a skipped one":             {[]string{suiteOf(fails + skipped)}, false},
		"the same one again":        {[]string{suiteOf(fails + fails)}, false},
		"a later report":            {[]string{suiteOf(fails), suiteOf(passes)}, true},
		"an earlier report":         {[]string{suiteOf(passes), suiteOf(fails)}, false},
		"a runner that would speak": {[]string{`<testsuite name="pytest">` + fails + "</testsuite>"}, true},
	} {
		folder := Folder{Dir: t.TempDir(), Patterns: []string{"*.xml"}}
		for i, report := range c.reports {
			file := string(rune('z'-i)) + ".xml"
			write(t, folder.Dir, file, report)
			if err := os.Chtimes(filepath.Join(folder.Dir, file), time.Time{}, time.Unix(int64(1000+i), 0)); err != nil {
				t.Fatal(err)
			}
		}
		if got := folder.ReadSince(nil).GoesOn; got != c.want {
			t.Errorf("%s: GoesOn is %t", name, got)
		}
	}
}

func TestWhatACommandNeverCameTo(t *testing.T) {
	const workspace = "package.json packages/a/package.json packages/a/junit.xml apps/web/package.json "
	for _, c := range []struct{ command, pattern, files, want string }{
		{"npm test", "**/junit.xml", workspace + "apps/web/src/a.test.js", "apps/web has tests"},
		{"npm test", "**/junit.xml", workspace + "apps/web/src/latest.js", ""},
		{"npm test", "**/junit.xml", workspace + "apps/web/test/a.js apps/web/junit.xml", ""},
		{"npm test", "packages/*/junit.xml", workspace + "apps/web/test/a.js", ""},
		{"npm test", "**/junit.xml", workspace + "node_modules/b/package.json node_modules/b/test.js", ""},
		{"cd packages/a && npm test", "**/junit.xml", workspace + "apps/web/test/a.js", ""},
		{"mvn verify", "**/target/reports", "pom.xml a/pom.xml a/target/reports/junit.xml b/pom.xml b/src/test/B.java", "b has tests"},
		{"pytest", "**/junit.xml", "README.md out/junit.xml tests/README.md tests/test_a.py", ""},
		{"pytest && ruff check", "junit.xml", "junit.xml", "`pytest &&`"},
		{"gotestsum -- -failfast ./...", "junit.xml", "junit.xml", "-failfast"},
		{"vitest run --bail=1", "junit.xml", "junit.xml", "--bail"},
		{"pnpm -r --no-bail test --bail=0 --no-fail-fast", "junit.xml", "junit.xml", ""},
	} {
		folder := Folder{Dir: t.TempDir(), Patterns: []string{c.pattern}}
		for file := range strings.FieldsSeq(c.files) {
			write(t, folder.Dir, file, suiteOf(fails+passes))
		}
		got := folder.CutShort(c.command, folder.ReadSince(nil))
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
