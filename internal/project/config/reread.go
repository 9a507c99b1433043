package config

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
	"github.com/ralph-squad/ralph/worktree"
)

// This file lets a run's checks follow the config files.

// listsOfChecks returns, by key, the settings that say what a tree must pass, and where.
func listsOfChecks(cfg *squad.Config) map[string]*[]string {
	return map[string]*[]string{
		"gate":         &cfg.Gate,
		"merge_gate":   &cfg.MergeGate,
		"setup":        &cfg.Setup,
		"setup_inputs": &cfg.SetupInputs,
		"services":     &cfg.Services,
		"cache":        &cfg.Cache,
		"copy":         &cfg.Copy,
		"writable":     &cfg.Writable,
		"junit":        &cfg.JUnit,
		"tests":        &cfg.Tests,
		"protect":      &cfg.Protect,
	}
}

// Reread is squad.Options.Reread for the current folder's repository.
func Reread(cfg squad.Config, base, head string) (squad.Config, []string, error) {
	repo, err := worktree.Open("")
	if err != nil {
		return cfg, nil, err
	}
	now := cfg
	if cfg.FromTarget {
		err = takeTargetsFile(&now, repo, head)
	} else {
		err = takeOriginsFile(&now, repo, base, head)
	}
	if err != nil {
		return cfg, nil, err
	}

	var changed []string
	was := listsOfChecks(&cfg)
	for key, list := range listsOfChecks(&now) {
		if key == "protect" {
			// It only grows, since it also holds the plan.
			*list = text.Distinct(slices.Concat(cfg.Protect, *list))
		}
		isSame := slices.Equal(*list, *was[key]) || key == "protect" && len(*list) == len(text.Distinct(cfg.Protect))
		if isSame || slices.Contains(cfg.Origin.Flags, key) {
			*list = *was[key]
		} else {
			changed = append(changed, key)
		}
	}
	if now.TrustsCaches() != cfg.TrustsCaches() {
		changed = append(changed, "clean_room")
	}
	slices.Sort(changed)
	return now, changed, nil
}

func takeOriginsFile(cfg *squad.Config, repo *worktree.Repo, base, head string) error {
	checkout, err := checkoutOn(repo, cfg.Origin.Branch)
	if err == nil && checkout != "" {
		err = takeFile(cfg, onDisk(RepoFile(checkout)))
	}
	// The file of a checkout that is on the target has what is committed there, or is newer.
	if err == nil && head != "" && (checkout == "" || cfg.Origin.Branch != cfg.Into) {
		err = takeCommittedChanges(cfg, repo, base, head)
	}
	return err
}

func takeTargetsFile(cfg *squad.Config, repo *worktree.Repo, head string) error {
	if head == "" {
		return nil
	}
	file, err := fileOf(repo, cfg.Into, head)
	if err != nil {
		return err
	}
	return takeFile(cfg, file)
}

// checkoutOn returns the folder in which a branch is checked out, if any. The file of
// another branch is not the run's. A detached HEAD tells nothing, so no branch has none.
func checkoutOn(repo *worktree.Repo, branch string) (string, error) {
	if branch == "" {
		return "", nil
	}
	checkouts, err := repo.Checkouts()
	for _, checkout := range checkouts {
		if checkout.Branch == branch {
			return checkout.Dir, nil
		}
	}
	return "", err
}

func takeFile(cfg *squad.Config, repoFile source) error {
	read, err := load(onDisk(UserFile()), repoFile)
	if err != nil {
		return err
	}
	lists := listsOfChecks(cfg)
	for key, list := range listsOfChecks(&read) {
		// With no file, what no key sets has been detected.
		if *list != nil || repoFile.exists() {
			*lists[key] = *list
		}
	}
	cfg.CleanRoom = read.CleanRoom
	return nil
}

// takeCommittedChanges takes the keys that the target's file has changed between two commits.
func takeCommittedChanges(cfg *squad.Config, repo *worktree.Repo, base, head string) error {
	before, err := repo.Content(context.Background(), base, ".ralph/squad.toml")
	if err != nil {
		return err
	}
	after, err := repo.Content(context.Background(), head, ".ralph/squad.toml")
	if err != nil || after == before {
		return err
	}
	then, err := Load(UserFile(), "")
	if err != nil {
		return err
	}
	now := then
	name := fmt.Sprintf("%s:.ralph/squad.toml", cfg.Into)
	_ = Parse(name, []byte(before), &then) // a file that could not be read has set nothing
	if err := Parse(name, []byte(after), &now); err != nil {
		return err
	}
	lists := listsOfChecks(cfg)
	was := listsOfChecks(&then)
	for key, list := range listsOfChecks(&now) {
		if !slices.Equal(*list, *was[key]) {
			*lists[key] = *list
		}
	}
	if now.CleanRoom != then.CleanRoom {
		cfg.CleanRoom = now.CleanRoom
	}
	return nil
}
