// Manual writes what is generated from the commands' own help.
//
//	go run ./internal/dev/manual reference >docs/commands.md
//	go run ./internal/dev/manual extras DIR    # man pages and completions
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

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
