package worktree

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
)

// The oldest git that can merge without a checkout.
const oldestMajor, oldestMinor = 2, 38

// Repo is a git repository. It is safe for concurrent use.
type Repo struct {
	// Common is the git folder that all of the repository's worktrees share.
	Common string
	// Top is the checkout that we were started in. It is empty in a bare repository.
	Top string

	gitDir string
	binary string
	env    []string
	sign   bool
	// hooksOff holds the options that turn off each hook of the config.
	hooksOff []string
	// converts is set if settings outside the commits may alter checked-out files.
	converts bool
	// plain is set if no setting changes how git writes objects.
	plain bool
	// author and committer are known once CheckCommitting has passed.
	author, committer signature
	objects           *objects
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
	// Without a work tree the last question fails, after the others are answered.
	out, err := r.gitIn(dir, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel")
	lines := strings.Split(out, "\n")
	if len(lines) < 2 || !filepath.IsAbs(lines[0]) {
		if _, tooOld := r.Version(); tooOld != nil {
			return nil, tooOld
		}
		return nil, fmt.Errorf("%s is not a git repository that can be used (%w). "+
			"Go to one, name it with -C DIR, or run `git init`", dir, err)
	}
	if r.Common, err = filepath.EvalSymlinks(lines[0]); err != nil {
		return nil, err
	}
	r.gitDir = lines[1]
	if len(lines) > 2 {
		r.Top = lines[2]
	}
	r.objects = &objects{dir: r.Common}
	return r, nil
}

// newRepo finds git.
func newRepo() (_ *Repo, err error) {
	r := &Repo{env: append(Environ(), "GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0")}
	if r.binary, err = exec.LookPath("git"); err != nil {
		return nil, fmt.Errorf("git is not on PATH: install git %d.%d or newer", oldestMajor, oldestMinor)
	}
	return r, nil
}

// Version returns git's version, or an error if it is too old.
func (r *Repo) Version() (string, error) {
	out, err := r.run(context.Background(), call{args: []string{"--version"}})
	if err != nil {
		return "", err
	}
	version := strings.TrimSpace(strings.TrimPrefix(out, "git version"))
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("%s prints the version %q, which is not git's: check PATH", r.binary, version)
	}
	if major < oldestMajor || major == oldestMajor && minor < oldestMinor {
		return "", fmt.Errorf("git %s at %s is too old: upgrade to git %d.%d or newer", version, r.binary, oldestMajor, oldestMinor)
	}
	return version, nil
}

// ForRun returns a handle to drive a run with. Its git processes are marked,
// so that the run's next driver can wait for any that outlive us.
func (r *Repo) ForRun(run string) (*Repo, error) {
	marked := *r
	marked.env = append(slices.Clone(r.env), gitMarker(run))
	if _, err := marked.Version(); err != nil {
		return nil, err
	}
	out, err := r.gitIn(r.start(), "config", "-z", "--type=bool-or-str", "--get-regexp", `^(core\.autocrlf|commit\.gpgsign)$|`+hookKeys+"|"+writingKeys)
	if err != nil && !exitedWith(err, 1) {
		return nil, err
	}
	settings := map[string]string{}
	for _, entry := range splitNUL(out) {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
	}
	marked.hooksOff = takeHooks(settings)
	marked.converts = settings["core.autocrlf"] == "true" || exists(filepath.Join(r.Common, "info", "attributes"))
	marked.sign = settings["commit.gpgsign"] == "true"
	delete(settings, "core.autocrlf")
	delete(settings, "commit.gpgsign")
	marked.plain = len(settings) == 0
	return &marked, nil
}

func gitMarker(run string) string { return "RALPH_GIT=" + run }

// AwaitOrphans waits for the git commands of a dead driver of the run to end.
// A signing agent that one of them started keeps the mark, hence the limit.
func (r *Repo) AwaitOrphans(ctx context.Context, run string) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	_ = proc.Await(ctx, gitMarker(run)) // past the limit, git's own locks still protect us
}

// start is the folder that the user's own git would run in.
func (r *Repo) start() string {
	if r.Top != "" {
		return r.Top
	}
	return r.gitDir
}

// CheckCommitting proves that commits on top of base can be made as the user,
// signed if the user's config says so, with no terminal to ask on.
func (r *Repo) CheckCommitting(base string) error {
	for role, known := range map[string]*signature{"AUTHOR": &r.author, "COMMITTER": &r.committer} {
		ident, err := r.gitIn(r.start(), "var", "GIT_"+role+"_IDENT")
		if err != nil {
			return errors.New("git does not know who you are, and our commits take your identity: run " +
				"`git config --global user.name NAME` and `git config --global user.email ADDRESS`")
		}
		// Later calls come while jobs read it.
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

// Anonymize makes commits unsigned and in ralph's own name, for a run that
// only reports on a machine where git knows no user.
func (r *Repo) Anonymize() {
	r.sign, r.plain = false, false
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		r.env = append(r.env, "GIT_"+role+"_NAME=ralph", "GIT_"+role+"_EMAIL=ralph@localhost")
	}
}

// Contains reports whether path is inside the checkout or the git folder.
func (r *Repo) Contains(path string) bool {
	path = realPath(path)
	return within(r.Common, path) || r.Top != "" && within(r.Top, path)
}

// Relative returns the path as git names it, if it is inside the checkout.
func (r *Repo) Relative(path string) (string, bool) {
	path = realPath(path)
	if r.Top == "" || !within(r.Top, path) {
		return "", false
	}
	rel, err := filepath.Rel(r.Top, path)
	return filepath.ToSlash(rel), err == nil
}

func within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

// realPath resolves the symlinks in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
