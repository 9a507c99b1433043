//go:build linux || darwin

package proc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ralph-squad/ralph/internal/sandbox/contain"
)

// Run runs a command without a terminal and returns its exit code: 128 plus
// the signal if one killed it, or NeverStarted. A code other than 0
// is not an error. When Run returns, every process that the command started is
// dead, and its output has been written.
//
// If ctx ends first, the tree gets SIGTERM and, 1.5 s later, SIGKILL, and the
// error is the cause of ctx. A program that is missing or cannot be executed
// gives an error that matches [exec.ErrNotFound] or [fs.ErrPermission].
func Run(ctx context.Context, spec Spec) (exit int, err error) {
	if ctx.Err() != nil {
		return NeverStarted, context.Cause(ctx)
	}
	req, err := prepare(spec)
	if err != nil {
		return NeverStarted, err
	}
	streams, err := connect(spec)
	if err != nil {
		return NeverStarted, fmt.Errorf("run %s: %w", spec.Args[0], err)
	}
	files := streams.child[:]
	for _, file := range spec.Hold {
		if file != nil {
			files = append(files, file)
		}
	}
	rep, err := dispatch(ctx, req, files)
	streamErr := streams.finish()
	if err == nil && rep.leftovers > 0 && spec.OnLeftovers != nil {
		spec.OnLeftovers()
	}

	switch {
	case err != nil && ctx.Err() != nil:
		return rep.exit, context.Cause(ctx)
	case err != nil:
	case rep.outcome == notStarted && rep.errno == syscall.ENOENT:
		err = fmt.Errorf("the interpreter that its first line names is missing: %w", exec.ErrNotFound)
	case rep.outcome == notStarted:
		err = rep.errno
	case rep.outcome == notContained:
		err = fmt.Errorf("contain its writes: %w", rep.errno)
	case rep.outcome == survived:
		err = errors.New("a process that it started cannot be killed")
	default:
		err = streamErr
	}
	if err != nil {
		err = fmt.Errorf("run %s: %w", spec.Args[0], err)
	}
	return rep.exit, err
}

func prepare(spec Spec) (request, error) {
	if len(spec.Args) == 0 {
		return request{}, errors.New("the command is empty")
	}
	dir, err := filepath.Abs(spec.Dir)
	if err == nil {
		_, err = os.Stat(dir + "/.")
	}
	if err != nil {
		return request{}, fmt.Errorf("run %s: its folder cannot be used: %w", spec.Args[0], err)
	}
	env := spec.Env
	if env == nil {
		env = os.Environ()
	}
	req := request{dir: dir, args: spec.Args, env: environment(env, dir)}
	if spec.Writable != nil && contain.Available() == nil {
		req.contained = true
		for _, path := range spec.Writable {
			if path != "" {
				req.writable = append(req.writable, absolute(path, dir))
			}
		}
	}
	for _, list := range [][]string{req.args, req.env, req.writable} {
		if slices.ContainsFunc(list, func(s string) bool { return strings.Contains(s, "\x00") }) {
			return request{}, fmt.Errorf("run %q: an argument, variable or path holds a NUL byte", spec.Args[0])
		}
	}
	req.path, err = lookPath(spec.Args[0], dir, req.env)
	if err != nil {
		return request{}, &exec.Error{Name: spec.Args[0], Err: err}
	}
	return req, nil
}

// environment keeps the last entry of each name. It sets PWD because some
// programs trust that over their real folder.
func environment(env []string, dir string) []string {
	seen := make(map[string]bool, len(env)+2)
	seen["PWD"] = true
	seen[treeVar] = true
	out := append(make([]string, 0, len(env)+1), "PWD="+dir)
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			out = append(out, entry)
		}
	}
	slices.Reverse(out)
	return out
}

func absolute(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path // Join would take ".." without regard to links
}

// missingFile is exec.ErrNotFound in words that fit a path.
type missingFile struct{}

func (missingFile) Error() string     { return "no such file" }
func (missingFile) Is(err error) bool { return err == exec.ErrNotFound || err == fs.ErrNotExist }

func lookPath(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		path := absolute(name, dir)
		return path, executable(path)
	}
	search := "/usr/local/bin:/usr/bin:/bin"
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	failure := exec.ErrNotFound
	for folder := range strings.SplitSeq(search, ":") {
		// A relative folder would let a worktree supply its own sh or git.
		if !filepath.IsAbs(folder) {
			continue
		}
		path := folder + "/" + name
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		failure = executable(path)
		if failure == nil {
			return path, nil
		}
	}
	return "", failure
}

func executable(path string) error {
	const mayExecute = 1 // X_OK
	err := syscall.Access(path, mayExecute)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) {
		return missingFile{}
	}
	return err
}
