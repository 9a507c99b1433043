//go:build unix

// Command ralph runs the steps of a plan in parallel, and merges only what it
// has verified. See `ralph squad --help`.
package main

import (
	"os"

	"github.com/ralph-squad/ralph/internal/ui/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
