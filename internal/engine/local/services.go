package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
	"github.com/ralph-squad/ralph/worktree"
)

// services is what runs beside one worker or suite. Nil is none.
type services struct {
	running runner.Services
	dir     string
	log     *joblog.Log
	// files holds what they have made in dir.
	files []string
}

// startServices starts the run's services in a worktree or a clone. One that does
// not get ready is returned as a *work.Failure, like a set-up command that fails.
func (e *Executor) startServices(
	ctx context.Context, purpose work.Purpose, in worktree.Workplace, log *joblog.Log,
) (_ *services, err error) {
	if len(e.opts.Services) == 0 {
		return nil, nil
	}
	s := &services{dir: in.Dir(), log: log}
	site := e.runner.Site(commandPurpose(purpose), in)
	s.files = filesMadeBy(s.dir, func() {
		s.running, err = site.StartServices(ctx, e.opts.Services, e.opts.CheckTimeout, log)
	})
	if err == nil {
		return s, nil
	}
	s.stop()
	if failed, ok := errors.AsType[*runner.ServiceError](err); ok {
		err = &work.Failure{
			Summary: failed.Error(),
			Output:  failed.Output,
			Hint:    e.runner.Hint(failed.Output),
			Command: failed.Command,
			Log:     log.Path(),
		}
	}
	return nil, err
}

// hint logs a service that has ended by itself, and returns a line that names it, or "".
func (s *services) hint() string {
	if s == nil {
		return ""
	}
	ended := s.running.Ended()
	if ended == nil {
		return ""
	}
	s.log.Printf("%s\nralph: %v", ended.Output, ended)
	return "\nThe cause may be that " + ended.Error()
}

// stop ends the services, and removes the files that they made as they started and ended.
// Such a file, like Redis's dump.rdb, would land as a worker's, or reach the next suite's service.
func (s *services) stop() {
	if s == nil {
		return
	}
	files := slices.Concat(s.files, filesMadeBy(s.dir, s.running.Stop))
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return // whoever uses the folder next reports that it is gone
	}
	defer root.Close()
	for _, file := range files {
		_ = root.Remove(file) // the service may have removed it
	}
}

// filesMadeBy returns the files that appear below dir during a call.
func filesMadeBy(dir string, call func()) []string {
	before, isWhole := listFiles(dir)
	call()
	if !isWhole {
		return nil // a file that was overlooked would seem new
	}
	after, _ := listFiles(dir)
	return slices.DeleteFunc(after, func(file string) bool {
		_, wasThere := slices.BinarySearch(before, file)
		return wasThere
	})
}

func listFiles(dir string) (sorted []string, isWhole bool) {
	isWhole = true
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			isWhole = false
		} else if !entry.IsDir() {
			sorted = append(sorted, "."+path[len(dir):])
		}
		return nil
	})
	slices.Sort(sorted)
	return sorted, isWhole
}
