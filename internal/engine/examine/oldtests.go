package examine

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/shell"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/engine/evidence"
	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/worktree"
)

// maxRead is the most that is read of a test or a file of settings.
const maxRead = 1 << 20

// oldTests is a step's work with the files of its checks as they were before it.
type oldTests struct {
	*examination
	// commands holds the step's acceptance, and then the gate.
	commands []string
	// before and now hold the files that the agent was given, and those that it left.
	before map[string]worktree.File
	now    map[string]worktree.File

	// edited holds the files in which the step has changed the checks.
	edited []string
	// putBack holds the files to take whole from before. New ones are removed, as
	// they may repeat an old test that has moved, or rely on a helper's new name.
	putBack []string
	// mended holds the text of the files that are put back only in part.
	mended map[string]string
}

// tryOldTests raises a doubt if the step has changed its checks, and they fail as they were.
func (x *examination) tryOldTests(ctx context.Context) error {
	o := &oldTests{examination: x, commands: slices.Clone(x.Step.Accept), mended: map[string]string{}}
	for _, command := range x.Gate {
		if !slices.Contains(x.Step.Accept, command) {
			o.commands = append(o.commands, command)
		}
	}
	if err := o.findEdits(ctx); err != nil || len(o.edited) == 0 {
		return err
	}
	// The acceptance of a step that is to mend a test may well fail with that test as it was.
	items, given := x.toMend()
	onlyItems := !slices.ContainsFunc(o.edited, func(file string) bool { return !items[file] })
	if onlyItems {
		o.commands = x.Gate
	}
	commands, err := o.commandsToTry(ctx)
	if err != nil || len(commands) == 0 {
		return err
	}
	commit, err := o.commit()
	if err != nil {
		return err
	}
	edited := text.List(o.edited, 5)
	suite := work.Suite{Purpose: x.Step.Purpose(), Commands: commands}
	// The gate's known failures are excused here too, but never for the acceptance.
	inGate := func(command string) bool { return slices.Contains(x.Gate, command) }
	suite.HoldsGate = !slices.ContainsFunc(x.Step.Accept, inGate)
	if err := x.Note("the checks run again without the step's changes to " + edited); err != nil {
		return err
	}
	aside := x.Inquiry.Aside()
	verdict, err := aside.Run(ctx, aside.InOwnWorktree(commit, evidence.OnceAlone, suite))
	if verdict.Failure != nil && (!onlyItems || !repeatsFinding(verdict.Failure, given.In(o.edited))) {
		x.doubt(sched.EditedChecks, "it changed or deleted %s, and without that %s", edited, verdict.Failure.Summary)
	}
	return err
}

// toMend returns the files that the step, or its section, was made for, and the findings in them.
func (x *examination) toMend() (items map[string]bool, given findings.List) {
	items = map[string]bool{}
	for _, s := range append([]sched.Step{x.Step}, x.Members...) {
		given = append(given, s.Reported...)
		for _, file := range s.Items {
			items[file] = true
		}
	}
	return items, given
}

// repeatsFinding reports whether a check fails for one of the findings that a step was told to mend.
func repeatsFinding(failure *work.Failure, given findings.List) bool {
	output := text.Safe(failure.FirstErrors + "\n" + failure.Output)
	return slices.ContainsFunc(given, func(f findings.Finding) bool {
		return strings.Contains(output, path.Base(f.File)) && strings.Contains(output, f.Message)
	})
}

// findEdits sorts the files that the agent has changed.
func (o *oldTests) findEdits(ctx context.Context) error {
	changed, err := o.Repo.ChangedPaths(o.Before, o.attempt.Snapshot)
	if err != nil {
		return err
	}
	scripts := scriptsOf(o.commands)
	changed = slices.DeleteFunc(changed, func(file string) bool {
		mayBeCheck := scripts[file] || restorerFor(file) != nil || o.isTest(file)
		// A file that conflicted has no one version to go back to.
		return !mayBeCheck || slices.Contains(o.Conflicts, file)
	})
	if len(changed) == 0 || len(o.commands) == 0 {
		return nil
	}
	if o.before, err = o.filesOf(o.Before); err != nil {
		return err
	}
	if o.now, err = o.filesOf(o.attempt.Snapshot); err != nil {
		return err
	}
	var newGoTests []worktree.File
	for _, file := range changed {
		_, existed := o.before[file]
		isTest := o.isTest(file)
		switch {
		case existed && (isTest || scripts[file]), isTest && glob.Match(runnerSettings, file):
			o.putBack = append(o.putBack, file)
			o.edited = append(o.edited, file)
		case isTest:
			o.putBack = append(o.putBack, file)
			if strings.HasSuffix(file, "_test.go") {
				newGoTests = append(newGoTests, o.now[file])
			}
		case restorerFor(file) != nil:
			if err := o.mend(ctx, file); err != nil {
				return err
			}
		}
	}
	// Go has no file of settings. A TestMain decides whether its package's tests run.
	return o.Repo.ReadFiles(ctx, newGoTests, func(file worktree.File, from *io.LimitedReader) {
		if strings.Contains(readStart(from), "func TestMain(") {
			o.edited = append(o.edited, file.Path)
		}
	})
}

func (o *oldTests) filesOf(commit string) (map[string]worktree.File, error) {
	files, err := o.Repo.Files(commit)
	byPath := make(map[string]worktree.File, len(files))
	for _, file := range files {
		byPath[file.Path] = file
	}
	return byPath, err
}

// mend puts back the part of a file that belongs to the checks.
func (o *oldTests) mend(ctx context.Context, file string) error {
	old, err := o.read(ctx, o.before[file])
	if err != nil {
		return err
	}
	now, err := o.read(ctx, o.now[file])
	if err != nil || now == "" || len(now) == maxRead {
		return err
	}
	restored := restorerFor(file)(old, now, shell.Calls(o.commands...))
	if restored != now {
		o.mended[file] = restored
		o.edited = append(o.edited, file)
	}
	return nil
}

// read returns "" for the zero File.
func (o *oldTests) read(ctx context.Context, file worktree.File) (string, error) {
	if file.Blob == "" {
		return "", nil
	}
	var content string
	err := o.Repo.ReadFiles(ctx, []worktree.File{file}, func(_ worktree.File, from *io.LimitedReader) {
		content = readStart(from)
	})
	return content, err
}

func readStart(from io.Reader) string {
	content, _ := io.ReadAll(io.LimitReader(from, maxRead)) // ReadFiles reports a stream that breaks off
	return string(content)
}

// commit returns a commit of the step's code with the old tests.
func (o *oldTests) commit() (string, error) {
	tree, err := o.Repo.ResolveFrom(worktree.Merged{Tree: o.attempt.Snapshot, Conflicts: o.putBack}, o.Before)
	if err != nil {
		return "", err
	}
	tree, err = o.Repo.Rewrite(tree, o.mended)
	if err != nil {
		return "", err
	}
	return o.Repo.Draft(tree, "Put the old tests back", o.attempt.Snapshot)
}

// commandsToTry leaves out the parts of the commands that could only fail with the
// old tests: those that search or lint files, and those that ask for a new test.
func (o *oldTests) commandsToTry(ctx context.Context) ([]string, error) {
	calls := shell.Calls(o.commands...)
	newNames, err := o.namesOfNewTests(ctx, calls)
	if err != nil {
		return nil, err
	}
	newPaths := o.pathsOfNewTests()
	folders := workingFolders(calls)
	isNewPath := func(word string) bool {
		return slices.ContainsFunc(pathsFor(word, folders), func(file string) bool { return newPaths[file] })
	}
	asksForNewTest := func(c shell.Call) bool {
		isNewName := func(name string) bool { return newNames[name] }
		return slices.ContainsFunc(c, isNewPath) || slices.ContainsFunc(selectedNames(c), isNewName)
	}
	leaveOut := func(part []shell.Call) bool {
		runsSomething := slices.ContainsFunc(part, func(c shell.Call) bool { return !onlyReads(c) })
		return !runsSomething || slices.ContainsFunc(part, asksForNewTest)
	}
	var commands []string
	for _, command := range o.commands {
		rest := shell.WithoutParts(command, leaveOut)
		switch {
		case rest == "":
		case slices.Contains(o.Step.Accept, command):
			commands = append(commands, rest)
		default:
			commands = append(commands, command) // known failures go by the gate's exact commands
		}
	}
	return commands, nil
}

// pathsOfNewTests returns the files and folders that go when the old tests are put back.
func (o *oldTests) pathsOfNewTests() map[string]bool {
	added := map[string]bool{}
	gone := map[string]bool{}
	for _, file := range o.putBack {
		if _, existed := o.before[file]; existed {
			continue
		}
		added[file] = true
		for ; file != "."; file = path.Dir(file) {
			gone[file] = true
		}
	}
	for _, files := range []map[string]worktree.File{o.before, o.now} {
		for file := range files {
			for folder := path.Dir(file); folder != "." && !added[file]; folder = path.Dir(folder) {
				delete(gone, folder)
			}
		}
	}
	return gone
}

// namesOfNewTests returns the names by which calls pick tests, and which no old test has.
func (o *oldTests) namesOfNewTests(ctx context.Context, calls []shell.Call) (map[string]bool, error) {
	names := map[string]bool{}
	for _, c := range calls {
		for _, name := range selectedNames(c) {
			names[name] = true
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	var tests []worktree.File
	for _, file := range o.before {
		if o.isTest(file.Path) || slices.Contains(o.edited, file.Path) {
			tests = append(tests, file)
		}
	}
	err := o.Repo.ReadFiles(ctx, tests, func(file worktree.File, from *io.LimitedReader) {
		content := strings.ToLower(file.Path + "\n" + readStart(from))
		maps.DeleteFunc(names, func(name string, _ bool) bool { return strings.Contains(content, name) })
	})
	return names, err
}
