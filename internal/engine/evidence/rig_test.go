package evidence_test

import (
	"context"
	"strings"
	"sync"

	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/orch"
	"github.com/ralph-squad/ralph/store"
)

// rig is the executor, the repository and the history of some Checks. Its jobs end as a script
// says, a letter for each: they Pass, Fail, Time out, fail in a Crowd, or pass Beside
// others. The last letter repeats.
// With no script, a command fails if it is called "red".
type rig struct {
	*evidence.Checks
	script string

	mu sync.Mutex
	// ran describes each job: its commit, in capitals for a clone, its commands, and ! if it ran alone.
	ran      []string
	flakes   []store.Flake
	warnings []string
}

func newRig(script string, adjust func(*evidence.Checks)) *rig {
	r := &rig{script: script}
	r.Checks = &evidence.Checks{Repo: r, Executor: r, History: r, Judge: orch.Judge, Warn: func(warning string) error {
		r.warnings = append(r.warnings, warning)
		return nil
	}}
	r.Note = func(string, string) error { return nil }
	if adjust != nil {
		adjust(r.Checks)
	}
	return r
}

func (r *rig) inquiry() *evidence.Inquiry { return r.NewInquiry(store.StageMerge, "log", 1) }

// takeRan returns the jobs since the last call.
func (r *rig) takeRan() string {
	ran := strings.Join(r.ran, " ")
	r.ran = nil
	return ran
}

func (*rig) Cancel(context.Context, string) error { return nil }

func (r *rig) Do(_ context.Context, job work.Job, _ func(work.Event) error) (work.Result, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	check := job.Check
	ending := byte('P')
	if r.script != "" {
		ending = r.script[min(len(r.ran), len(r.script)-1)]
	}
	checked := &work.Checked{Crowded: (ending == 'C' || ending == 'B') && !check.Alone}
	if check.Commit == "broken" {
		checked.Unprepared = &work.Failure{Summary: "set-up fails", Command: "setup"}
	}
	var commands []string
	for _, suite := range check.Suites {
		if checked.Unprepared != nil {
			break
		}
		var ran work.SuiteResult
		ended := false
		for _, command := range suite.Commands {
			result := work.CommandResult{Command: command, TimedOut: ending == 'T'}
			if command == "red" || ending != 'P' && ending != 'B' {
				result.ExitCode = 1
			}
			if command == "edit" {
				ran.Edited = []string{"code"}
			}
			commands = append(commands, command)
			ran.Commands = append(ran.Commands, result)
			if ended = suite.EndsAt(result); ended {
				break
			}
		}
		checked.Suites = append(checked.Suites, ran)
		if ended {
			break
		}
	}
	place := check.Commit
	if check.CleanRoom {
		place = strings.ToUpper(place)
	}
	if check.Alone {
		place += "!"
	}
	r.ran = append(r.ran, place+":"+strings.Join(commands, ","))
	return work.Result{Checked: checked}, nil
}

// HasPath finds only the file "there".
func (*rig) HasPath(_, path string) (bool, error) { return path == "there", nil }

// Tree gives one tree to the commits that start with the same letter.
func (*rig) Tree(commit string) (string, error) { return "tree " + commit[:1], nil }

func (r *rig) AddFlake(flake store.Flake) error {
	r.flakes = append(r.flakes, flake)
	return nil
}

func (*rig) AddPass(string) error         { return nil }
func (*rig) HasPass(string) (bool, error) { return false, nil }

func gate(commands ...string) work.Suite {
	return work.Suite{Purpose: work.Purpose{Base: "b"}, IsGate: true, Commands: commands}
}

func acceptance(step string, commands ...string) work.Suite {
	return work.Suite{Purpose: work.Purpose{Step: step, Base: "b"}, Commands: commands}
}
