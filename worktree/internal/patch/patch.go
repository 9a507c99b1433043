// Package patch shows the difference between two commits, and finds conflict markers in it.
package patch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

const (
	// maxPatch is the most of a patch that is kept in memory.
	maxPatch = 256 << 10
	// maxPatchLine is the most of one line that is looked at.
	maxPatchLine = 16 << 10
	// maxMarkers is the most markers that are kept of a patch, or of a large file.
	maxMarkers = 1000

	markerCharacters = "<=|>"
)

// Patch is the difference between two commits.
type Patch struct {
	// Text is the beginning of the patch.
	Text string
	// Markers holds the added lines that look like conflict markers.
	Markers []Marker
}

// Marker is an added line that begins with seven or more of <, =, | or >.
type Marker struct {
	Path string
	Line int
	Text string
}

// WriteDiff writes the whole patch between two commits.
func WriteDiff(r *repo.Repo, w io.Writer, from, to string) error { return diff(r, w, from, to, nil) }

// WriteExactDiff is WriteDiff with binary files in full, as `git apply` needs them.
func WriteExactDiff(r *repo.Repo, w io.Writer, from, to string) error {
	return diff(r, w, from, to, nil, "--binary")
}

// diff writes a patch of all paths but the excluded. Without --text, git shows
// a very large file as binary, which spares it gigabytes of memory.
func diff(r *repo.Repo, w io.Writer, from, to string, excluded []string, options ...string) error {
	args := slices.Concat([]string{"diff-tree", "-r", "-p", "-M", "--no-color", "--no-ext-diff", "--no-textconv",
		"--src-prefix=a/", "--dst-prefix=b/"}, options, []string{from, to, "--"})
	for _, path := range excluded {
		args = append(args, ":(top,exclude,literal)"+path)
	}
	_, err := r.Runner.Run(context.Background(), gitcmd.Call{
		Dir:     r.Common,
		Options: []string{"-c", "core.bigFileThreshold=32m", "--git-dir", r.Common},
		Args:    args,
		Stdout:  w,
	})
	return err
}

// Between compares two commits in bounded memory. Every file is compared as text,
// since an attribute could otherwise hide a change; a file's lines are left
// out from its first NUL on. A large file is only named, and searched for markers.
func Between(r *repo.Repo, from, to string) (Patch, error) {
	large, err := largeFiles(r, from, to)
	if err != nil {
		return Patch{}, err
	}
	var reader patchReader
	var excluded []string
	for _, file := range large {
		markers, err := addedMarkers(r, file)
		if err != nil {
			return Patch{}, err
		}
		reader.markers = append(reader.markers, markers...)
		reader.take(fmt.Sprintf("diff --git %q %q", "a/"+file.path, "b/"+file.path))
		reader.take("The file is too large to show")
		excluded = append(excluded, file.path)
	}
	err = diff(r, &reader, from, to, excluded, "--text")
	return Patch{Text: reader.text.String(), Markers: reader.markers}, err
}

type patchReader struct {
	text    strings.Builder
	markers []Marker

	partial []byte
	path    string
	line    int // of the new file
	inHunk  bool
	binary  bool
}

func (p *patchReader) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		body, complete := bytes.CutSuffix(piece, []byte("\n"))
		p.partial = append(p.partial, body[:min(len(body), maxPatchLine-len(p.partial))]...)
		if complete {
			p.take(string(p.partial))
			p.partial = p.partial[:0]
		}
	}
	return len(data), nil
}

func (p *patchReader) take(line string) {
	switch {
	case strings.HasPrefix(line, "diff --git "):
		p.inHunk = false
		p.binary = false
	case p.binary:
		return
	case strings.HasPrefix(line, "@@ "):
		_, added, _ := strings.Cut(line, " +")
		p.line, _ = strconv.Atoi(added[:max(0, strings.IndexAny(added, ", "))])
		p.inHunk = true
	case !p.inHunk:
		if name, ok := strings.CutPrefix(strings.TrimSuffix(line, "\t"), "+++ "); ok {
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			p.path = strings.TrimPrefix(name, "b/")
		}
	case strings.Contains(line, "\x00"):
		p.binary = true
		line = "Binary content differs"
	case strings.HasPrefix(line, "+"):
		if added := strings.TrimSuffix(line[1:], "\r"); isMarker(added) && len(p.markers) < maxMarkers {
			p.markers = append(p.markers, Marker{Path: p.path, Line: p.line, Text: added})
		}
		p.line++
	case !strings.HasPrefix(line, "-") && !strings.HasPrefix(line, `\`):
		p.line++
	}
	if p.text.Len() < maxPatch {
		p.text.WriteString(line + "\n")
	}
}

func isMarker(line string) bool {
	if line == "" || !strings.Contains(markerCharacters, line[:1]) {
		return false
	}
	rest := strings.TrimLeft(line, line[:1])
	return len(line)-len(rest) >= 7 && (rest == "" || rest[0] == ' ' && line[0] != '=')
}
