package runner

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

func TestACommandThatCannotStartHasAFailedResult(t *testing.T) {
	dir := t.TempDir()
	r := New("run", secret.New(nil, nil))
	log, err := r.OpenLog(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	crowded := r.Scratch(dir)
	crowded.Env = append(crowded.Env, "RALPH_ANSWER="+strings.Repeat("x", 4<<20))

	for _, c := range []struct {
		site    Site
		command string
		cause   string
	}{
		{r.Scratch(dir), "true\x00", "NUL byte"},
		{r.Scratch(filepath.Join(dir, "gone")), "true", "folder cannot be used"},
		{crowded, "true", "too long"},
	} {
		result, err := c.site.Shell(t.Context(), c.command, time.Minute, log)
		if err != nil || result.Passed() || !result.NotStarted || !strings.Contains(result.Output, c.cause) {
			t.Errorf("%s: got %+v and the error %v", c.cause, result, err)
		}
	}
}
