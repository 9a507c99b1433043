package pullrequest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

func TestParseAddress(t *testing.T) {
	for raw, want := range map[string]string{
		"https://user:secret@GitHub.com/o/r.git/": "https://github.com/o/r",
		"git@github.com:o/r.git":                  "https://github.com/o/r",
		"work:/o/r":                               "https://work/o/r",
		"ssh://git@gitlab.test:2222/g/sub/r.git":  "https://gitlab.test/g/sub/r",
		"http://gitlab.test:8080/g/r":             "http://gitlab.test:8080/g/r",
		"/srv/git/a:b/r.git":                      "",
		"../o/r":                                  "",
		"file:///srv/o/r":                         "",
		"server:r.git":                            "",
		"-oOption:o/r":                            "",
	} {
		got := ""
		if a := parseAddress(raw); a.isSet() {
			got = a.url()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", raw, got, want)
		}
	}
}

// describe returns the remote to push to, the base, the tool, the repository and any fork.
func describe(r route) string {
	var tool string
	switch f := r.forge.(type) {
	case gitHub:
		tool = fmt.Sprintf("gh %s/%s %s", f.repo.host, f.repo.path, f.fork.path)
	case gitLab:
		tool = fmt.Sprintf("glab %s/%s %s", f.repo.host, f.repo.path, f.fork.path)
	}
	return strings.TrimSpace(r.pushTo + " " + r.base + " " + tool)
}

func TestOneChoiceOfRepository(t *testing.T) {
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	write("ssh", "#!/bin/sh\n[ $2 = work ] && echo hostname ssh.github.com || echo hostname $2\n")
	write("glab", "#!/bin/sh\n[ $4 != down.test ] || echo API call failed >&2\n[ $4 = code.test ]\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GITLAB_HOST", "https://forge.test/")
	t.Setenv("GH_HOST", "")
	script := "git init -qb main && git -c user.name=A -c user.email=a@b commit -q --allow-empty -m Start"
	start := exec.Command("sh", "-c", script)
	start.Dir = dir
	if out, err := start.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	client, err := NewClient(dir, secret.New(nil, nil))
	if err != nil {
		t.Fatal(err)
	}

	remote := func(name, url string, more ...string) string {
		return fmt.Sprintf("[remote %q]\nurl = %s\n%s\n", name, url, strings.Join(more, "\n"))
	}
	tracks := func(name, branch string) string {
		return fmt.Sprintf("[branch \"main\"]\nremote = %s\nmerge = refs/heads/%s\n", name, branch)
	}
	const mine, theirs = "git@github.com:me/r.git", "https://github.com/o/r"
	origin := remote("origin", mine)
	for _, c := range []struct{ name, config, target, ghRepo, want string }{
		{name: "one remote", config: remote("any", mine), want: "any main gh github.com/me/r"},
		{name: "a fork", config: origin + remote("upstream", theirs), want: "origin main gh github.com/o/r me/r"},
		{name: "a second remote named github", config: origin + remote("github", theirs), want: "origin main gh github.com/me/r"},
		{name: "github beside a plain server", config: remote("origin", "/srv/r") + remote("github", theirs) + tracks("origin", "main"), want: "github main gh github.com/o/r"},
		{name: "set-default", config: origin + remote("team", theirs, "gh-resolved = base"), want: "origin main gh github.com/o/r me/r"},
		{name: "set-default to the fork", config: remote("origin", mine, "gh-resolved = base") + remote("upstream", theirs), want: "origin main gh github.com/me/r"},
		{name: "set-default to no remote", config: remote("origin", mine, "gh-resolved = o/r"), want: "origin main gh github.com/o/r me/r"},
		{name: "GH_REPO", config: origin, ghRepo: "o/r", want: "origin main gh github.com/o/r me/r"},
		{name: "a branch of another name", config: origin + tracks("origin", "trunk"), want: "origin trunk gh github.com/me/r"},
		{name: "a branch that tracks a local one", config: origin + tracks(".", "trunk"), want: "origin main gh github.com/me/r"},
		{name: "a remote's branch", config: origin + remote("team", theirs) + tracks("origin", "trunk"), target: "team/main", want: "origin main gh github.com/o/r me/r"},
		{name: "a push URL", config: remote("origin", theirs, "pushurl = "+mine), want: "origin main gh github.com/o/r me/r"},
		{name: "an ssh alias", config: remote("origin", "git@work:me/r"), want: "origin main gh github.com/me/r"},
		{name: "insteadOf", config: remote("origin", "hub:o/r") + "[url \"https://github.com/\"]\ninsteadOf = hub:\n", want: "origin main gh github.com/o/r"},
		{name: "GitHub Enterprise", config: remote("origin", "https://git.test/o/r"), want: "origin main gh git.test/o/r"},
		{name: "GitLab with a mirror", config: remote("origin", "git@gitlab.com:g/sub/r.git") + remote("github", theirs), want: "origin main glab gitlab.com/g/sub/r"},
		{name: "GITLAB_HOST", config: remote("origin", "git@forge.test:me/r") + remote("upstream", "https://forge.test/g/r"), want: "origin main glab forge.test/g/r me/r"},
		{name: "a GitLab that is down", config: remote("origin", "https://down.test/g/r"), want: "origin main glab down.test/g/r"},
		{name: "a login of glab's", config: remote("origin", "https://code.test/g/r"), want: "origin main glab code.test/g/r"},
	} {
		write(".git/config", c.config)
		t.Setenv("GH_REPO", c.ghRepo)
		if c.target == "" {
			c.target = "main"
		}
		chosen, err := client.routeFor(t.Context(), c.target)
		if got := describe(chosen); err != nil || got != c.want {
			t.Errorf("%s: got %q, want %q: %v", c.name, got, c.want, err)
		}
	}
}
