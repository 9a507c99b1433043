package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// LeftOutSuffix follows the Branch of an Assignment in the name of the branch on which
// Snapshot saves the ignored files that the worker made. It holds only those.
const LeftOutSuffix = "-left-out"

// The most that is saved that way for one attempt.
const (
	maxLeftOutFiles = 2000
	maxLeftOutBytes = 20 << 20
)

// That branch's message counts the files, and names those that look like source.
const (
	countMark  = "\n\nRalph-Ignored-Files: "
	sourceMark = "\nRalph-Source: "
)

// saveLeftOut puts the ignored files on a branch, since cleaning the worktree would
// otherwise lose them. It returns a sentence on what it has done.
func (s *Work) saveLeftOut(ctx context.Context, w workFiles) (string, error) {
	files := s.ignoredWork(w)
	if len(files) == 0 {
		return "", nil
	}
	// If there is no room for all, what looks like source goes first, and what is among set-up's files last.
	rank := map[string]int{}
	const source, other, amongSetup = 0, 1, 2
	for _, e := range files {
		switch {
		case e.Origin == manifest.FromSetup:
			rank[e.Path] = amongSetup
		case !s.looksLikeSource(e):
			rank[e.Path] = other
		}
	}
	slices.SortFunc(files, func(a, b manifest.Entry) int {
		return cmp.Or(rank[a.Path]-rank[b.Path], cmp.Compare(a.Now.Size, b.Now.Size), cmp.Compare(a.Path, b.Path))
	})
	var saved, dropped []string
	var size int64
	sources := ""
	for _, e := range files {
		if len(saved) == maxLeftOutFiles || size+e.Now.Size > maxLeftOutBytes {
			dropped = append(dropped, e.Path)
			continue
		}
		size += e.Now.Size
		saved = append(saved, e.Path)
		if rank[e.Path] == source {
			sources += sourceMark + strconv.Quote(e.Path)
		}
	}

	var news []string
	if len(saved) > 0 {
		tree, err := s.TreeOf(ctx, saved)
		if err != nil {
			// Git refuses a name or a filter fails, which must not cost the rest of the work.
			return fmt.Sprintf("the ignored files cannot be saved: %v", err), nil
		}
		branch := s.assigned.Branch + LeftOutSuffix
		message := fmt.Sprint("Save the ignored files of ", s.assigned.Branch, countMark, len(saved), sources)
		commit, err := s.Repo.Draft(tree, message)
		if err == nil {
			err = s.Repo.SetBranch(branch, commit)
		}
		if err != nil {
			return "", err
		}
		news = append(news, fmt.Sprintf("ignored files are saved on %s: %s", branch, text.List(saved, 5)))
	}
	if len(dropped) > 0 {
		news = append(news, fmt.Sprintf("ignored files past the limit of %d files and %d MB are dropped: %s",
			maxLeftOutFiles, maxLeftOutBytes>>20, text.List(dropped, 5)))
	}
	return strings.Join(news, "; "), nil
}

// ignoredWork returns the left-out files, but for copied files under another name, and for
// those in a folder that says it is a cache, as https://bford.info/cachedir/ specifies.
func (s *Work) ignoredWork(w workFiles) (files []manifest.Entry) {
	const signature = "Signature: 8a477f597d28d172789f06886806bc55"
	isCache := map[string]bool{".": false}
	var inCache func(folder string) bool
	inCache = func(folder string) bool {
		if _, known := isCache[folder]; !known {
			tag := filepath.Join(s.Dir, folder, "CACHEDIR.TAG")
			isCache[folder] = inCache(path.Dir(folder)) || strings.HasPrefix(disk.ReadLine(tag), signature)
		}
		return isCache[folder]
	}
	leftOut := setOf(w.leftOut)
	for _, e := range w.toClean.Extra {
		if leftOut[e.Path] && !inCache(path.Dir(e.Path)) && s.Readable(e) && !s.duplicatesCopy(e) {
			files = append(files, e)
		}
	}
	return files
}

// LeftOutSources returns the files of a commit on such a branch that look like source.
func LeftOutSources(r *repo.Repo, commit string) ([]string, error) {
	message, err := draftMessage(r, commit)
	if err != nil || strings.Contains(message, countMark) {
		return quotedAfter(sourceMark, message), err
	}
	files, err := r.Changes("", commit) // an earlier version has saved no others
	return objects.Paths(files), err
}
