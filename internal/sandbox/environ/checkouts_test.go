package environ

import (
	"os"
	"path/filepath"
	"testing"
)

func everyPath(string, string) bool { return true }

func TestReplace(t *testing.T) {
	c := newCheckouts([]string{"/app", "/app/.trees/one", "/my work/repo"}, "")
	for text, want := range map[string]string{
		"/app":                                "W",
		"/bin:/app/.bin:/app/":                "/bin:W/.bin:W/",
		"/app/.trees/one/src":                 "W/src",
		"/my work/repo/src:/my work/repos":    "W/src:/my work/repos",
		"-modfile=/app/go.mod -I/app/include": "-modfile=W/go.mod -IW/include",
		"--import file:///app/hook.mjs":       "--import file://W/hook.mjs",
		"MAPPING = {'a': '/app/src/a'}":       "MAPPING = {'a': 'W/src/a'}",
		"sqlite:////app/test.db":              "sqlite:///W/test.db",

		"/apple:/mnt/app:lib/app":      "/apple:/mnt/app:lib/app",
		"http://app/a http://host/app": "http://app/a http://host/app",
		"/app/../other:/app/.git/x":    "/app/../other:/app/.git/x",
	} {
		if got := fill(c.replace(text, everyPath), "W"); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestPathsThroughLinksAreFound(t *testing.T) {
	root := realPath(t.TempDir())
	checkout := filepath.Join(root, "repo")
	alias := filepath.Join(root, "alias")
	if err := os.MkdirAll(filepath.Join(checkout, "src"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(checkout, alias); err != nil {
		t.Fatal(err)
	}

	c := newCheckouts([]string{checkout}, "")
	if got := fill(c.replace(c.followLinks("/none:"+alias+"/src"), everyPath), "W"); got != "/none:W/src" {
		t.Errorf("in a list: got %s", got)
	}
	c = newCheckouts([]string{checkout}, alias+"/src")
	if got := fill(c.replace("-I"+alias+"/src", everyPath), "W"); got != "-IW/src" {
		t.Errorf("in flags: got %s", got)
	}
}
