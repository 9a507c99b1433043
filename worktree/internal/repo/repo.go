// Package repo runs git on a repository as a whole: its refs, commits and trees.
package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/objects"
)

// The oldest git that can merge without a checkout.
const oldestMajor, oldestMinor = 2, 38

// ViewFolder is what commands in a worker's worktree take for Common. It lies in that worktree's git folder.
const ViewFolder = "common"

// Repo is a git repository. It is safe for concurrent use.
type Repo struct {
	// Common is the git folder that all of the repository's worktrees share.
	Common string
	// Top is the checkout that we were started in. It is empty in a bare repository.
	Top string
	// GitDir is the git folder of that checkout alone.
	GitDir string
	// inView is set if that checkout is a worker's, and its git sees ViewFolder.
	inView bool

	Runner  gitcmd.Runner
	Objects *objects.Store
	// sign is set if commits that may land are to be signed.
	sign bool
	// Converts is set if settings outside the commits may alter checked-out files.
	Converts bool
	// IgnoresCase is set if the user's disk cannot hold two names that differ only in case.
	IgnoresCase bool
	// HooksPath is the user's core.hooksPath, if that is the same folder in every checkout.
	HooksPath string
	// filters holds the names of the filters.
	filters []string
	// WritesDirectly is set if no setting changes how git writes objects.
	WritesDirectly bool
	// author and committer are known once CheckCommitting has passed.
	author, committer signature
}

// Open finds the repository that dir is in.
func Open(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return nil, err
	}
	r, err := newRepo()
	if err != nil {
		return nil, err
	}
	// In a bare repository --show-toplevel fails, but only after git has printed the other two.
	out, err := r.GitIn(dir, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	lines := strings.Split(out, "\n")
	if len(lines) < 2 || !filepath.IsAbs(lines[0]) {
		if _, tooOld := r.version(); tooOld != nil {
			return nil, tooOld
		}
		return nil, fmt.Errorf("%s is not a git repository that can be used (%w). "+
			"Go to one, name it with -C DIR, or run `git init`", dir, err)
	}
	r.Common, err = filepath.EvalSymlinks(lines[0])
	if err != nil {
		return nil, err
	}
	// A command in a worker's worktree is given a view of the git folder.
	r.inView = r.Common == filepath.Join(disk.RealPath(lines[1]), ViewFolder)
	if r.inView {
		r.Common = filepath.Join(r.Common, "../../..")
	}
	r.GitDir = lines[1]
	if len(lines) > 2 {
		r.Top = lines[2]
	}
	r.Runner.CommonDir = r.Common
	r.Objects = &objects.Store{Dir: r.Common}
	return r, nil
}

// newRepo returns a Repo that can run git, but has no folder yet.
func newRepo() (*Repo, error) {
	binary, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("git is not on PATH: install git %d.%d or newer", oldestMajor, oldestMinor)
	}
	env := append(Environ(), "GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0")
	return &Repo{Runner: gitcmd.Runner{Binary: binary, Env: env}}, nil
}

// version returns git's version, or an error if it is too old.
func (r *Repo) version() (string, error) {
	out, err := r.Runner.Run(context.Background(), gitcmd.Call{Args: []string{"--version"}})
	if err != nil {
		return "", err
	}
	version := strings.TrimSpace(strings.TrimPrefix(out, "git version"))
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("%s prints the version %q, which is not git's: check PATH", r.Runner.Binary, version)
	}
	if major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return "", fmt.Errorf("git %s at %s is too old: upgrade to git %d.%d or newer",
			version, r.Runner.Binary, oldestMajor, oldestMinor)
	}
	return version, nil
}

// ForRun returns a copy of r that has read the user's git config, and whose git
// processes are marked with the run. After a crash, AwaitOrphans finds them by that mark.
func (r *Repo) ForRun(run string) (*Repo, error) {
	marked := *r
	marked.Runner.Env = append(slices.Clone(r.Runner.Env), gitMarker(run))
	if _, err := marked.version(); err != nil {
		return nil, err
	}
	return &marked, marked.readSettings()
}

func gitMarker(run string) string { return "RALPH_GIT=" + run }

// AwaitOrphans waits for the git commands of a dead driver of the run to end.
// It gives up after a while, since a signing agent that one of them started has the mark too.
func (r *Repo) AwaitOrphans(ctx context.Context, run string) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	_ = proc.Await(ctx, gitMarker(run)) // past the limit, git's own locks still protect us
}

// UserDir is the folder that the user's own git would run in.
func (r *Repo) UserDir() string {
	if r.Top != "" {
		return r.Top
	}
	return r.GitDir
}

// CheckCommitting proves that commits on top of base can be made as the user,
// signed if the user's config says so, with no terminal to ask on.
func (r *Repo) CheckCommitting(base string) error {
	for role, known := range map[string]*signature{"AUTHOR": &r.author, "COMMITTER": &r.committer} {
		ident, err := r.GitIn(r.UserDir(), "var", "GIT_"+role+"_IDENT")
		if err != nil {
			return errors.New("git does not know who you are, and our commits take your identity: run " +
				"`git config --global user.name NAME` and `git config --global user.email ADDRESS`")
		}
		// Only the first call writes, since later ones run while jobs read it.
		if known.who == "" {
			*known = parseSignature(role, ident)
		}
	}
	if !r.sign {
		return nil
	}
	if _, err := r.Commit(base+"^{tree}", "Test signing", base); err != nil {
		return fmt.Errorf("commit.gpgSign is set, but signing fails without a terminal: %w. "+
			"Unlock the key in gpg-agent or ssh-agent first", err)
	}
	return nil
}

// Anonymize makes commits unsigned and in ralph's own name. It is for a run that
// lands nothing, on a machine where git knows no user. Call it before r is shared.
func (r *Repo) Anonymize() {
	r.sign = false
	r.WritesDirectly = false
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		r.Runner.Env = append(r.Runner.Env, "GIT_"+role+"_NAME=ralph", "GIT_"+role+"_EMAIL=ralph@localhost")
	}
}

// Contains reports whether path is inside the checkout or the git folder.
func (r *Repo) Contains(path string) bool {
	path = disk.RealPath(path)
	return disk.Within(r.Common, path) || r.Top != "" && disk.Within(r.Top, path)
}

// Relative returns the path as git names it, if it is inside the checkout.
func (r *Repo) Relative(path string) (string, bool) {
	path = disk.RealPath(path)
	if r.Top == "" || !disk.Within(r.Top, path) {
		return "", false
	}
	rel, err := filepath.Rel(r.Top, path)
	return filepath.ToSlash(rel), err == nil
}

// GitVersion returns the version of the git on PATH, or an error if it is too old.
func GitVersion() (string, error) {
	r, err := newRepo()
	if err != nil {
		return "", err
	}
	return r.version()
}

// Init opens the repository at dir, and first makes an empty one if there is none.
func Init(dir string) (*Repo, error) {
	r, err := newRepo()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if _, err := r.GitIn(dir, "init", "--quiet", "--template=", "--object-format=sha1"); err != nil {
		return nil, err
	}
	return Open(dir)
}

// CheckOutDetached makes the checkout hold a commit. It is only for a repository
// that Init has made, since it drops changes to tracked files.
func (r *Repo) CheckOutDetached(commit string) error {
	_, err := r.GitIn(r.Top, "checkout", "--quiet", "--force", "--detach", commit, "--")
	return err
}

// Name returns the name that the repository's folder has, or would have in a clone.
func (r *Repo) Name() string {
	name := filepath.Base(r.Common)
	switch {
	case strings.HasPrefix(name, "."): // .git, or .bare beside its worktrees
		return filepath.Base(filepath.Dir(r.Common))
	case r.Top != "" && disk.RealPath(r.GitDir) == r.Common: // a separate git folder
		return filepath.Base(r.Top)
	}
	return strings.TrimSuffix(name, ".git")
}
