package repo

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

// This file reads all that some work would add to a branch.

// ChangedFiles returns the files of to that differ in from.
func (r *Repo) ChangedFiles(from, to string) ([]File, error) {
	changes, err := r.Changes(from, to)
	var files []File
	for _, c := range changes {
		if c.Mode != filemode.Empty && c.Mode != filemode.Submodule {
			files = append(files, File{Path: c.Path, Blob: c.Blob})
		}
	}
	return files, err
}

// FilesSince returns each version of a file that the history of a commit has, and that of base lacks.
func (r *Repo) FilesSince(base, commit string) ([]File, error) {
	out, err := r.Git("rev-list", "--objects", "--filter=object:type=blob", commit, "^"+base, "--")
	var files []File
	for line := range strings.Lines(out) {
		id, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if path != "" {
			files = append(files, File{Path: path, Blob: id})
		}
	}
	return files, err
}

var lfsPointer = regexp.MustCompile(`^version \S+\noid sha256:([0-9a-f]{64})\n`)

// ReadAsPushed is ReadFiles, but a pointer of Git LFS is followed by the content
// that a push would upload with it.
func (r *Repo) ReadAsPushed(ctx context.Context, files []File, visit func(File, io.Reader)) error {
	const maxPointer = 1024
	return r.ReadFiles(ctx, files, func(file File, from *io.LimitedReader) {
		head, _ := io.ReadAll(io.LimitReader(from, maxPointer)) // ReadFiles meets the error again
		content := io.MultiReader(bytes.NewReader(head), from)
		if match := lfsPointer.FindSubmatch(head); match != nil {
			id := string(match[1])
			large, err := os.Open(filepath.Join(r.Common, "lfs", "objects", id[:2], id[2:4], id))
			if err == nil {
				defer large.Close()
				content = io.MultiReader(content, large)
			}
		}
		visit(file, content)
	})
}

// HoldsText reports whether any file of a commit has a piece of one line.
func (r *Repo) HoldsText(commit, piece string) (bool, error) {
	// The piece may be a secret, which other users could read in a command line.
	_, err := r.GitWith(piece+"\n", "grep", "--quiet", "--text", "--no-textconv", "--fixed-strings", "-f", "-",
		commit, "--")
	if gitcmd.ExitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Content returns what a commit or a tree has in a file, or "" if it has no such file.
func (r *Repo) Content(ctx context.Context, commit, path string) (string, error) {
	listed, err := r.Git("--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, "--", path)
	fields := strings.Fields(listed)
	if err != nil || len(fields) < 3 || fields[1] != "blob" {
		return "", err
	}
	return r.Runner.Run(ctx, gitcmd.Call{
		Dir:     r.Common,
		Options: []string{"--git-dir", r.Common},
		Args:    []string{"cat-file", "blob", fields[2]},
	})
}
