// Package environment tests what commands are given, and where they may write.
package environment

import (
	"os"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && (os.Args[1] == "serve" || os.Args[1] == "count") {
		counter(os.Args[1])
		return
	}
	os.Exit(testkit.Main(m))
}
