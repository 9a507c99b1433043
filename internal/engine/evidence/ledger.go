package evidence

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/ralph-squad/ralph/internal/engine/work"
)

// Digest stands for a part of a Key.
type Digest [16]byte

func digest(parts ...string) Digest {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return Digest(sum[:16])
}

// Key holds all that a result depends on, beside the run's settings, which have a ledger to themselves.
type Key struct {
	// Tree is what was checked. For a pass that is the commit, which a command may read.
	Tree string
	// Suite covers the commands, and the variables that they are given.
	Suite Digest
	Room  Room
	// Excused covers the commands and the tests that may fail.
	Excused Digest
}

func keyOf(tree string, suite work.Suite, room Room) Key {
	return Key{
		Tree:    tree,
		Suite:   digest(append([]string{fmt.Sprintf("%#v", suite.Purpose)}, suite.Commands...)...),
		Room:    room,
		Excused: digest(append([]string{fmt.Sprintf("%#v", suite.Known)}, suite.Excused...)...),
	}
}

// Ledger holds the passes of one run, and the failures that have had their retries.
type Ledger struct {
	mu     sync.Mutex
	passes map[Key][]work.CommandResult
	// failures holds the verdicts by their tree.
	failures map[string]map[Key]Verdict
	// reports holds the keys of the passes that have findings, oldest first.
	reports []Key
}

func (l *Ledger) addPass(commit string, suite work.Suite, room Room, commands []work.CommandResult) {
	if !suite.IsGate {
		commands = slices.Clone(commands)
		for i := range commands {
			commands[i].Output = "" // there are many, and the store has it
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.passes == nil {
		l.passes = map[Key][]work.CommandResult{}
	}
	l.passes[keyOf(commit, suite, room)] = commands
	if suite.ReadsFindings {
		l.noteReport(commit, suite, room, commands)
	}
	if suite.IsGate && suite.Step == "" {
		// The commit may become a base. To ask about it then is to ask about no new work.
		suite.Base = commit
		l.passes[keyOf(commit, suite, room)] = commands
	}
}

func (l *Ledger) pass(commit string, suite work.Suite, room Room) ([]work.CommandResult, bool) {
	key := keyOf(commit, suite, room)
	l.mu.Lock()
	defer l.mu.Unlock()
	commands, passed := l.passes[key]
	return commands, passed
}

func (l *Ledger) forgetPasses(commit string, suites []work.Suite) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, suite := range append(slices.Clone(suites), work.Suite{}) {
		for _, room := range []Room{CleanRoom, OwnWorktree} {
			delete(l.passes, keyOf(commit, suite, room))
		}
	}
}

func (l *Ledger) addFailure(key Key, verdict Verdict) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failures == nil {
		l.failures = map[string]map[Key]Verdict{}
	}
	if l.failures[key.Tree] == nil {
		l.failures[key.Tree] = map[Key]Verdict{}
	}
	l.failures[key.Tree][key] = verdict
}

func (l *Ledger) hasFailures(tree string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.failures[tree]) > 0
}

func (l *Ledger) failure(key Key) (Verdict, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	verdict, found := l.failures[key.Tree][key]
	return verdict, found
}

// ForgetFailures has every tree judged anew, since a person has asked.
func (c *Checks) ForgetFailures() {
	c.ledger.mu.Lock()
	defer c.ledger.mu.Unlock()
	for _, ofTree := range c.ledger.failures {
		for key := range ofTree {
			if key.Room == CleanRoom {
				delete(ofTree, key)
			}
		}
	}
}

// AddSharedPass enters a pass of the gate that another run with the same settings has seen.
func (c *Checks) AddSharedPass(commit string, gate work.Suite) {
	c.ledger.addPass(commit, gate, CleanRoom, nil)
	c.ledger.addPass(commit, work.Suite{}, CleanRoom, nil)
}

// knownPass looks for a pass in the request's room, or in the clean room, which stands for any.
func (c *Checks) knownPass(r Request, suite work.Suite) ([]work.CommandResult, bool) {
	commands, passed := c.ledger.pass(r.Commit, suite, CleanRoom)
	if passed || r.Room == CleanRoom {
		return commands, passed
	}
	if r.Room == KeptClone {
		suite = c.Impersonal(suite)
	}
	return c.ledger.pass(r.Commit, suite, r.Room)
}

func (c *Checks) keepPass(commit string, suite work.Suite, room Room, commands []work.CommandResult) error {
	isOfMergedTree := suite.IsGate && suite.Step == ""
	if room == KeptClone {
		suite = c.Impersonal(suite)
	}
	c.ledger.addPass(commit, suite, room, commands)
	if room == OwnWorktree || !suite.IsGate {
		return nil
	}
	failed := func(result work.CommandResult) bool { return result.ExitCode != 0 || result.TimedOut }
	if isOfMergedTree && slices.Equal(suite.Commands, c.WholeGate) && !slices.ContainsFunc(commands, failed) {
		if err := c.History.AddPass(commit); err != nil {
			return err
		}
	}
	if suite.Known.All {
		return nil // its caller chooses which of them are known
	}
	return c.Excuses.store(commit, commands)
}

// Impersonal returns a suite without the step that it runs for, unless its commands name
// that. This is a guess, so it only ever shares a failure or a proof, and no pass that counts.
func (c *Checks) Impersonal(suite work.Suite) work.Suite {
	if !NamesStep(suite.Commands, c.Checkout) {
		suite.Purpose = work.Purpose{Base: suite.Base}
	}
	return suite
}

// settle enters a failure that has had its retries. No commit with that tree is judged by its suite again.
func (c *Checks) settle(room Room, verdict Verdict) error {
	tree, err := c.Repo.Tree(verdict.Failure.Commit)
	if err == nil {
		c.ledger.addFailure(keyOf(tree, c.Impersonal(verdict.Failure.Suite), room), verdict)
	}
	return err
}

// keepProof settles a failure in a kept clone, which nothing weighs further.
func (c *Checks) keepProof(r Request, verdict Verdict) error {
	failure := verdict.Failure
	if r.Room != KeptClone || failure == nil || failure.Settled || len(failure.Suite.Commands) == 0 {
		return nil
	}
	return c.settle(KeptClone, verdict)
}

// settled returns the verdict that a suite has had on a commit's tree, if it was a failure.
func (c *Checks) settled(r Request, suite work.Suite) (Verdict, error) {
	tree, err := c.Repo.Tree(r.Commit)
	if err != nil || !c.ledger.hasFailures(tree) {
		return Verdict{}, err
	}
	verdict, found := c.ledger.failure(keyOf(tree, c.Impersonal(suite), r.Room.forRetry()))
	if !found {
		return Verdict{}, nil
	}
	failure := *verdict.Failure
	failure.Suite = suite
	failure.Commit = r.Commit
	failure.Settled = true
	verdict.Failure = &failure
	return verdict, nil
}
