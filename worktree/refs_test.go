package worktree

import (
	"strings"
	"testing"
)

func TestIsAncestorTellsNoFromAnError(t *testing.T) {
	f := newFixture(t, seed)
	defer f.catch()
	main := must(f.repo.Branch("main"))
	missing := strings.Repeat("1", len(main))
	f.equal("a commit that git lacks", must(f.repo.IsAncestor(missing, main)), false)
	if _, err := f.repo.IsAncestor(main, missing); err == nil {
		t.Error("a history that git cannot read gave an answer")
	}
}
