// Package each makes the plan that applies one change to many files or folders.
package each

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/glob"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/worktree"
)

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

// Job returns the job that makes the change on the target of cfg, and what the
// user should know about it.
func (s Spec) Job(
	ctx context.Context, repo *worktree.Repo, cfg squad.Config,
) (job squad.Job, warnings []string, err error) {
	if err := s.validate(); err != nil {
		return job, nil, err
	}
	// The items come from the commit that the run starts from, not from the checkout.
	branch, commit, err := repo.Target(cfg.Into, true)
	if err != nil {
		return job, nil, err
	}
	t, err := openTree(repo, branch, commit)
	if err != nil {
		return job, nil, err
	}
	items, err := s.items(ctx, t, cfg)
	if err != nil {
		return job, nil, err
	}
	b := newBuilder(s, t)
	p, err := b.plan(items)
	if err != nil {
		return job, nil, err
	}
	// The same change to the same items has the same Source, so a second run continues the first.
	identity := fmt.Appendf(nil, "%q", [][]string{s.Patterns, s.Exclude, {t.userDir, s.From, s.Grep, s.Prompt, s.Run}})
	source := fmt.Sprintf("each %.8x", sha256.Sum256(identity))
	job = squad.Job{Plan: p, Config: cfg, Source: source, Outdated: b.outdated}
	return job, slices.Concat(s.untrackedWarnings(items), p.Warnings()), nil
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

// items returns the items in the order given, each once.
func (s Spec) items(ctx context.Context, t *tree, cfg squad.Config) (items []item, err error) {
	if _, err := regexp.Compile(s.Grep); err != nil {
		return nil, fmt.Errorf("--grep: %w: it takes Go's syntax, where \\ makes the next sign literal", err)
	}
	var excluded []string
	for _, given := range s.Exclude {
		pattern, err := t.pattern(given)
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
		excluded = append(excluded, pattern)
	}
	if s.From != "" {
		items, err = t.itemsFromCommand(ctx, s.From, cfg.CheckTimeout)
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
