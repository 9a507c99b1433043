// Package environment tests what commands are given, and where they may write.
package environment

import (
	"os"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }
