package local

import (
	"context"
	"errors"
	"os"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// OwnWorktree describes a worktree for a person.
type OwnWorktree struct {
	Dir    string
	Branch string
	Commit string
	// Log is the name of the log that set-up writes to.
	Log string
}

// MakeOwnWorktree checks a commit out for a person, with the copied files and
// set-up. If set-up fails the worktree stays, since that may be what they must mend.
func (e *Executor) MakeOwnWorktree(ctx context.Context, own OwnWorktree) (_ *work.Failure, err error) {
	copies, _, err := e.opts.Repo.Copies(e.opts.Copy)
	if err != nil {
		return nil, err
	}
	if err := e.opts.Repo.AddWorktree(own.Dir, own.Branch, own.Commit, copies); err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "ralph-setup-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	log, err := e.openLog(own.Log)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	for _, command := range e.opts.Setup {
		result, err := e.runner.Folder(own.Dir, temp, own.Commit).Shell(ctx, command, e.opts.CheckTimeout, log)
		if err != nil {
			return nil, err
		}
		if !result.Passed() {
			return e.commandFailure("set-up command", command, result), nil
		}
	}
	return nil, nil
}
