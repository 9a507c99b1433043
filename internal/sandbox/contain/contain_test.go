//go:build linux || darwin

package contain

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func folder(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = resolve(t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return cmd.Dir
}

func TestSubtract(t *testing.T) {
	home := folder(t, "mkdir -p a/repo/cache a/other b; : >a/file; ln -s repo a/link")
	t.Setenv("HOME", home)
	for _, c := range []struct{ allow, deny, want string }{
		{"~/a ~/b ~/b", "", "/a /b"},
		{"~", "~/a/repo", "/a/file /a/other /b"},
		{"~/a", "~/a/link", "/a/file /a/other"},
		{"~/a/link", "~/a/repo", ""},
		{"~/a/repo/cache", "~/a/repo", "/a/repo/cache"},
		{"~/a/re", "~/a/repo", "/a/re"},
	} {
		paths := Subtract(strings.Fields(c.allow), strings.Fields(c.deny))
		if got := strings.ReplaceAll(strings.Join(paths, " "), home, ""); got != c.want || paths == nil {
			t.Errorf("%s less %s: got %q, want %q", c.allow, c.deny, got, c.want)
		}
	}
}

func TestDefaultsCoverCachesAndNothingBroad(t *testing.T) {
	home := folder(t, "mkdir -p bin .cache/tools/bin .cache/pip; : >bin/cargo; chmod +x bin/cargo")
	paths := Defaults([]string{
		"HOME=" + home, "PATH=" + home + "/bin:" + home + "/.cache/tools/bin", "GOCACHE=" + home, "GOTMPDIR=/tmp", "DENO_DIR=/", "CCACHE_DIR=.",
	}, "go")
	for path, want := range map[string]bool{
		"/dev/null": true, home + "/go/pkg/mod": true, home + "/.cache/pip/x": true,
		home + "/.profile": false, home + "/go/bin/x": false, home + "/.cache/tools/bin/x": false, "/tmp/x": false,
	} {
		if got := slices.ContainsFunc(paths, func(dir string) bool { return covers(dir, path) }); got != want {
			t.Errorf("%s is writable: %v", path, got)
		}
	}
	if _, err := os.Stat(filepath.Join(home, ".cargo")); err == nil {
		t.Error("a cache was made for a tool that is not used")
	}
}

func TestPnpmMayDownloadItselfButNotReplaceTheUsersPrograms(t *testing.T) {
	home := folder(t, ":")
	paths := Defaults([]string{"HOME=" + home, "PNPM_HOME=" + home + "/pnpm", "XDG_RUNTIME_DIR=" + home}, "pnpm")
	for path, want := range map[string]bool{"/pnpm/.tools/pnpm/10.0.0": true, "/pnpm/pnpm": false} {
		got := slices.ContainsFunc(paths, func(dir string) bool { return covers(dir, home+path) })
		if got != want {
			t.Errorf("%s is writable: %v", path, got)
		}
	}
}

func TestTempsNeverOpenAGuardedFolder(t *testing.T) {
	temp := resolve("/tmp")
	if !slices.Contains(Temps([]string{"/home/user/repo", "/tmpfs/repo"}), temp) {
		t.Error("/tmp is closed, though it holds nothing of ours")
	}
	if slices.Contains(Temps([]string{"/home/user/repo", "/tmp/a/state"}), temp) {
		t.Error("/tmp is open, though it holds our state")
	}
}

func TestPnpmStoreIsTheUsersOwn(t *testing.T) {
	for script, want := range map[string]string{
		":":                              "/.local/share/pnpm/store",
		"echo 'store-dir = ~/a' >.npmrc": "/a",
		"mkdir -p .config/pnpm; echo 'store-dir=${HOME}/b' >.config/pnpm/rc":         "/b",
		`mkdir -p .config/pnpm; echo "storeDir: '$PWD/c'" >.config/pnpm/config.yaml`: "/c",
	} {
		home := folder(t, script)
		if got := PnpmStore([]string{"HOME=" + home}); got != home+want {
			t.Errorf("%s: got %s", script, got)
		}
	}
}
