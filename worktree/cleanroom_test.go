package worktree

import (
	"context"
	"testing"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
)

func TestLeftoversNameOnlyFilesWithNewContent(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	s := f.acquire(f.base)
	f.sh(s.Use().Dir, "cat a; git status")
	f.equal("left by reading", s.Leftovers(t.Context()).Found, false)
	f.sh(s.Use().Dir, "cp a same; cat same >a; echo x | tee b built; rm dir/c")
	f.equal("leftovers", s.Leftovers(t.Context()), Leftovers{Found: true, Edited: []string{"b", "dir/c"}})
	f.equal("files", f.sh(s.Use().Dir, "cat b built"), "x\nx")
}

func TestTheCleanRoomDropsCachesThatAChangeMayHaveOutdated(t *testing.T) {
	t.Parallel()
	noSetup := func(context.Context, *Slot, string) error { return nil }
	anyInput := Provisioning{Setup: []string{"install"}, RunSetup: noSetup}
	oneInput := Provisioning{Setup: []string{"install"}, RunSetup: noSetup, SetupInputs: []string{"a", "new"}}
	for name, c := range map[string]struct {
		provisioning Provisioning
		change       string
		kept         bool
	}{
		"an edited source":              {Provisioning{}, "echo x >b", true},
		"a deleted source":              {Provisioning{}, "rm b", false},
		"a build file":                  {Provisioning{}, "echo x >dir/Makefile", false},
		"a script of the gate":          {Provisioning{Scripts: []string{"b"}}, "echo x >b", false},
		"a glob of the gate":            {Provisioning{Scripts: []string{"dir/d*/?"}}, "echo x >dir/deep/d", false},
		"beside a glob of the gate":     {Provisioning{Scripts: []string{"dir/*"}}, "echo x >dir/deep/d", true},
		"a file that a script names":    {Provisioning{Scripts: []string{"inner.sh"}}, "echo x >deps.txt", false},
		"a file of a script's script":   {Provisioning{Scripts: []string{"outer"}}, "echo x >deps.txt", false},
		"a source that a script builds": {Provisioning{Scripts: []string{"outer"}}, "echo x >dir/c", true},
		"the value of an option":        {Provisioning{Scripts: []string{"--list=c"}}, "echo x >dir/c", false},
		"an edit, with no inputs":       {anyInput, "echo x >b", false},
		"a new file, with no inputs":    {anyInput, "echo x >new", true},
		"an edited input":               {oneInput, "echo x >a", false},
		"a new input":                   {oneInput, "echo x >new", false},
		"an edit of what is not input":  {oneInput, "echo x >b", true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, seed+`echo cache >>.git/info/exclude; touch deps.txt
echo 'sh ./inner.sh' >outer; echo 'cat "$PWD"/dep*.txt dir/*' >inner.sh; git add -A; git commit -qm scripts`)
			defer f.catch()
			worker := f.acquire(f.base)
			changed := f.work(worker, f.base, c.change).Commit
			c.provisioning.Cache = []string{"cache"}
			room := f.pool.CleanRoom(c.provisioning)
			defer room.Close()
			s := must(room.Acquire(t.Context(), f.base, 0))
			f.equal("a number of its own", s.Number() != worker.Number(), true)
			f.ok(s.Reset(t.Context(), f.base))
			f.sh(s.Use().Dir, "mkdir -p cache/deep; touch cache/deep/built")
			f.ok(s.Reset(t.Context(), changed))
			f.equal("the cache is kept", disk.Exists(s.dir+"/cache"), c.kept)
		})
	}
}
