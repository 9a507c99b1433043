package local

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

// findSecrets returns a masker for what must not show in logs and evidence:
// values from the environment, and from the files that worktrees are given.
func findSecrets(checkout string, copies, agentEnv []string) *secret.Masker {
	const maxFileSize, maxFiles = 1 << 20, 200
	// A copied folder may be vast. Secrets lie near the top.
	copies = slices.Clone(copies)
	slices.SortStableFunc(copies, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	files := map[string][]byte{}
	for _, path := range copies[:min(len(copies), maxFiles)] {
		file, err := os.Open(filepath.Join(checkout, path))
		if err != nil {
			continue // it cannot be copied either, and is reported then
		}
		files[path], _ = io.ReadAll(io.LimitReader(file, maxFileSize+1))
		file.Close()
	}
	return secret.New(slices.Concat(os.Environ(), agentEnv), files)
}
