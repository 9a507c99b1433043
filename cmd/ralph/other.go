//go:build !unix

package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "ralph runs on Linux and macOS. "+
		"On Windows, use it inside WSL: run `wsl --install`, then install ralph there.")
	os.Exit(2)
}
