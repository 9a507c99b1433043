//go:build unix

// Command ralph-fleet is ralph with Temporal linked in. ralph hands over to it
// for all that involves several machines, and so stays small for all else.
package main

import (
	"os"

	"github.com/ralph-squad/ralph/internal/engine/fleet/temporal"
	"github.com/ralph-squad/ralph/internal/ui/cli"
)

func main() {
	temporal.Link()
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
