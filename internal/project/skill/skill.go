// Package skill holds the Agent Skill that teaches a coding agent to use Ralph, and installs it.
package skill

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// name is the skill's folder, which must be the name in its front matter.
const name = "ralph-squad"

//go:embed SKILL.md
var body string

// stampStart begins the skill's last line, which holds a checksum of the rest.
// That tells an older version of the skill from one that the user has edited.
const stampStart = "\n<!-- Written by `ralph squad skill`. Checksum: "

// Text returns the skill's SKILL.md.
func Text() string { return stamped(body) }

func stamped(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s%s%x -->\n", text, stampStart, sum[:8])
}

// Install writes the skill into the user's own skill folders, and returns the files.
// Unless force is set, it writes nothing if the user has edited one of them.
func Install(force bool) ([]string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("cannot find your skill folders: %w", err)
	}
	// Claude Code reads only its own folder. The other is shared by Codex and others.
	claudeHome := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	files := []string{
		filepath.Join(claudeHome, "skills", name, "SKILL.md"),
		filepath.Join(home, ".agents", "skills", name, "SKILL.md"),
	}
	if !force {
		for _, file := range files {
			if err := refuseEdited(file); err != nil {
				return nil, err
			}
		}
	}
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, []byte(Text()), 0o644); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// refuseEdited returns an error if the file exists, and is not as some version of Ralph wrote it.
func refuseEdited(file string) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	text, _, _ := strings.Cut(string(data), stampStart)
	if stamped(text) != string(data) {
		return fmt.Errorf("%s has edits that are not Ralph's: move it away, or pass --force to replace it", file)
	}
	return nil
}
