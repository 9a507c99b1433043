package fleet

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// A job's log is written and masked on the worker. Heartbeats carry it to the
// driver piece by piece, and the record has all of it.

const (
	// logPerBeat is the most new log that one heartbeat carries.
	logPerBeat = 128 << 10
	// logRepeats is how many heartbeats carry each piece, since the driver may miss some.
	logRepeats = 2
)

// logFeed cuts a growing log into the pieces for heartbeats.
type logFeed struct {
	path string
	// starts holds where the latest pieces begin, and end where the last one ends.
	starts []int64
	end    int64
}

func (f *logFeed) next() (offset int64, data []byte) {
	file, err := os.Open(f.path)
	if err != nil {
		return 0, nil // the job has written nothing yet
	}
	defer file.Close()
	f.starts = append(f.starts, f.end)
	f.starts = f.starts[max(0, len(f.starts)-logRepeats):]
	offset = f.starts[0]
	data, _ = io.ReadAll(io.NewSectionReader(file, offset, f.end-offset+logPerBeat)) // the record has the rest
	f.end = max(f.end, offset+int64(len(data)))
	return offset, data
}

// giveBack undoes next, for a heartbeat that did not get through.
func (f *logFeed) giveBack() {
	if last := len(f.starts) - 1; last >= 0 {
		f.end = f.starts[last]
		f.starts = f.starts[:last]
	}
}

// logCopy adds a job's log to the driver's file of that name.
type logCopy struct {
	// path is empty for a job with no log.
	path   string
	copied int64
}

func newLogCopy(dir string, job work.Job) logCopy {
	name := *logOf(job)
	if name == "" {
		return logCopy{}
	}
	c := logCopy{path: filepath.Join(dir, name)}
	// An attempt's log begins with its worker, so what is there came from an earlier driver.
	if info, err := os.Stat(c.path); err == nil && job.Edit != nil {
		c.copied = info.Size()
	}
	return c
}

// add appends what is new in a piece. After a gap, it waits for the whole log.
func (c *logCopy) add(offset int64, data []byte) error {
	if c.path == "" || offset < 0 || offset > c.copied || offset+int64(len(data)) <= c.copied {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	written, err := file.Write(data[c.copied-offset:])
	c.copied += int64(written)
	return errors.Join(err, file.Close())
}
