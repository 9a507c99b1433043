package worktree

import (
	"errors"
	"strings"
	"testing"
)

const landedWork = "echo x >a; rm b; mkdir b; echo x >b/n; echo x >dir/c; echo x >new; echo x >n.log; echo '!n.log' >>.gitignore"

// userState prints all that a refused landing must leave alone, besides files.
const userState = "git ls-files -s; git for-each-ref; git rev-parse HEAD; git status --porcelain"

func TestLandNeverDisturbsTheUser(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, refusal string }{
		"unrelated work": {script: "echo s >dir/deep/d; git stash -q; echo 1 >dir/deep/d; git add dir; echo 2 >dir/deep/d; touch mine my.log"},
		"other branch":   {script: "git checkout -qb other; echo mine >a"},
		"edited":         {"git config merge.autoStash true; echo mine >a", "overwritten by merge: a"},
		"staged":         {"echo mine >a; git add a", "overwritten by merge: a"},
		"hidden edit":    {"git update-index --assume-unchanged a; echo mine >a", "overwritten by merge: a"},
		"deleted":        {"rm a", "you have deleted a"},
		"untracked":      {"echo mine >new", "overwritten by merge: new"},
		"ignored":        {"echo mine >n.log", "overwritten by merge: n.log"},
		"ignored folder": {"mkdir new; echo mine >new/x.log", "new"},
		"rebase":         {"git rebase --root -x false || true", "a rebase of main"},
		"bisect":         {"git bisect start", "a bisect"},
		"merge":          {"git merge --no-ff --no-commit $(git commit-tree -p main -m x main:)", "a merge is under way"},
		"locked":         {"touch .git/index.lock", "index.lock"},
		"twice":          {"git worktree add -qf ../again main", "in both"},
		"committed":      {"git commit -q --allow-empty -m mine", ErrMoved.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, seed)
			defer f.catch()
			tip := f.work(f.acquire(f.base), f.base, landedWork).Commit
			f.sh(f.top, c.script)
			const own = "git status --porcelain --ignored; git diff; git diff --cached; git stash list"
			files, state, work := listing(f.top), f.sh(f.top, userState), f.sh(f.top, own)
			err := f.repo.Land(f.landing(tip))
			if c.refusal == "" {
				f.ok(err)
				f.equal("main", must(f.repo.Branch("main")), tip)
				f.equal("the user's work", f.sh(f.top, own), work)
				return
			}
			if _, blocked := errors.AsType[*BlockedError](err); !blocked && !errors.Is(err, ErrMoved) || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %s", err, c.refusal)
			}
			f.equal("files", listing(f.top), files)
			f.equal("state", f.sh(f.top, userState), state)
		})
	}
}

func TestLandMovesOnlyForward(t *testing.T) {
	f := newFixture(t, seed+"git checkout -q --detach")
	defer f.catch()
	f.ok(f.repo.Land(f.landing(f.base)))
	f.equal("refused", f.repo.Land(f.landing(must(f.repo.Draft(f.base+"^{tree}", "root")))) != nil, true)
	f.equal("main", must(f.repo.Branch("main")), f.base)
}

// A filter kills git, its parent, between two files of the fast-forward.
func TestKilledLandingIsUndone(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	l := f.landing(f.work(f.acquire(f.base), f.base, landedWork).Commit)
	f.sh(f.top, `echo mine >dir/deep/d; echo 'new filter=fatal' >.git/info/attributes; git config filter.fatal.smudge 'kill -9 $PPID'`)
	files, state := listing(f.top), f.sh(f.top, userState)
	f.equal("failed", f.repo.Land(l) != nil, true)
	f.equal("files", listing(f.top), files)
	f.equal("state", f.sh(f.top, "rm .git/info/attributes;"+userState), state)
	f.ok(f.repo.Land(l))
}

func TestRepairLanding(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, status string }{
		"before any file":       {"", ""},
		"among the files":       {"touch .git/index.lock; rm b dir/c; echo x >a; : >new; mkdir b; echo x >b/n", ""},
		"before the branch":     {"git read-tree -m -u main ralph/run/1; touch .git/HEAD.lock .git/refs/heads/main.lock", ""},
		"sparse":                {"git sparse-checkout set none; git read-tree -m -u main ralph/run/1", ""},
		"and then edited":       {"echo mine >a", "M a"},
		"and then staged":       {"echo mine >a; git add a; rm a", "MD a"},
		"and then a new file":   {"echo mine >new; git add new; rm new", "AD new"},
		"and then removed":      {"git rm -q a", "D  a"},
		"beside an older edit":  {": >a; touch -t 202001010000 a", "M a"},
		"beside an older stage": {"echo mine >a; git add a; echo x >a; touch -t 202001010000 a", "MM a"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, seed)
			defer f.catch()
			l := f.landing(f.work(f.acquire(f.base), f.base, landedWork).Commit)
			f.sh(f.top, "touch '"+l.Witness+"'\n"+c.script)
			f.ok(f.repo.RepairLanding(l))
			f.equal("status", f.sh(f.top, "git status --porcelain"), c.status)
			f.equal("lands", f.repo.Land(l) == nil, c.status == "")
		})
	}
}

func TestFingerprintNoticesAChangedCheckout(t *testing.T) {
	f := newFixture(t, seed+"echo mine >a; touch .env")
	defer f.catch()
	before := must(f.repo.Fingerprint())
	f.work(f.acquire(f.base), f.base, "echo x >a")
	f.equal("fingerprint", must(f.repo.Fingerprint()), before)
	f.sh(f.top, "echo more | tee -a a .env new; git config a.b c")
	after := must(f.repo.Fingerprint())
	for _, key := range []string{"a", ".env", "new", ".git/config"} {
		f.equal(key+" differs", after[key] != before[key], true)
	}
}
