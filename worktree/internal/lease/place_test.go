package lease

import (
	"testing"
	"time"

	"github.com/ralph-squad/ralph/worktree/internal/disk"
	"github.com/ralph-squad/ralph/worktree/internal/manifest"
)

func TestAClockThatWasSetBackIsNotWaitedFor(t *testing.T) {
	home := Home{dir: t.TempDir()}
	l, err := home.Try(1)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	files := manifest.Manifest{Newest: time.Now().Add(time.Hour).UnixNano()}
	l.BeginCommand(&files)
	if disk.Lstat(home.lockFile(1)).Ctime <= files.Newest {
		t.Error("the clock has not passed the newest stamp")
	}
}
