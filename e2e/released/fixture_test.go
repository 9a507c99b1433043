package released

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	_ "modernc.org/sqlite"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// A fixture is a user's folders as the release left them, in three files:
// state.sql is the database, state.pack has git's objects, and state.json the rest.
type fixture struct {
	// IDs holds the id of each run and A2A task, by the name of its plan.
	IDs map[string]string `json:"ids"`
	// Views holds what the release printed of those runs.
	Views []view `json:"views"`
	Files []file `json:"files"`
}

type view struct {
	Args   []string `json:"args"`
	Stdout string   `json:"stdout"`
}

type file struct {
	Path  string      `json:"path"`
	Mode  fs.FileMode `json:"mode"`
	Text  string      `json:"text,omitempty"`
	Bytes []byte      `json:"bytes,omitempty"`
}

// These stand in a fixture for what depends on where its folders are.
const (
	rootPlaceholder = "@ROOT@"
	poolPlaceholder = "@POOL@"
)

// root returns the folder that holds the checkout, the state folder and the user's home.
func root(r *testkit.Repo) string { return filepath.Dir(r.Home) }

// poolTag returns the hash by which the release names a repository's pool and its worktrees.
func poolTag(r *testkit.Repo) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(r.Home+"\x00"+r.Path(".git"))))
}

// save writes the fixture, with the files of r, to a folder of testdata.
func (f *fixture) save(r *testkit.Repo, folder string) {
	t := r.T
	relocate := strings.NewReplacer(root(r), rootPlaceholder, poolTag(r), poolPlaceholder)
	f.Files = readFiles(r)

	objects := r.Sh("git cat-file --batch-all-objects --batch")
	testkit.Equal(t, "git's objects name a path", strings.Contains(objects, root(r)), false)
	r.Sh(`git cat-file --batch-all-objects --batch-check='%(objectname)' | git pack-objects -q --stdout >"$SCRATCH/pack"`)

	dump := r.Sh(`sqlite3 "$RALPH_HOME/ralph.db" .dump`)
	version := r.Sh(`sqlite3 "$RALPH_HOME/ralph.db" 'PRAGMA user_version'`)
	journal := r.Sh(`sqlite3 "$RALPH_HOME/ralph.db" 'PRAGMA journal_mode'`)
	dump += fmt.Sprintf("\nPRAGMA user_version = %s;\nPRAGMA journal_mode = %s;\n", version, journal)

	encoded, err := json.MarshalIndent(f, "", " ")
	must(t, err)
	state := filepath.Join("testdata", folder, "state")
	must(t, os.WriteFile(state+".json", []byte(relocate.Replace(string(encoded))+"\n"), 0o644))
	must(t, os.WriteFile(state+".sql", []byte(relocate.Replace(dump)), 0o644))
	must(t, os.WriteFile(state+".pack", []byte(r.Read(r.Note("pack"))), 0o644))
}

// readFiles returns all below the root but git's templates, and what the other two files of a fixture hold.
func readFiles(r *testkit.Repo) []file {
	leftOut := []string{
		"repo/.git/objects", "repo/.git/hooks", "repo/.git/info", "repo/.git/description", "repo/.git/config",
		"state/ralph.db", "state/ralph.db-wal", "state/ralph.db-shm",
	}
	var files []file
	tree := os.DirFS(root(r))
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		must(r.T, err)
		if slices.Contains(leftOut, path) && entry.IsDir() {
			return fs.SkipDir
		}
		if slices.Contains(leftOut, path) || entry.IsDir() {
			return nil
		}
		info, err := entry.Info()
		must(r.T, err)
		content, err := fs.ReadFile(tree, path)
		must(r.T, err)
		saved := file{Path: path, Mode: info.Mode()}
		if utf8.Valid(content) {
			saved.Text = string(content)
		} else {
			// An idle worktree's state holds the checkout's path after its length, so it can only be blanked.
			// The worktree then looks as it would once the user had changed the settings.
			saved.Bytes = bytes.ReplaceAll(content, []byte(root(r)), bytes.Repeat([]byte("x"), len(root(r))))
		}
		files = append(files, saved)
		return nil
	})
	must(r.T, err)
	return files
}

// restore unpacks the fixture of 081292a into new folders.
func restore(t *testing.T) (*testkit.Repo, fixture) {
	t.Helper()
	return restoreFrom(t, ".")
}

// restoreFrom is restore for the fixture in a folder of testdata.
func restoreFrom(t *testing.T, folder string) (*testkit.Repo, fixture) {
	t.Helper()
	r := testkit.Empty(t)
	relocate := strings.NewReplacer(rootPlaceholder, root(r), poolPlaceholder, poolTag(r))

	r.Write(r.Note("pack"), readTestdata(t, folder+"/state.pack"))
	r.Sh(`git init --quiet --object-format=sha1; git unpack-objects -q <"$SCRATCH/pack"`)

	var f fixture
	must(t, json.Unmarshal([]byte(relocate.Replace(readTestdata(t, folder+"/state.json"))), &f))
	for _, saved := range f.Files {
		path := filepath.Join(root(r), saved.Path)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, append(saved.Bytes, saved.Text...), saved.Mode))
	}
	// The index knows its files by their inodes and times, which are new.
	r.Git("update-index", "--refresh")

	db, err := sql.Open("sqlite", filepath.Join(r.Home, "ralph.db"))
	must(t, err)
	_, err = db.Exec(relocate.Replace(readTestdata(t, folder+"/state.sql")))
	must(t, err)
	must(t, db.Close())
	return r, f
}
