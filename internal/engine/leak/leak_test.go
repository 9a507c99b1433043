package leak_test

import (
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/internal/engine/leak"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
	"github.com/ralph-squad/ralph/worktree"
)

func TestFind(t *testing.T) {
	r := testkit.New(t, "docs/setup.md", "Log in with public-demo-1.\n")
	secrets := secret.New([]string{"API_KEY=sk-12345678", "DEMO_PASSWORD=public-demo-1"}, nil)
	repo, err := worktree.Open(r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	const lfs = `id=$(printf %064d 7); mkdir -p .git/lfs/objects/00/00; echo sk-12345678 >.git/lfs/objects/00/00/$id
		printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 12\n' $id >large`
	for _, c := range []struct {
		name, script string
		isBranch     bool
		want         string
	}{
		{"a file", `printf 'a\nkey=sk-12345678\n' >new`, false, "the value of $API_KEY in new:2"},
		{"what the base holds", "echo public-demo-1 >new", false, ""},
		{"a binary file", `printf '\0\1sk-12345678' >new`, false, "in new:1"},
		{"a name", "touch sk-12345678.txt", false, "in the name of ***.txt"},
		{"a link", "ln -s sk-12345678 link", false, "in link:1"},
		{"a file of LFS", lfs, false, "in large:"},
		{"history that does not land", "echo sk-12345678 >new; git add .; git commit -qm Add; rm new", false, ""},
		{"history", "echo sk-12345678 >new; git add .; git commit -qm Add; rm new", true, "an earlier commit's new"},
		{"a message", "git commit -q --allow-empty -m 'Use sk-12345678'", true, "the message of commit"},
		{"a branch's file", "echo sk-12345678 >new", true, "in new:1"},
		{"an author", "git commit -q --allow-empty --author='sk-12345678 <a@b.c>' -m Add", true, ""},
		{"a clean branch", "echo public-demo-1 >new", true, ""},
	} {
		commit := r.Sh("git checkout -q --detach main\n" + c.script +
			"\ngit add -A; git commit -q --allow-empty -m Work; git rev-parse HEAD")
		work := leak.Work{Base: r.Git("rev-parse", "main"), Snapshot: commit}
		if c.isBranch {
			work.History = commit
		}
		leaks, err := leak.Find(t.Context(), repo, secrets, work)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		found := len(leaks.Leaks) > 0
		if found != (c.want != "") || !strings.Contains(leaks.Failure().Summary, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, leaks.Failure().Summary, c.want)
		}
		testkit.Equal(t, c.name+" is in the history", leaks.InHistory, found && c.isBranch)
	}
}
