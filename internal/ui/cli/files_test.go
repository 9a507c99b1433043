package cli

import (
	"os"
	"path/filepath"
	"testing"
)

// A disk that ignores case opens each of these paths. All must name one plan.
func TestAPathIsSpeltAsItsFoldersListIt(t *testing.T) {
	root := t.TempDir()
	listed := filepath.Join(root, "Plans", "caf\u00e9.md")
	if err := os.Mkdir(filepath.Dir(listed), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(listed, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, typed := range []string{"Plans/caf\u00e9.md", "plans/CAF\u00c9.MD", "PLANS/cafe\u0301.md"} {
		if got := asListed(filepath.Join(root, typed)); got != listed {
			t.Errorf("%s is spelt %s, want %s", typed, got, listed)
		}
	}
}
