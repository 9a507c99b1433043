package squad

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/store"
)

// LogOptions says how much of a log to write. The zero value is all that the
// log holds now.
type LogOptions struct {
	// Follow goes on writing until the log is complete or the run stops.
	Follow bool
	// Tail, if it is above 0, writes only about that many bytes from the end of
	// the log, and marks the cut. It cannot be combined with Follow.
	Tail int
}

// WriteLog writes what the worker and the checks of one attempt printed.
// Attempts are numbered from 1. One that has not begun has an empty log.
//
// A log is not safe to show on a terminal as it is.
func (s *Squad) WriteLog(ctx context.Context, w io.Writer, run, step string, attempt int, opts LogOptions) error {
	task, err := s.resolveStep(run, step)
	if err != nil {
		return err
	}
	mayGrow := func() (bool, error) {
		if !s.db.Live(task.Run) {
			return false, nil
		}
		now, err := s.findStep(task.Run, task.ID)
		if err != nil {
			return false, err
		}
		return now.Attempt <= attempt && !now.State.Terminal(), nil
	}
	return copyLog(ctx, w, s.db.LogPath(task, attempt), opts, mayGrow)
}

// WriteMergeLog writes what a run's set-up printed, and its checks of the base
// and of merged trees.
func (s *Squad) WriteMergeLog(ctx context.Context, w io.Writer, run string, opts LogOptions) error {
	record, err := s.findForLog(run)
	if err != nil {
		return err
	}
	mayGrow := func() (bool, error) { return s.db.Live(record.ID), nil }
	return copyLog(ctx, w, s.db.MergeLogPath(record.ID), opts, mayGrow)
}

func copyLog(ctx context.Context, w io.Writer, path string, opts LogOptions, mayGrow func() (bool, error)) error {
	switch {
	case opts.Tail > 0 && opts.Follow:
		return errors.New("LogOptions has both Tail and Follow: set one of them")
	case opts.Tail > 0:
		return copyLogTail(w, path, opts.Tail)
	case !opts.Follow:
		_, err := copyLogFrom(w, path, 0)
		return err
	}
	var offset int64
	for {
		// Ask this before reading, or the log's last lines could be missed.
		growing, err := mayGrow()
		if err != nil {
			return err
		}
		written, err := copyLogFrom(w, path, offset)
		if err != nil || !growing {
			return err
		}
		offset += written
		if err := waitForMore(ctx); err != nil {
			return err
		}
	}
}

func copyLogFrom(w io.Writer, path string, offset int64) (written int64, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(w, io.NewSectionReader(file, offset, math.MaxInt64-offset))
}

func copyLogTail(w io.Writer, path string, size int) error {
	tail, err := joblog.Tail(path, size)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, tail)
	return err
}

// findForLog is find, except that the latest run may be one that was refused.
func (s *Squad) findForLog(name string) (store.Run, error) {
	run, findErr := s.find(name)
	if name != "" {
		return run, findErr
	}
	refused, err := s.control.RefusedRuns()
	if err != nil {
		return run, err
	}
	if len(refused) > 0 && refused[0].Created.After(run.Created) {
		return refused[0], nil
	}
	return run, findErr
}
