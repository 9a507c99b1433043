// Package joblog writes what workers and checks print to files that are
// private, masked and capped in size.
package joblog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

const (
	headSize = 8 << 20
	tailSize = 1 << 20
)

// A Log is an open log file. The first 8 MB that it is given go to the file as
// they come. Of the rest it keeps the last 1 MB, which Close writes. It is
// safe for concurrent use.
type Log struct {
	mu     sync.Mutex
	file   *os.File
	masker *secret.Masker
	head   io.WriteCloser
	tail   *text.TailBuffer // not yet masked
	total  int64
	err    error
	closed bool
}

// Open opens the log at path for appending, creating it and its folder if need
// be. The masker may be nil.
func Open(path string, m *secret.Masker) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Log{file: file, masker: m, head: m.Writer(file), tail: text.NewTailBuffer(tailSize)}, nil
}

// Write never fails, so that a full disk does not break a worker's pipe. Close
// returns the first error. Writes after Close are dropped.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return len(p), nil
	}
	room := min(int64(len(p)), max(0, headSize-l.total))
	l.total += int64(len(p))
	if room > 0 && l.err == nil {
		_, l.err = l.head.Write(p[:room])
	}
	_, _ = l.tail.Write(p[room:])
	return len(p), nil
}

// Path returns the path of the log's file.
func (l *Log) Path() string { return l.file.Name() }

// Printf writes a message, and a line end if the message lacks one.
func (l *Log) Printf(format string, args ...any) {
	_, _ = io.WriteString(l, strings.TrimSuffix(fmt.Sprintf(format, args...), "\n")+"\n")
}

// Close writes the end of the log and returns the first error that writing met.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closed {
		if l.err == nil {
			l.err = l.finish()
		}
		l.closed = true
		l.tail = nil
		l.err = errors.Join(l.err, l.file.Close())
	}
	return l.err
}

func (l *Log) finish() error {
	tail := l.tail.String()
	if l.total <= headSize+tailSize {
		if _, err := io.WriteString(l.head, tail); err != nil {
			return err
		}
		return l.head.Close()
	}
	// The middle of the output is dropped, and either cut may have split a secret.
	// So the head is not flushed: what it still holds may be the start of a secret.
	// And the tail loses its first bytes, as many as the longest secret has.
	masked := l.masker.Mask(tail)
	skip := min(l.masker.Longest(), len(masked))
	if i := strings.IndexByte(masked[skip:min(skip+4096, len(masked))], '\n'); i >= 0 {
		skip += i + 1
	}
	dropped := l.total - headSize - int64(len(tail)-skip)
	_, err := fmt.Fprintf(l.file, "\n[ralph: about %d KB of output left out]\n%s", (dropped+1023)>>10, masked[skip:])
	return err
}

// Tail returns the end of the file at path in at most n bytes, cut and marked
// as by [text.Tail].
func Tail(path string, n int) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	// One byte more than fits tells text.Tail that there is a cut to mark.
	size := min(info.Size()-1, int64(max(n, 0))) + 1
	end, err := io.ReadAll(io.NewSectionReader(file, info.Size()-size, size))
	return text.Tail(string(end), n), err
}
