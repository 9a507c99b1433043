package merge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/checkout"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// Git can put markers only into text that both sides have changed. Any other
// conflict gets a note: a file in the tree that the worker starts from. The note
// stays with the work, through retries and crashes, until the worker changes one
// of the conflict's paths or deletes the note. Work that holds one is refused.

const (
	notesFolder = ".ralph-conflicts"
	// notePath starts each line of a note that names one of the conflict's paths.
	notePath = "Path: "
)

// movedAside matches the name that git gives a file when another has its place.
var movedAside = regexp.MustCompile(`~[0-9a-f]{40}([0-9a-f]{24})?(_\d+)?(/|$)`)

// conflict is one that git has reported and could not mark.
type conflict struct {
	paths []string
	text  string
}

// sides holds what each side of a merge has at a path that conflicts.
type sides struct{ base, ours, theirs objects.Change }

// readConflicts reads what `git merge-tree -z` prints after the tree: a record
// for each side of each path, an empty field, and then git's messages.
func readConflicts(fields []string) (paths map[string]sides, messages []string) {
	paths = map[string]sides{}
	for i, record := range fields {
		head, file, _ := strings.Cut(record, "\t")
		words := strings.Fields(head)
		if len(words) != 3 {
			return paths, fields[i+1:]
		}
		side := objects.Change{Path: file, Mode: objects.ParseMode(words[0]), Blob: words[1]}
		all := paths[file]
		switch words[2] {
		case "1":
			all.base = side
		case "2":
			all.ours = side
		case "3":
			all.theirs = side
		}
		paths[file] = all
	}
	return paths, nil
}

// unmarkedConflicts returns the conflicts of a merge that no marker shows.
func unmarkedConflicts(r *repo.Repo, m Merged) ([]conflict, error) {
	changes, err := r.Changes(m.ours, m.Tree)
	if err != nil {
		return nil, err
	}
	result := map[string]string{}
	for _, c := range changes {
		result[c.Path] = c.Blob
	}
	var unmarked []conflict
	// A message is a count, that many paths, a kind that is never translated, and a text.
	for rest := m.messages; len(rest) > 0; {
		count, err := strconv.Atoi(rest[0])
		if err != nil || count < 1 || len(rest) < count+3 {
			break
		}
		c := conflict{paths: rest[1 : count+1], text: strings.TrimSpace(rest[count+2])}
		kind := rest[count+1]
		rest = rest[count+3:]
		switch {
		case kind == "CONFLICT (contents)":
			if why := m.sides[c.paths[0]].whyUnmarked(result[c.paths[0]]); why != "" {
				c.text += ". " + why
				unmarked = append(unmarked, c)
			}
		case kind == "CONFLICT (binary)": // a message about the contents follows
		case strings.HasPrefix(kind, "CONFLICT"):
			unmarked = append(unmarked, c)
		}
	}
	return unmarked, nil
}

// whyUnmarked says what markers do not show of a conflict over a file's
// contents. The merged blob is empty if it is ours.
func (s sides) whyUnmarked(merged string) string {
	switch {
	case s.ours.Mode == filemode.Symlink || s.theirs.Mode == filemode.Symlink:
		return "The two sides link to different places, and the folder has only one of them."
	case s.base.Mode == filemode.Empty && s.ours.Mode != s.theirs.Mode:
		return "One side made the file executable, and the other did not."
	case merged == "" || merged == s.theirs.Blob:
		return "Git cannot merge this kind of file, and the folder has only one side's version."
	}
	return ""
}

// NoteConflicts returns the tree of a merge with a note for each conflict that
// git could not mark.
func (x Merger) NoteConflicts(_ context.Context, m Merged) (string, error) {
	if len(m.Conflicts) == 0 {
		return m.Tree, nil
	}
	unmarked, err := unmarkedConflicts(x.repo, m)
	if err != nil || len(unmarked) == 0 {
		return m.Tree, err
	}
	var entries strings.Builder
	for _, c := range unmarked {
		note := fmt.Sprintf("%s\nThe commit %s is what has landed, and %s is this step's work.\n",
			c.text, m.ours, m.theirs)
		for _, file := range c.paths {
			note += notePath + strconv.Quote(file) + "\n"
		}
		blob, err := x.repo.GitWith(note, "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&entries, "100644 %s\t%s/%.4x.txt\x00", blob, notesFolder, sha256.Sum256([]byte(note)))
	}
	return x.repo.WithEntries(m.Tree, entries.String())
}

// ConflictNotes returns each note in a commit, with its path on the first line.
func ConflictNotes(r *repo.Repo, commit string) ([]string, error) {
	present, err := r.HasPath(commit, notesFolder)
	if err != nil || !present {
		return nil, err
	}
	names, err := r.Git("ls-tree", "-r", "-z", "--name-only", commit, "--", notesFolder+"/")
	if err != nil {
		return nil, err
	}
	var notes []string
	for _, name := range gitcmd.SplitNUL(names) {
		note, err := r.Git("cat-file", "-p", commit+":"+name)
		if err != nil {
			return nil, err
		}
		notes = append(notes, name+"\n"+note)
	}
	return notes, nil
}

// namesAny reports whether a note names one of the files, or a folder above one.
func namesAny(note string, files []string) bool {
	for line := range strings.SplitSeq(note, "\n") {
		named, err := strconv.Unquote(strings.TrimPrefix(line, notePath))
		if err == nil && slices.ContainsFunc(files, func(file string) bool { return disk.Within(named, file) }) {
			return true
		}
	}
	return false
}

// Unresolved returns those of a commit's changed files that show a conflict
// without markers: its note, or a file that git has moved aside.
func Unresolved(r *repo.Repo, commit string, changed []string) ([]string, error) {
	var unresolved []string
	for _, file := range changed {
		if !disk.Within(notesFolder, file) && !movedAside.MatchString(file) {
			continue
		}
		present, err := r.HasPath(commit, file)
		if err != nil {
			return nil, err
		}
		if present {
			unresolved = append(unresolved, file)
		}
	}
	return unresolved, nil
}

// notesIn returns the paths of the notes in a folder's commit.
func notesIn(f *checkout.Folder) []string {
	folder := f.Files.Find(notesFolder)
	if folder == nil || folder.Origin != manifest.FromTree {
		return nil
	}
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(folder.Children)) {
		notes = append(notes, notesFolder+"/"+name)
	}
	return notes
}

// ResolvedNotes returns the notes of the conflicts in which a tree differs from
// the worker's start.
func ResolvedNotes(f *checkout.Folder, tree string) ([]manifest.Entry, error) {
	notes := notesIn(f)
	if len(notes) == 0 {
		return nil, nil
	}
	changed, err := f.Repo.ChangedPaths(f.Commit, tree)
	if err != nil {
		return nil, err
	}
	var resolved []manifest.Entry
	for _, note := range notes {
		file := filepath.Join(f.Dir, note)
		if f.Files.HasNoLinkAbove(note) && namesAny(disk.ReadLine(file), changed) {
			resolved = append(resolved, manifest.Entry{Path: note, Now: disk.Lstat(file)})
		}
	}
	return resolved, nil
}
