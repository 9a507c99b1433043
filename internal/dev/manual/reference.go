package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ralph-squad/ralph/internal/ui/cli"
)

// minSharers is how many commands must give a flag the same meaning for it to be described once.
const minSharers = 3

func reference() string {
	squad, _, _ := cli.Root().Find([]string{"squad"}) // it exists
	shared := sharedFlags(squad.Commands())
	var out strings.Builder
	out.WriteString("# Commands\n\n<!-- Generated: go run ./internal/dev/manual reference >docs/commands.md -->\n\n")
	fmt.Fprintf(&out, "```text\n%s\n```\n\n", squad.Long)
	fmt.Fprint(&out, "`-C DIR` works as in git, and `ralph completion SHELL` prints a completion script.\n")
	for _, group := range squad.Groups() {
		fmt.Fprintf(&out, "\n## %s\n", group.ID)
		for _, cmd := range squad.Commands() {
			if cmd.GroupID == group.ID {
				out.WriteString(section(cmd, shared))
			}
		}
	}
	fmt.Fprintf(&out, "\n## Shared flags\n\n```text\n%s```\n", shared.FlagUsages())
	return out.String()
}

// section describes a command, and only names its shared flags.
func section(cmd *cobra.Command, shared *pflag.FlagSet) string {
	var own pflag.FlagSet
	own.SortFlags = true
	var names []string
	visitFlags(cmd, func(flag *pflag.Flag) {
		if common := shared.Lookup(flag.Name); common != nil && meaningOf(common) == meaningOf(flag) {
			names = append(names, "`--"+flag.Name+"`")
		} else {
			own.AddFlag(flag)
		}
	})
	help := fmt.Sprintf("ralph squad %s\n\n%s\n\n%s\n\n%s",
		cmd.Use, cmp.Or(cmd.Long, cmd.Short+"."), cmd.Example, own.FlagUsages())
	text := fmt.Sprintf("\n### %s\n\n```text\n%s\n```\n", cmd.Name(), strings.TrimSpace(help))
	if len(names) > 0 {
		text += "\n[Shared flags](#shared-flags): " + strings.Join(names, " ") + "\n"
	}
	return text
}

// visitFlags visits the flags that a command's help shows.
func visitFlags(cmd *cobra.Command, visit func(*pflag.Flag)) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			visit(flag)
		}
	})
}

type meaning struct{ name, shorthand, usage, byDefault string }

func meaningOf(flag *pflag.Flag) meaning {
	return meaning{flag.Name, flag.Shorthand, flag.Usage, flag.DefValue}
}

// sharedFlags returns each flag in its most common meaning, if enough commands have that.
func sharedFlags(commands []*cobra.Command) *pflag.FlagSet {
	sharers := map[meaning]int{}
	commonest := map[string]*pflag.Flag{}
	for _, cmd := range commands {
		visitFlags(cmd, func(flag *pflag.Flag) {
			sharers[meaningOf(flag)]++
			if best := commonest[flag.Name]; best == nil || sharers[meaningOf(flag)] > sharers[meaningOf(best)] {
				commonest[flag.Name] = flag
			}
		})
	}
	shared := pflag.NewFlagSet("shared", pflag.ContinueOnError)
	for _, flag := range commonest {
		if sharers[meaningOf(flag)] >= minSharers {
			shared.AddFlag(flag)
		}
	}
	return shared
}
