package local

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/internal/sandbox/runner"
)

// maxTranscript is how much of a checker's output is read. The rest comes to light in later rounds.
const maxTranscript = 64 << 20

// readFindings reads a checker's output while the folder in which it ran is still there.
func (c checking) readFindings(command, output string) (findings.List, error) {
	files, err := c.opts.Repo.Files(c.commit)
	if err != nil {
		return nil, err
	}
	dir := c.room.Dir()
	checkout := findings.Checkout{Roots: []string{dir}, Disk: os.DirFS(dir), Command: command}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir {
		checkout.Roots = []string{resolved, dir}
	}
	for _, file := range files {
		checkout.Files = append(checkout.Files, file.Path)
	}
	return findings.Read([]byte(c.Mask(output)), checkout), nil
}

// offerFindings writes what the tasks are to mend to the file that $RALPH_FINDINGS names.
func offerFindings(site *runner.Site, tasks ...*editing) error {
	var all findings.List
	for _, t := range tasks {
		all = append(all, t.Findings...)
	}
	if len(all) == 0 {
		return nil
	}
	encoded, err := json.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(site.Temp, "ralph-findings.json")
	site.Env = append(site.Env, "RALPH_FINDINGS="+path)
	return os.WriteFile(path, append(encoded, '\n'), 0o600)
}
