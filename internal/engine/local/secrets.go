package local

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/sandbox/secret"
)

// findSecrets returns a masker for what must not show in logs and evidence:
// values from the environment, and from the files that worktrees are given.
func findSecrets(checkout string, others, copies, agentEnv []string) *secret.Masker {
	const maxFileSize, maxFiles = 1 << 20, 200
	// A copied folder may be vast. Secrets lie near the top.
	copies = slices.Clone(copies)
	slices.SortStableFunc(copies, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	read := func(path string) []byte {
		file, err := os.Open(path)
		if err != nil {
			return nil // it cannot be copied either, and is reported then
		}
		defer file.Close()
		content, _ := io.ReadAll(io.LimitReader(file, maxFileSize+1))
		return content
	}
	files := map[string][]byte{}
	for _, path := range copies[:min(len(copies), maxFiles)] {
		files[path] = read(filepath.Join(checkout, path))
		for _, other := range others {
			file := filepath.Join(other, path)
			if content := read(file); len(content) > 0 && !bytes.Equal(content, files[path]) {
				files[file] = content
			}
		}
	}
	return secret.New(slices.Concat(os.Environ(), agentEnv), files)
}
