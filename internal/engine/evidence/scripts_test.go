package evidence

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNamesStep(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "gate.sh"), []byte("echo $RALPH_STEP"), 0o644); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]bool{
		"make test": false, "test $RALPH_ATTEMPT = 1": true, "make && sh './gate.sh'": true, "sh other.sh": false,
	} {
		if NamesStep([]string{command}, dir) != want {
			t.Errorf("%q names the step: want %v", command, want)
		}
	}
}
