// Package each makes the steps that apply one change to many files or folders: those
// that the user names, for `each`, or those that a checker complains of, for `fix`.
package each

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad/plan"
)

// SourcePrefix starts the Source of each plan that Each makes.
const SourcePrefix = "each "

// Spec is a change and the items to make it to. Its fields are the flags of
// `each`, and its paths start in the current folder.
type Spec struct {
	Patterns, Exclude []string
	From, Grep        string

	Prompt, Run, Title         string
	Accept, AcceptFiles, Paths []string

	Batch, Canary int
	Order         plan.Order
}

// Setting is what a Spec needs of the run's config.
type Setting struct {
	Into         string
	CheckTimeout time.Duration
}

// Planned holds the fields of a squad.Job, and what the user should know about it.
type Planned struct {
	Plan     *plan.Plan
	Source   string
	Outdated func(step plan.Step, changed []string) bool
	Warnings []string
	// Target is the branch that Each has taken the items from.
	Target string
}

// Each returns the plan that makes the change in the repository of the current folder.
func (s Spec) Each(ctx context.Context, in Setting) (Planned, error) {
	if err := s.validate(); err != nil {
		return Planned{}, err
	}
	t, err := openTree(in.Into)
	if err != nil {
		return Planned{}, err
	}
	items, err := s.items(ctx, t, in.CheckTimeout)
	if err != nil {
		return Planned{}, err
	}
	b := newBuilder(s, t)
	p, err := b.plan(items)
	if err != nil {
		return Planned{}, err
	}
	// The same change to the same items has the same Source, so a second run continues the first.
	identity := fmt.Appendf(nil, "%q", [][]string{s.Patterns, s.Exclude, {t.userDir, s.From, s.Grep, s.Prompt, s.Run}})
	return Planned{
		Plan:     p,
		Source:   SourcePrefix + fmt.Sprintf("%.8x", sha256.Sum256(identity)),
		Target:   t.branch,
		Outdated: b.outdated,
		Warnings: slices.Concat(s.untrackedWarnings(items), p.Warnings()),
	}, nil
}

func isBlank(s string) bool { return strings.TrimSpace(s) == "" }

func (s Spec) validate() error {
	switch {
	case len(s.Patterns) == 0 && isBlank(s.From):
		return errors.New("name the items: give a PATTERN such as 'pkg/*/', or --from CMD")
	case len(s.Patterns) > 0 && s.From != "":
		return errors.New("give either patterns or --from: --grep and --exclude narrow both")
	case isBlank(s.Prompt) && isBlank(s.Run):
		return errors.New("say what to do with each item: give --prompt TEXT for an agent, or --run CMD")
	}
	return s.validateSharedFlags()
}

// validateSharedFlags checks the flags that `each` and `fix` read alike.
func (s Spec) validateSharedFlags() error {
	if _, err := regexp.Compile(s.Grep); err != nil {
		return fmt.Errorf("--grep: %w: it takes Go's syntax, where \\ makes the next sign literal", err)
	}
	switch {
	case s.Prompt != "" && s.Run != "":
		return errors.New("give either --prompt or --run: a step is done by an agent or by a command")
	case slices.ContainsFunc(slices.Concat(s.Accept, s.AcceptFiles), isBlank):
		return errors.New("an --accept or --accept-file is empty, and would pass anything: fill it in, or leave it out")
	case s.Batch < 1:
		return errors.New("--batch must be 1 or more")
	case s.Canary < 0:
		return errors.New("--canary cannot be negative")
	case s.Order != "" && s.Order != plan.OrderParallel && s.Order != plan.OrderSerial:
		return fmt.Errorf("unknown --order %q: use parallel or serial", s.Order)
	}
	return nil
}

// excluded returns the patterns of --exclude, from the repository's root.
func (s Spec) excluded(t *tree) (patterns []string, err error) {
	for _, given := range s.Exclude {
		pattern, err := t.pattern(given)
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// items returns the items in the order given, each once.
func (s Spec) items(ctx context.Context, t *tree, timeout time.Duration) (items []item, err error) {
	excluded, err := s.excluded(t)
	if err != nil {
		return nil, err
	}
	if s.From != "" {
		items, err = t.itemsFromCommand(ctx, s.From, timeout)
		if err != nil {
			return nil, err
		}
	}
	for _, pattern := range s.Patterns {
		matched, err := t.match(pattern)
		if err != nil {
			return nil, err
		}
		items = append(items, matched...)
	}
	seen := map[string]bool{}
	items = slices.DeleteFunc(items, func(it item) bool {
		repeated := seen[it.name]
		seen[it.name] = true
		return repeated || glob.Match(excluded, it.name)
	})
	if len(items) == 0 {
		return nil, fmt.Errorf("no match: --exclude leaves none of %s", text.Count(len(seen), "item"))
	}
	if s.Grep == "" {
		return items, nil
	}
	searched := text.Count(len(items), "item")
	items, err = t.grep(ctx, items, regexp.MustCompile("(?m)"+s.Grep))
	if err == nil && len(items) == 0 {
		return nil, fmt.Errorf("no match for --grep %s in %s on %s", text.Quote(s.Grep), searched, t.branch)
	}
	return items, err
}

// untrackedWarnings warns of items that are not in the commit, since their steps can change almost nothing.
func (s Spec) untrackedWarnings(items []item) []string {
	var names []string
	for _, it := range items {
		if !it.tracked {
			names = append(names, it.name)
		}
	}
	if len(names) == 0 || len(s.Paths) > 0 {
		return nil
	}
	return []string{"some items are not committed files or folders (" + text.List(names, 3) +
		"), so their steps may only create a path of that name: --paths widens that"}
}
