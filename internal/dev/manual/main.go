// Manual writes what is generated from the commands' own help.
//
//	go run ./internal/dev/manual reference >docs/commands.md
//	go run ./internal/dev/manual extras DIR    # man pages and completions
package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra/doc"

	"github.com/ralph-squad/ralph/internal/ui/cli"
)

func main() {
	log.SetFlags(0)
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "reference":
		fmt.Print(reference())
	case len(args) == 2 && args[0] == "extras":
		if err := extras(args[1]); err != nil {
			log.Fatal(err)
		}
	default:
		log.Fatal("usage: manual reference | manual extras DIR")
	}
}

func reference() string {
	squad, _, _ := cli.Root().Find([]string{"squad"}) // it exists
	var out strings.Builder
	out.WriteString("# Commands\n\n<!-- Generated: go run ./internal/dev/manual reference >docs/commands.md -->\n\n")
	fmt.Fprintf(&out, "```text\n%s\n```\n\n", squad.Long)
	fmt.Fprint(&out, "`-C DIR` works as in git, and `ralph completion SHELL` prints a completion script.\n")
	for _, group := range squad.Groups() {
		fmt.Fprintf(&out, "\n## %s\n", group.ID)
		for _, cmd := range squad.Commands() {
			if cmd.GroupID != group.ID {
				continue
			}
			help := fmt.Sprintf("ralph squad %s\n\n%s\n\n%s\n\n%s",
				cmd.Use, cmp.Or(cmd.Long, cmd.Short+"."), cmd.Example, cmd.LocalFlags().FlagUsages())
			fmt.Fprintf(&out, "\n### %s\n\n```text\n%s\n```\n", cmd.Name(), strings.TrimSpace(help))
		}
	}
	return out.String()
}

func extras(dir string) error {
	root := cli.Root()
	man := filepath.Join(dir, "man")
	completions := filepath.Join(dir, "completions")
	return errors.Join(os.MkdirAll(man, 0o777), os.MkdirAll(completions, 0o777),
		root.GenBashCompletionFileV2(filepath.Join(completions, "ralph.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_ralph")),
		root.GenFishCompletionFile(filepath.Join(completions, "ralph.fish"), true),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Ralph Squad", Manual: "Ralph Squad"}, man))
}
