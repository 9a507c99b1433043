package repo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// File is a file or symlink in a commit.
type File struct {
	Path, Blob string
	// IsExecutable is set by Files alone.
	IsExecutable bool
}

// Files lists what a commit holds, without its submodules.
func (r *Repo) Files(commit string) ([]File, error) {
	entries, err := r.ListTree(r.Common, commit)
	var files []File
	for _, entry := range entries {
		if entry.Mode != filemode.Submodule {
			isExecutable := entry.Mode == filemode.Executable
			files = append(files, File{Path: entry.Path, Blob: entry.Blob, IsExecutable: isExecutable})
		}
	}
	return files, err
}

// ReadFiles passes each file's content to visit, which need not read it all.
func (r *Repo) ReadFiles(ctx context.Context, files []File, visit func(File, *io.LimitedReader)) error {
	if len(files) == 0 {
		return nil
	}
	var blobs strings.Builder
	for _, file := range files {
		blobs.WriteString(file.Blob + "\n")
	}
	from, to := io.Pipe()
	defer from.Close()
	go func() {
		_, err := r.Runner.Run(ctx, gitcmd.Call{
			Dir:     r.Common,
			Options: []string{"--git-dir", r.Common},
			Args:    []string{"cat-file", "--batch=%(objectsize)", "--buffer"},
			Stdin:   blobs.String(),
			Stdout:  to,
		})
		to.CloseWithError(err)
	}()
	stream := bufio.NewReaderSize(from, 64<<10)
	for _, file := range files {
		content := &io.LimitedReader{R: stream}
		header, err := stream.ReadString('\n')
		if err == nil {
			_, err = fmt.Sscanf(header, "%d\n", &content.N)
		}
		if err == nil {
			visit(file, content)
			_, err = io.CopyN(io.Discard, stream, content.N+1)
		}
		if err != nil {
			return fmt.Errorf("read %s from git: %w", file.Path, err)
		}
	}
	return nil
}

// HasUncommitted reports whether tracked files in the user's checkout differ from its HEAD.
func (r *Repo) HasUncommitted() bool {
	if r.Top == "" {
		return false
	}
	// The answer is only for a hint, so a failure counts as no.
	out, _ := r.GitIn(r.Top, "status", "--porcelain", "--untracked-files=no", "--ignore-submodules")
	return out != ""
}

// MatchBranches returns the local or the remote-tracking branches that match a
// pattern as `git branch --list` reads it, sorted by name.
func (r *Repo) MatchBranches(pattern string, remote bool) ([]string, error) {
	args := []string{"branch", "--list", "--no-column", "--sort=refname", "--format=%(refname) %(symref)"}
	prefix := BranchPrefix
	if remote {
		args = append(args, "--remotes")
		prefix = "refs/remotes/"
	}
	out, err := r.Git(append(args, "--", pattern)...)
	var names []string
	for line := range strings.Lines(out) {
		// An alias such as origin/HEAD has a second field.
		if fields := strings.Fields(line); len(fields) == 1 && strings.HasPrefix(fields[0], prefix) {
			names = append(names, strings.TrimPrefix(fields[0], prefix))
		}
	}
	return names, err
}
