package live

import (
	"context"
	"os"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
	"github.com/ralph-squad/ralph/internal/ui/live"
	"github.com/ralph-squad/ralph/squad"
)

func TestAViewClosesThatOpensAsItsRunEnds(t *testing.T) {
	t.Parallel()
	r := testkit.New(t)
	run := r.Ralph("run", "--json", r.Plan("- Paint ´run: touch wall´")).Want(0).JSON().Run
	sq, err := squad.Open(squad.Options{Dir: r.Dir, Home: r.Home})
	testkit.Equal(t, "the error of opening", err, nil)
	defer sq.Close()
	keyboard, keys, err := os.Pipe()
	testkit.Equal(t, "the error of a pipe", err, nil)
	defer keys.Close()
	out, err := os.Create(r.Note("screen"))
	testkit.Equal(t, "the error of a file", err, nil)
	defer out.Close()

	ended, end := context.WithCancel(t.Context())
	end()
	// The request to close races with the view's start, so it takes many tries to have it come first.
	const tries = 200
	closed := make(chan error, tries)
	go func() {
		for range tries {
			_, err := live.View{Squad: sq, Run: run, Driving: true}.Show(ended, keyboard, out)
			closed <- err
		}
	}()
	r.Await("every view to close", func() bool { return len(closed) == tries })
	for range tries {
		testkit.Equal(t, "the error of a view", <-closed, nil)
	}
}
