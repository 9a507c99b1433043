package junit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func describe(report Report) string {
	var lines []string
	for _, test := range report.Tests {
		lines = append(lines, fmt.Sprintf("%s %s", test.Status, test.Name))
	}
	return strings.Join(lines, "; ")
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestDialects(t *testing.T) {
	cases := map[string]struct{ xml, tests, incomplete string }{
		"pytest": {
			xml: `<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest">
				<testcase classname="tests.test_a" name="test_ok[a[1]]>]" time="0.001"/>
				<testcase classname="tests.test_a" name="test_bad"><failure message="assert 0">E</failure></testcase>
				<testcase classname="tests.test_a" name="test_setup"><error message="failed on setup"/></testcase>
				<testcase classname="tests.test_a" name="test_later"><skipped type="pytest.xfail"/></testcase>
				</testsuite></testsuites>`,
			tests: "passed tests.test_a::test_ok[a[1]]>]; failed tests.test_a::test_bad; " +
				"failed tests.test_a::test_setup; skipped tests.test_a::test_later",
		},
		"pytest that cannot import a file": {
			xml: `<testsuites><testsuite name="pytest">
				<testcase classname="" name="tests.test_a"><error message="collection failure"/></testcase>
				</testsuite></testsuites>`,
			tests:      "failed pytest::tests.test_a",
			incomplete: "no test ran",
		},
		"Jest": {
			xml: `<testsuites name="jest tests"><testsuite name="undefined">
				<testcase classname=" adds" name=" adds"></testcase>
				<testcase classname="sum carries" name="sum carries"><failure>Error</failure></testcase>
				</testsuite></testsuites>`,
			tests: "passed adds; failed sum carries",
		},
		"Jest, with files and a message that XML forbids": {
			xml: `<testsuites><testsuite name="undefined">
				<testcase classname=" adds" name=" adds" file="a.js"><failure>` + "\x00\x1b\uffff" + `</failure></testcase>
				<testcase classname=" adds" name=" adds" file="b.js"/></testsuite>
				<testsuite name="c.js"><testcase classname="Test suite failed to run" name="c.js" file="c.js"><error/></testcase>
				</testsuite></testsuites>`,
			tests: "failed a.js::adds; passed b.js::adds; failed Test suite failed to run::c.js",
		},
		"Jest, with an empty title": {
			xml: `<testsuite name="undefined"><testcase classname="" name="" file="a.js"/>
				<testcase classname=" " name=" "><failure/></testcase></testsuite>`,
			tests: "passed a.js::(no title); failed (no title)",
		},
		"pytest that was stopped": {
			xml:        `<testsuite name="pytest"><testcase classname="a" name="b"/><testcase time="0.0"/></testsuite>`,
			tests:      "passed a::b",
			incomplete: "stopped in the middle",
		},
		"gotestsum after os.Exit": {
			xml:        `<testsuite><testcase classname="m" name="TestA"><failure>=== RUN   TestA</failure></testcase></testsuite>`,
			tests:      "failed m::TestA",
			incomplete: "m::TestA ended its process",
		},
		"Vitest": {
			xml: `<testsuites name="vitest tests"><testsuite name="a.test.ts">
				<testcase classname="a.test.ts" name="sum &gt; adds"><skipped/></testcase></testsuite></testsuites>`,
			tests: "skipped a.test.ts::sum > adds",
		},
		"node, with a case outside any suite": {
			xml: `<testsuites><testcase classname="test" name="top"><failure/></testcase>
				<testsuite name="a"><testsuite name="b"><testcase classname="test" name="deep"/></testsuite></testsuite>
				</testsuites>`,
			tests: "failed test::top; passed test::deep",
		},
		"gotestsum": {
			xml: `<testsuites><testsuite name="m/a"><properties><property name="go.version" value="go1"/></properties>
				<testcase classname="m/a" name="TestA/sub"><failure>=== RUN   TestA/sub&#xA;--- FAIL: TestA/sub</failure></testcase></testsuite>
				<testsuite name="m/b"><testcase classname="" name="TestMain"><failure/></testcase></testsuite></testsuites>`,
			tests: "failed m/a::TestA/sub; failed m/b::TestMain",
		},
		"gotestsum after a panic": {
			xml: `<testsuites><testsuite name="m"><testcase classname="m" name="TestA">
				<failure>--- FAIL: TestA&#xA;panic: nil map</failure></testcase></testsuite></testsuites>`,
			tests:      "failed m::TestA",
			incomplete: "m::TestA panicked",
		},
		"Surefire": {
			xml: `<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" name="a.ATest" time="1,024.5">
				<testcase name="flaky" classname="a.ATest"><flakyFailure message="once"/></testcase>
				<testcase name="bad" classname="a.ATest"><failure><![CDATA[<1>]]></failure><rerunFailure/></testcase>
				</testsuite>`,
			tests: "passed a.ATest::flaky; failed a.ATest::bad",
		},
		"another kind of XML":    {xml: `<failsafe-summary><completed>1</completed></failsafe-summary>`},
		"an empty file":          {incomplete: "holds no XML"},
		"a file that breaks off": {xml: `<testsuite><testcase name="a"/><testc`, incomplete: "cannot be read"},
	}
	for name, c := range cases {
		folder := Folder{Dir: t.TempDir(), Patterns: []string{"report.xml"}}
		write(t, folder.Dir, "report.xml", c.xml)
		report := folder.ReadSince(nil)
		if got := describe(report); got != c.tests {
			t.Errorf("%s: tests are %q, want %q", name, got, c.tests)
		}
		if !strings.Contains(report.Incomplete, c.incomplete) || (report.Incomplete == "") != (c.incomplete == "") {
			t.Errorf("%s: Incomplete is %q, want %q", name, report.Incomplete, c.incomplete)
		}
	}
}

func TestFailuresThatReportsLeaveOut(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[2m     Errors \x1b[22m \x1b[1m\x1b[31m1 error\x1b[39m\x1b[22m\n":                 "Vitest",
		`Jest: Coverage for lines (50%) does not meet "global" threshold (90%)`:                "Jest",
		"!!!!!!!! stopping after 1 failures !!!!!!!!":                                          "pytest stopped",
		"warning: 3/5 tests were not run due to test failure (run with --no-fail-fast)":        "nextest",
		" ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  a@1.0.0 test":                                     "pnpm",
		"Test Suites: 1 failed, 1 of 3 total":                                                  "Jest",
		"Test Suites: 1 failed, 2 passed, 3 total":                                             "",
		"[INFO] b ........ SKIPPED":                                                            "Maven",
		"FAIL Required test coverage of 90% not reached.":                                      "pytest",
		"[ERROR] org.apache.maven.surefire.booter.SurefireBooterForkException: The forked VM":  "Surefire",
		"[ERROR] Failed to execute goal x:compile on project b: Compilation failure":           "a module",
		"[ERROR] Failed to execute goal x:test on project a: There are test failures.":         "",
		"[ERROR] Tests run: 2, Failures: 0, Errors: 1\n      Tests  1 failed | 6 passed (7)\n": "",
	} {
		if got := Unreported(output); !strings.HasPrefix(got, want) || (got == "") != (want == "") {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func reportOf(test string) string { return `<testsuite><testcase name="` + test + `"/></testsuite>` }

func TestOnlyWhatWasWrittenSinceIsRead(t *testing.T) {
	folder := Folder{Dir: t.TempDir(), Patterns: []string{"./out/", "*.xml"}}
	write(t, folder.Dir, "out/deep/stale.xml", reportOf("stale"))
	write(t, folder.Dir, "tracked.xml", reportOf("tracked"))
	write(t, folder.Dir, "settings.xml", "<settings/>")
	if err := folder.RemoveReports(func(path string) (bool, error) { return path == "tracked.xml", nil }); err != nil {
		t.Fatal(err)
	}
	before := folder.List()
	if len(before) != 2 || before["out/deep/stale.xml"] != nil {
		t.Errorf("these files are left: %v", before)
	}

	elsewhere := t.TempDir()
	write(t, elsewhere, "linked.xml", reportOf("linked"))
	if err := os.Symlink(filepath.Join(elsewhere, "linked.xml"), filepath.Join(folder.Dir, "link.xml")); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mkfifo(filepath.Join(folder.Dir, "fifo.xml"), 0o644); err != nil {
		t.Fatal(err)
	}
	write(t, folder.Dir, "out/deep/new.xml", reportOf("new"))
	write(t, folder.Dir, "out/notes.txt", "no report")
	report := folder.ReadSince(before)
	if describe(report) != "passed new" || report.Incomplete != "" {
		t.Errorf("read %+v", report)
	}
}

func TestAHugeReportIsNotRead(t *testing.T) {
	folder := Folder{Dir: t.TempDir(), Patterns: []string{"*.xml"}}
	write(t, folder.Dir, "huge.xml", reportOf("a"))
	if err := os.Truncate(filepath.Join(folder.Dir, "huge.xml"), maxBytes+1); err != nil {
		t.Fatal(err)
	}
	report := folder.ReadSince(nil)
	if len(report.Tests) > 0 || !strings.Contains(report.Incomplete, "larger than") {
		t.Errorf("read %+v", report)
	}
}
