package repo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
)

const trackingPrefix = "refs/remotes/"

// askTimeout is how long a remote has to answer a question that moves no objects.
const askTimeout = time.Minute

// RemoteBranch is a branch of a remote, such as origin/main.
type RemoteBranch struct{ Remote, Name string }

func (b RemoteBranch) String() string { return b.Remote + "/" + b.Name }

// RemoteBranchNamed reads a name such as origin/main. It reports false if no remote
// starts the name, or if a local branch has it.
func (r *Repo) RemoteBranchNamed(name string) (RemoteBranch, bool) {
	if !strings.Contains(name, "/") {
		return RemoteBranch{}, false
	}
	// A name that git cannot look up is no local branch, and a failure lists no remote.
	local, _ := r.Branch(name)
	remotes, _ := r.GitIn(r.UserDir(), "remote")
	var found RemoteBranch
	for remote := range strings.FieldsSeq(remotes) {
		if rest, ok := strings.CutPrefix(name, remote+"/"); ok && len(remote) > len(found.Remote) {
			found = RemoteBranch{Remote: remote, Name: rest}
		}
	}
	if local != "" || found.Name == "" {
		return RemoteBranch{}, false
	}
	if found.Name == "HEAD" {
		ref, _ := r.Git("symbolic-ref", "--quiet", trackingPrefix+name) // not every clone has it
		found.Name = strings.TrimPrefix(ref, trackingPrefix+found.Remote+"/")
	}
	_, invalid := r.Git("check-ref-format", BranchPrefix+found.Name)
	return found, invalid == nil
}

// LastFetched returns where a remote's branch was when it was last seen, or "".
func (r *Repo) LastFetched(b RemoteBranch) (string, error) {
	return r.Resolve(trackingPrefix + b.String())
}

// Fetch asks a remote where its branch is, and brings that commit here. It returns ""
// if the remote has no such branch. Any number of processes may call it at once.
func (r *Repo) Fetch(ctx context.Context, b RemoteBranch) (string, error) {
	known, err := r.LastFetched(b)
	if err != nil {
		return "", err
	}
	source, err := r.pushedTo(b.Remote)
	if err != nil {
		return "", err
	}
	commit, err := r.ask(ctx, source, BranchPrefix+b.Name)
	if err != nil || commit == "" || commit == known {
		return commit, err
	}
	// The fetch writes no ref, since two that do would fail each other.
	_, err = r.contact(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--refmap=", "--", source, BranchPrefix+b.Name)
	if err != nil {
		return "", err
	}
	if _, err := r.Git("cat-file", "-e", commit); err != nil {
		return "", fmt.Errorf("%s was rewritten while it was being fetched", b)
	}
	r.track(b, known, commit)
	return commit, nil
}

// NotePushed has the remote-tracking branch hold a commit that the remote has. A push
// does not see to that for a branch that the clone does not fetch.
func (r *Repo) NotePushed(b RemoteBranch, commit string) error {
	known, err := r.LastFetched(b)
	if err != nil {
		return err
	}
	if known != "" {
		if held, err := r.IsAncestor(commit, known); held || err != nil {
			return err
		}
	}
	r.track(b, known, commit)
	return nil
}

func (r *Repo) track(b RemoteBranch, from, to string) {
	// If this fails, another process has asked the remote since.
	_, _ = r.Git("update-ref", "-m", "ralph", trackingPrefix+b.String(), to, from)
}

// pushedTo names the repository that a push to a remote reaches. If the remote fetches from
// another, such as a mirror, that one cannot say what has arrived.
func (r *Repo) pushedTo(name string) (string, error) {
	remote, err := r.remote(name)
	if remote.PushURL != remote.FetchURL {
		return remote.PushURL, err
	}
	return name, err
}

// ask returns the commit of a remote's ref, or "".
func (r *Repo) ask(ctx context.Context, source, ref string) (string, error) {
	ctx, cancel := withAskTimeout(ctx)
	defer cancel()
	out, err := r.contact(ctx, "ls-remote", "--", source, ref)
	for line := range strings.Lines(out) {
		// The pattern also matches refs that only end in it.
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref {
			return commit, err
		}
	}
	return "", err
}

func withAskTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, askTimeout, fmt.Errorf("no answer in %s", askTimeout))
}

// CheckPushing proves that a remote takes pushes from this user, and changes nothing.
// It cannot show that the remote's hooks and rules will accept a certain branch.
func (r *Repo) CheckPushing(ctx context.Context, remote, commit string) error {
	ctx, cancel := withAskTimeout(ctx)
	defer cancel()
	return r.push(ctx, remote, "ralph/dry-run", commit, "--dry-run")
}

// contact runs a git command that reaches a remote. Nothing may ask for a password, and a
// transfer over HTTP that stands still is given up.
func (r *Repo) contact(ctx context.Context, args ...string) (string, error) {
	return r.contactWith(ctx, nil, args...)
}

func (r *Repo) contactWith(ctx context.Context, options []string, args ...string) (string, error) {
	return r.Runner.Run(ctx, gitcmd.Call{
		Dir:     r.UserDir(),
		Options: append([]string{"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300"}, options...),
		Args:    args,
		Env: []string{
			"GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never", "RALPH_FALSE=false",
		},
	})
}

// RemoteWords returns what git and the remote said about a failed fetch or push, on one line
// and without git's advice.
func RemoteWords(err error) string {
	failure, ok := errors.AsType[*gitcmd.Error](err)
	if !ok {
		return err.Error()
	}
	var words []string
	for line := range strings.Lines(failure.Stderr) {
		if !strings.HasPrefix(line, "hint:") {
			words = append(words, strings.Fields(line)...)
		}
	}
	return text.Safe(strings.Join(words, " "))
}

// Upstream returns the remote's branch that a local branch tracks, if it tracks one.
func (r *Repo) Upstream(branch string) (RemoteBranch, bool) {
	remote := r.ConfigValue("branch." + branch + ".remote")
	if remote == "" || remote == "." {
		return RemoteBranch{}, false
	}
	name, ok := strings.CutPrefix(r.ConfigValue("branch."+branch+".merge"), BranchPrefix)
	return RemoteBranch{Remote: remote, Name: name}, ok
}
