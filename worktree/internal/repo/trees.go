package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// Rewrite returns a tree in which some files have other contents, given by path.
// Each keeps its mode. A path that the tree lacks is left out.
func (r *Repo) Rewrite(tree string, contents map[string]string) (string, error) {
	var entries strings.Builder
	for file, content := range contents {
		listed, err := r.Git("--literal-pathspecs", "ls-tree", "-z", "--full-tree", tree, "--", file)
		if err != nil {
			return "", err
		}
		mode, _, isFile := strings.Cut(listed, " blob ")
		if !isFile {
			continue
		}
		blob, err := r.GitWith(content, "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "%s %s\t%s\x00", mode, blob, file)
	}
	if entries.Len() == 0 {
		return r.Tree(tree)
	}
	return r.WithEntries(tree, entries.String())
}

// WithEntries returns a tree with some entries replaced, given as `git update-index -z --index-info` reads them.
func (r *Repo) WithEntries(base, entries string) (string, error) {
	dir, err := os.MkdirTemp("", "ralph-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	git := func(stdin string, args ...string) (string, error) {
		return r.Runner.Run(context.Background(), gitcmd.Call{
			Dir:     r.Common,
			Options: []string{"--git-dir", r.Common, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"},
			Env:     []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index")},
			Args:    args,
			Stdin:   stdin,
		})
	}
	if _, err := git("", "read-tree", base); err != nil {
		return "", err
	}
	if _, err := git(entries, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	tree, err := git("", "write-tree")
	return strings.TrimSpace(tree), err
}
