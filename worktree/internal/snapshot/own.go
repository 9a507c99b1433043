package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// PersonsFolder is a worktree that a person has written in, and that has no manifest.
type PersonsFolder struct {
	Dir, GitDir string
	// Tracked holds the files that it began with.
	Tracked []objects.Change
	Copies  Copies
	Cache   []string
	// IsWork chooses among the files that may have been changed, added or deleted.
	IsWork func(manifest.Entry) bool
}

// TreeOf stores a person's work by the rules for a worker's. It cleans nothing away.
func TreeOf(ctx context.Context, r *repo.Repo, p PersonsFolder) (string, error) {
	scratch, err := os.MkdirTemp("", "ralph-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	s := stager{checkout.New(r, p.Dir, p.GitDir, filepath.Join(scratch, "own"), p.Cache), p.Copies}
	if err := s.Assume(ctx, p.Tracked); err != nil {
		return "", err
	}
	found, err := s.Scan()
	if err != nil {
		return "", err
	}
	for _, entries := range []*[]manifest.Entry{&found.Changed, &found.Missing, &found.Extra} {
		*entries = slices.DeleteFunc(*entries, func(e manifest.Entry) bool { return !p.IsWork(e) })
	}
	w, err := s.classify(ctx, found)
	if err != nil {
		return "", err
	}
	return s.writeTree(ctx, w)
}

// Provided describes what a person's worktree was given, and so is no work of theirs.
type Provided struct {
	// Base is the commit that they began with.
	Base string
	// Copies holds the copied files, and Cache the globs of the caches.
	Copies, Cache []string
	// Made holds what set-up made. It is work only if they have had git track it.
	Made []string
}

// CommitWorktree returns a commit of all that a person's worktree holds, committed or
// not, on top of its HEAD and of any merge that is under way.
func CommitWorktree(r *repo.Repo, dir, message string, given Provided) (string, error) {
	located, err := r.GitIn(dir, "rev-parse", "--absolute-git-dir", "HEAD")
	if err != nil {
		return "", err
	}
	gitDir, head, _ := strings.Cut(located, "\n")
	tracked, edited, err := readIndex(r, dir)
	if err != nil {
		return "", err
	}
	tracked = slices.DeleteFunc(tracked, func(file objects.Change) bool {
		if !slices.Contains(given.Copies, file.Path) {
			return false
		}
		inBase, _ := r.HasPath(given.Base, file.Path) // in doubt, a copied file stays out
		return !inBase
	})
	noWork := setOf(slices.Concat(given.Copies, given.Made))
	inIndex := setOf(objects.Paths(tracked))
	tree, err := TreeOf(context.Background(), r, PersonsFolder{
		Dir: dir, GitDir: gitDir, Tracked: tracked, Copies: NewCopies(r, given.Copies), Cache: given.Cache,
		IsWork: func(e manifest.Entry) bool {
			if inIndex[e.Path] {
				return edited[e.Path]
			}
			return !noWork[e.Path]
		},
	})
	if err != nil {
		return "", err
	}
	merging, err := r.GitIn(dir, "rev-list", "--ignore-missing", "--no-walk", "MERGE_HEAD", "--")
	if err != nil {
		return "", err
	}
	return r.Draft(tree, message, append([]string{head}, strings.Fields(merging)...)...)
}

// readIndex returns what a person's index holds, with each submodule at the commit that
// it has checked out, and the paths at which the disk differs.
func readIndex(r *repo.Repo, dir string) (tracked []objects.Change, edited map[string]bool, err error) {
	modified, err := r.Runner.Run(context.Background(), gitcmd.Call{
		Dir: dir, Options: checkout.ModeOptions(dir), Args: []string{"ls-files", "-z", "--modified"},
	})
	if err != nil {
		return nil, nil, err
	}
	edited = setOf(gitcmd.SplitNUL(modified))
	staged, err := r.GitIn(dir, "ls-files", "-z", "--stage")
	for _, record := range gitcmd.SplitNUL(staged) {
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head)
		file := objects.Change{Mode: objects.ParseMode(fields[0]), Blob: fields[1], Path: path}
		if file.Mode == filemode.Submodule && edited[file.Path] {
			if !disk.Exists(filepath.Join(dir, file.Path)) {
				continue
			}
			if head, err := r.GitIn(filepath.Join(dir, file.Path), "--git-dir=.git", "rev-parse", "HEAD"); err == nil {
				file.Blob = head
			}
		}
		tracked = append(tracked, file)
	}
	return tracked, edited, err
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
