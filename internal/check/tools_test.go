package check

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestToolStampsChangeWithTheToolsThatAreNamed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	install := func(name, content string) []string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
		return ToolStamps([]string{"cd src && timeout 60 tester ./..."})
	}
	first := install("tester", "1")
	if now := install("editor", "1"); !slices.Equal(now, first) {
		t.Errorf("another program changed %q to %q", first, now)
	}
	if now := install("tester", "1.1"); slices.Equal(now, first) {
		t.Errorf("an upgrade left %q", now)
	}
}
