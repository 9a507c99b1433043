package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/trailers"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// logEntry is a commit, with what it changed against its first parent.
type logEntry struct {
	id, parent, message string
	trailers            []string
	edits               map[string]fileEdit
	// position is greater than that of any ancestor.
	position int
}

// fileEdit holds the mode and blob of a path before and after a commit.
type fileEdit struct{ before, after string }

func (c *logEntry) touchesAny(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, touched := c.edits[path]
		return touched
	})
}

// readLog returns the commits that revisions select, oldest first.
func readLog(r *repo.Repo, revisions []string) ([]*logEntry, error) {
	out, err := r.GitWith(strings.Join(revisions, "\n")+"\n", "log", "--stdin", "--topo-order", "--reverse", "-z",
		"--format=%H %P%n%B", "--encoding=UTF-8", "--no-show-signature", "--no-color", "--root", "--raw",
		"--no-abbrev", "--no-renames", "--ignore-submodules=none", "--diff-merges=first-parent")
	if err != nil {
		return nil, err
	}
	var commits []*logEntry
	records := gitcmd.SplitNUL(out)
	for i := 0; i < len(records); i++ {
		head, message, _ := strings.Cut(strings.TrimLeft(records[i], "\n"), "\n")
		fields := strings.Fields(strings.TrimPrefix(head, ":"))
		switch {
		case len(fields) == 0:
		case !strings.HasPrefix(head, ":"):
			c := &logEntry{id: fields[0], message: message, edits: map[string]fileEdit{}, position: len(commits)}
			c.trailers = trailers.Find(message)
			if len(fields) > 1 {
				c.parent = fields[1]
			}
			commits = append(commits, c)
		case len(fields) != 5 || len(commits) == 0 || i+1 == len(records):
			return nil, fmt.Errorf("git log printed %q, which is no change to a file", head)
		default:
			i++
			edit := fileEdit{before: fields[0] + fields[2], after: fields[1] + fields[3]}
			commits[len(commits)-1].edits[records[i]] = edit
		}
	}
	return commits, nil
}

// existingCommits returns which of the commits git still has.
func existingCommits(r *repo.Repo, commits []string) (map[string]bool, error) {
	out, err := r.GitWith(strings.Join(commits, "\n")+"\n", "cat-file", "--batch-check=%(objectname) %(objecttype)")
	found := map[string]bool{}
	for line := range strings.Lines(out) {
		id, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		found[id] = kind == "commit"
	}
	return found, err
}

// amendments returns, for each commit that `git commit --amend` has replaced on
// a branch, the commit that replaced it. The branch's reflog has them.
func amendments(r *repo.Repo, branch string) (map[string]string, error) {
	tip, err := r.Branch(branch)
	if err != nil || tip == "" {
		return nil, err
	}
	out, err := r.Git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", repo.BranchPrefix+branch, "--")
	amended := map[string]string{}
	replacement := ""
	for line := range strings.Lines(out) {
		id, action, _ := strings.Cut(line, " ")
		if replacement != "" && amended[id] == "" {
			amended[id] = replacement
		}
		replacement = ""
		if strings.HasPrefix(action, "commit (amend)") {
			replacement = id
		}
	}
	return amended, err
}
