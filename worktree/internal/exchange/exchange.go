// Package exchange moves commits between machines, through a remote that they share.
package exchange

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/ralph-squad/ralph/worktree/internal/gitcmd"
	"github.com/ralph-squad/ralph/worktree/internal/repo"
)

// exchangePrefix starts the name of every ref of an Exchange. A clone fetches none of them.
const exchangePrefix = "refs/ralph/"

// emptyTree is the tree of every Parcel. Git knows it without storing it.
const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Exchange moves commits between machines, through a remote that they share. The
// names of its refs are given without their start, refs/ralph/.
type Exchange struct {
	repo   *repo.Repo
	remote string
}

// Parcel is a text, and the commits that travel with it. It is stored as a
// commit: the text is its message, and the commits are its parents.
type Parcel struct {
	Text    string
	Commits []string
}

// New returns the exchange on a remote, which is a name or a URL.
func New(r *repo.Repo, remote string) Exchange { return Exchange{repo: r, remote: remote} }

// Location returns the remote's URL or, if it is a folder, this host's name and its path.
func (x Exchange) Location(ctx context.Context) (string, error) {
	out, err := x.run(ctx, "ls-remote", "--get-url", "--", x.remote)
	url := strings.TrimSpace(out)
	if err != nil || strings.Contains(url, ":") && !strings.HasPrefix(url, "file://") {
		return url, err
	}
	path := strings.TrimPrefix(url, "file://")
	if inHome, isInHome := strings.CutPrefix(path, "~/"); isInHome {
		path = filepath.Join(os.Getenv("HOME"), inHome)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(x.repo.UserDir(), path)
	}
	host, err := os.Hostname()
	return host + ":" + filepath.Clean(path), err
}

// CanCarry returns an error if another machine could not check out the commit
// from what a push sends.
func (x Exchange) CanCarry(commit string) error {
	if !plumbing.IsHash(commit) {
		return errors.New("the repository uses SHA-256")
	}
	isShallow, err := x.repo.Git("rev-parse", "--is-shallow-repository")
	if err != nil {
		return err
	}
	if isShallow == "true" {
		return errors.New("it is a shallow clone, which `git fetch --unshallow` mends")
	}
	files, err := x.repo.Changes("", commit)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.Mode == filemode.Submodule {
			return fmt.Errorf("%s is a submodule", file.Path)
		}
	}
	_, err = x.repo.Git("grep", "--quiet", "-E", "^[^#]*filter=lfs", commit, "--", ":(glob)**/.gitattributes")
	if err == nil {
		return errors.New("the repository uses Git LFS")
	}
	if gitcmd.ExitedWith(err, 1) {
		return nil
	}
	return err
}

// Pack stores a parcel in this repository, and returns its id. That of a parcel with
// no commits depends on its text alone.
func (x Exchange) Pack(parcel Parcel) (string, error) {
	var object strings.Builder
	fmt.Fprintf(&object, "tree %s\n", emptyTree)
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(parcel.Commits))) {
		if commit != "" {
			fmt.Fprintf(&object, "parent %s\n", commit)
		}
	}
	var date int64
	if len(parcel.Commits) > 0 {
		date = time.Now().Unix() // git walks a history by its dates
	}
	for _, role := range []string{"author", "committer"} {
		fmt.Fprintf(&object, "%s ralph <ralph@localhost> %d +0000\n", role, date)
	}
	fmt.Fprintf(&object, "\n%s\n", parcel.Text)
	return x.repo.GitWith(object.String(), "hash-object", "-t", "commit", "-w", "--stdin")
}

// Unpack reads a parcel that is in this repository. Of any other commit, it
// returns the message and the parents.
func (x Exchange) Unpack(id string) (Parcel, error) {
	if !plumbing.IsHash(id) {
		return Parcel{}, fmt.Errorf("%q is not the id of a commit", id)
	}
	object, err := x.repo.Git("cat-file", "commit", id)
	if err != nil {
		return Parcel{}, err
	}
	header, message, _ := strings.Cut(object, "\n\n")
	parcel := Parcel{Text: message}
	for line := range strings.SplitSeq(header, "\n") {
		if parent, isParent := strings.CutPrefix(line, "parent "); isParent {
			parcel.Commits = append(parcel.Commits, parent)
		}
	}
	return parcel, nil
}

// Push makes a ref on the remote. It never moves one, and may be repeated.
func (x Exchange) Push(ctx context.Context, name, id string) error {
	ref := exchangePrefix + name
	return x.push(ctx, "--force-with-lease="+ref+":", "--", x.remote, id+":"+ref)
}

// Fetch gets a ref and its objects. The ref is made here too, so that later fetches
// need not bring the same objects again. Git does not check them: old histories have
// flaws that harm nothing, and the first fetch brings them all.
func (x Exchange) Fetch(ctx context.Context, name string) error {
	ref := exchangePrefix + name
	return x.fetch(ctx, gitcmd.Call{Options: []string{"-c", "fetch.fsckObjects=false"}}, ref+":"+ref)
}

// PushTags puts the tags of a commit's history into a folder of refs on the remote.
func (x Exchange) PushTags(ctx context.Context, folder, commit string) error {
	tags, err := x.repo.Git("for-each-ref", "--merged", commit, "--format=%(refname:lstrip=2)", "refs/tags")
	if err != nil || tags == "" {
		return err
	}
	var refspecs []string
	for tag := range strings.SplitSeq(tags, "\n") {
		refspecs = append(refspecs, "+refs/tags/"+tag+":"+exchangePrefix+folder+"/"+tag)
	}
	return x.pushAll(ctx, refspecs)
}

// FetchTags replaces this repository's tags with those that PushTags has put into a folder.
func (x Exchange) FetchTags(ctx context.Context, folder string) error {
	call := gitcmd.Call{Options: []string{"-c", "fetch.fsckObjects=false"}, Args: []string{"--prune"}}
	return x.fetch(ctx, call, "+"+exchangePrefix+folder+"/*:refs/tags/*")
}

// FetchChecked gets the objects of a ref, if they pass git's checks, and makes no ref.
//
// A fetch that checks always leaves a pack, and a pack for each job would slow down
// every git command. So it goes to a folder of its own, and is unpacked from there.
func (x Exchange) FetchChecked(ctx context.Context, name string) error {
	incoming, err := os.MkdirTemp("", "ralph-incoming-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(incoming)
	if err := os.Mkdir(filepath.Join(incoming, "info"), 0o700); err != nil {
		return err
	}
	objects := filepath.Join(x.repo.Common, "objects")
	if err := os.WriteFile(filepath.Join(incoming, "info", "alternates"), []byte(objects), 0o600); err != nil {
		return err
	}
	call := gitcmd.Call{
		Options: []string{"-c", "fetch.fsckObjects=true", "-c", "fetch.unpackLimit=1"},
		Env:     []string{"GIT_OBJECT_DIRECTORY=" + incoming},
	}
	if err := x.fetch(ctx, call, exchangePrefix+name); err != nil {
		return err
	}
	packs, err := fs.Glob(os.DirFS(incoming), "pack/*.pack")
	if err != nil {
		return err
	}
	for _, name := range packs {
		pack, err := os.ReadFile(filepath.Join(incoming, name))
		if err != nil {
			return err
		}
		if _, err := x.repo.GitWith(string(pack), "unpack-objects", "-q"); err != nil {
			return err
		}
	}
	return nil
}

// fetch makes a call whose Args are further flags of `git fetch`.
func (x Exchange) fetch(ctx context.Context, call gitcmd.Call, refspec string) error {
	command := []string{
		"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-write-commit-graph",
		"--no-auto-maintenance", "--recurse-submodules=no", "--refmap=",
	}
	call.Args = slices.Concat(command, call.Args, []string{"--", x.remote, refspec})
	_, err := x.call(ctx, call)
	return err
}

// List returns the commits of the remote's refs that match a glob, by name.
func (x Exchange) List(ctx context.Context, pattern string) (map[string]string, error) {
	out, err := x.run(ctx, "ls-remote", "--refs", "--", x.remote, exchangePrefix+pattern)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		id, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name, isOurs := strings.CutPrefix(ref, exchangePrefix); isOurs {
			refs[name] = id
		}
	}
	return refs, err
}

// Remove deletes the remote's refs that match a glob.
func (x Exchange) Remove(ctx context.Context, pattern string) error {
	refs, err := x.List(ctx, pattern)
	if err != nil {
		return err
	}
	var refspecs []string
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		refspecs = append(refspecs, ":"+exchangePrefix+name)
	}
	return x.pushAll(ctx, refspecs)
}

func (x Exchange) pushAll(ctx context.Context, refspecs []string) error {
	const perPush = 500
	for some := range slices.Chunk(refspecs, perPush) {
		if err := x.push(ctx, append([]string{"--", x.remote}, some...)...); err != nil {
			return err
		}
	}
	return nil
}

// Prune deletes the refs that Fetch has kept here. Then git collects
// the garbage, if there is enough. Nothing else may be using the repository.
func (x Exchange) Prune(ctx context.Context) error {
	script, err := x.repo.Git("for-each-ref", "--format=delete %(refname)", exchangePrefix)
	if err != nil {
		return err
	}
	if script != "" {
		if _, err := x.repo.GitWith(script+"\n", "update-ref", "--stdin"); err != nil {
			return err
		}
	}
	const gitsDefault = "gc.auto=6700"
	_, err = x.call(ctx, gitcmd.Call{
		Options: []string{"-c", gitsDefault, "-c", "gc.autoDetach=false"},
		Args:    []string{"gc", "--auto", "--quiet"},
	})
	return err
}

func (x Exchange) push(ctx context.Context, args ...string) error {
	command := []string{"push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}
	_, err := x.run(ctx, append(command, args...)...)
	return err
}

func (x Exchange) run(ctx context.Context, args ...string) (string, error) {
	return x.call(ctx, gitcmd.Call{Args: args})
}

// call runs git where the user would, and lets it ask for no password.
func (x Exchange) call(ctx context.Context, call gitcmd.Call) (string, error) {
	call.Dir = x.repo.UserDir()
	call.Env = append(call.Env, "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	return x.repo.Runner.Run(ctx, call)
}
