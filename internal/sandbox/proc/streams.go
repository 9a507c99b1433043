//go:build linux || darwin

package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// maxPipe is the most that a pipe holds unless root has raised the limit.
const maxPipe = 1 << 20

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// streams joins a command's standard files to a Spec's reader and writers.
type streams struct {
	child [3]*os.File
	ends  []func() error // each stops one copy and returns its error
}

func connect(spec Spec) (*streams, error) {
	s := &streams{}
	var errs [3]error
	s.child[0], errs[0] = s.input(spec.Stdin)
	s.child[1], errs[1] = s.output(spec.Stdout)
	if same(spec.Stdout, spec.Stderr) {
		s.child[2] = s.child[1]
	} else {
		s.child[2], errs[2] = s.output(spec.Stderr)
	}
	if err := errors.Join(errs[:]...); err != nil {
		_ = s.finish()
		return nil, err
	}
	return s, nil
}

func same(a, b io.Writer) (equal bool) {
	defer func() { _ = recover() }() // == panics on types that cannot be compared
	return a == b
}

// finish ends the copying. The command's tree must be dead.
func (s *streams) finish() error {
	for _, file := range s.child {
		file.Close()
	}
	var err error
	for _, end := range s.ends {
		err = errors.Join(err, end())
	}
	return err
}

func (s *streams) input(from io.Reader) (*os.File, error) {
	if from == nil {
		return os.Open(os.DevNull)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(struct{ io.Writer }{w}, from)
		done <- err
		w.Close()
	}()
	s.ends = append(s.ends, func() error {
		w.Close()
		select {
		case err := <-done:
			if err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
				return fmt.Errorf("read its input: %w", err)
			}
		case <-time.After(100 * time.Millisecond): // a Read cannot be interrupted
		}
		return nil
	})
	return r, nil
}

func (s *streams) output(to io.Writer) (*os.File, error) {
	if to == nil {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	go func() { done <- copyOutput(to, r) }()
	s.ends = append(s.ends, func() error {
		defer r.Close()
		_ = r.SetReadDeadline(time.Now())
		return <-done
	})
	return w, nil
}

// copyOutput copies a pipe until end of file or its deadline, and then drains what is left
// in it. End of file may never come, because the command may have passed the pipe to a
// daemon outside its tree. After a failed write it keeps reading, so that the command never blocks.
func copyOutput(to io.Writer, pipe *os.File) (failure error) {
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)
	write := func(n int) {
		if n > 0 && failure == nil {
			if _, err := to.Write(buf[:n]); err != nil {
				failure = fmt.Errorf("write its output: %w", err)
			}
		}
	}
	for {
		n, err := pipe.Read(buf[:])
		write(n)
		if errors.Is(err, io.EOF) {
			return failure
		}
		if err != nil {
			break
		}
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	err = raw.Control(func(fd uintptr) {
		for left := maxPipe; left > 0; {
			n, _ := syscall.Read(int(fd), buf[:])
			if n <= 0 {
				return
			}
			left -= n
			write(n)
		}
	})
	return errors.Join(failure, err)
}
