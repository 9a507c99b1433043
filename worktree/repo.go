package worktree

import (
	"io"

	"github.com/ralph-squad/ralph/worktree/internal/exchange"
	"github.com/ralph-squad/ralph/worktree/internal/history"
	"github.com/ralph-squad/ralph/worktree/internal/patch"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// Repo is a git repository. It is safe for concurrent use.
type Repo struct{ *repo.Repo }

// What a Repo reads.
type (
	// Checkout is one of the repository's worktrees: the user's, or one of ours.
	Checkout = repo.Checkout
	// File is a file or symlink in a commit.
	File = repo.File
	// Message is what a commit says of itself.
	Message = repo.Message
	// Remote is a repository that git fetches from or pushes to.
	Remote = repo.Remote
	// RemoteBranch is a branch of a remote, such as origin/main.
	RemoteBranch = repo.RemoteBranch
	// Commit is a commit as `git log` shows it.
	Commit = history.Commit
	// Gated is a commit that is to be merged, and where it comes from.
	Gated = history.Gated
	// Patch is the difference between two commits.
	Patch = patch.Patch
	// Marker is an added line that looks like a conflict marker.
	Marker = patch.Marker
	// Sought is a piece of work for Trace to look for.
	Sought = history.Sought
	// Fate says whether a branch holds sought work.
	Fate = history.Fate
	// Exchange moves commits between machines, through a remote that they share.
	Exchange = exchange.Exchange
	// Parcel is a text, and the commits that travel with it.
	Parcel = exchange.Parcel
)

func wrap(r *repo.Repo, err error) (*Repo, error) {
	if err != nil {
		return nil, err
	}
	return &Repo{r}, nil
}

// Open finds the repository that dir is in.
func Open(dir string) (*Repo, error) { return wrap(repo.Open(dir)) }

// Init opens the repository at dir, and first makes an empty one if there is none.
func Init(dir string) (*Repo, error) { return wrap(repo.Init(dir)) }

// ForRun returns a copy of r that has read the user's git config, and whose git
// processes are marked with the run.
func (r *Repo) ForRun(run string) (*Repo, error) { return wrap(r.Repo.ForRun(run)) }

// Main returns the repository as it is seen from its main worktree.
func (r *Repo) Main() (*Repo, error) { return wrap(r.Repo.Main()) }

// RemoteWords returns what git and the remote said about a failed fetch or push, on one line.
func RemoteWords(err error) string { return repo.RemoteWords(err) }

// GitVersion returns the version of the git on PATH, or an error if it is too old.
func GitVersion() (string, error) { return repo.GitVersion() }

// Environ returns the environment for a child process that may run git.
func Environ() []string { return repo.Environ() }

// Patch compares two commits in bounded memory.
func (r *Repo) Patch(from, to string) (Patch, error) { return patch.Between(r.Repo, from, to) }

// WriteDiff writes the whole patch between two commits.
func (r *Repo) WriteDiff(w io.Writer, from, to string) error {
	return patch.WriteDiff(r.Repo, w, from, to)
}

// WriteExactDiff is WriteDiff with binary files in full, as `git apply` needs them.
func (r *Repo) WriteExactDiff(w io.Writer, from, to string) error {
	return patch.WriteExactDiff(r.Repo, w, from, to)
}

// Trace finds out what tip, a commit of branch, holds of each piece of work.
func (r *Repo) Trace(sought []Sought, branch, tip string) ([]Fate, error) {
	return history.Trace(r.Repo, sought, branch, tip)
}

// NewCommits returns the commits of source that target has neither merged nor squashed, oldest first.
func (r *Repo) NewCommits(target, source string) ([]Commit, error) {
	return history.NewCommits(r.Repo, target, source)
}

// BranchesSharing returns the local branches that have some of a branch's NewCommits, but not all.
func (r *Repo) BranchesSharing(commits []Commit) ([]string, error) {
	return history.BranchesSharing(r.Repo, commits)
}

// LandedBranches names the branches whose landings on target, which source lacks, change some files.
func (r *Repo) LandedBranches(target, source string, files []string) ([]string, error) {
	return history.LandedBranches(r.Repo, target, source, files)
}

// RevertOf returns a commit of target that a branch lacks, and that has taken its earlier work out again.
func (r *Repo) RevertOf(branch Gated, target string) (Commit, error) {
	return history.RevertOf(r.Repo, branch, target)
}

// Exchange returns the exchange on a remote, which is a name or a URL.
func (r *Repo) Exchange(remote string) Exchange { return exchange.New(r.Repo, remote) }
