package each

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ralph-squad/ralph/internal/base/awake"
	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/proc"
	"github.com/ralph-squad/ralph/worktree"
)

// maxListing is the most that --from may print.
const maxListing = 16 << 20

// itemsFromCommand returns the items that --from prints, one a line or with zero bytes between them.
func (t *tree) itemsFromCommand(ctx context.Context, command string, timeout time.Duration) ([]item, error) {
	listing, err := runListing(ctx, command, timeout)
	if err != nil {
		return nil, fmt.Errorf("--from `%s`: %w", text.Line(command, 200), err)
	}
	lines := strings.Split(listing, "\x00")
	if len(lines) == 1 {
		lines = strings.Split(strings.ReplaceAll(listing, "\r\n", "\n"), "\n")
	}
	var items []item
	for _, line := range lines {
		if strings.TrimSpace(line) != "" {
			items = append(items, t.itemOfLine(line))
		}
	}
	return items, nil
}

// runListing runs a command in the user's folder, and returns its output.
func runListing(ctx context.Context, command string, timeout time.Duration) (string, error) {
	timedOut := fmt.Errorf("it timed out after %s (see --check-timeout)", timeout)
	ctx, cancel := awake.WithTimeout(ctx, timeout, timedOut)
	defer cancel()
	stdout := text.NewTailBuffer(2 * maxListing)
	stderr := text.NewTailBuffer(2000)
	code, err := proc.Run(ctx, proc.Spec{
		Args:   []string{"/bin/sh", "-c", command},
		Env:    worktree.Environ(),
		Stdout: stdout,
		Stderr: stderr,
	})
	listing := stdout.String()
	switch {
	case err != nil:
		return "", err
	case code != 0 && listing == "" && stderr.String() == "":
		return "", fmt.Errorf("no match: it printed nothing and exited %d", code)
	case code != 0:
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("it exited %d\n%s", code, stderr)))
	case len(listing) > maxListing:
		return "", errors.New("it printed more than 16 MB: have it print one item a line")
	case strings.Trim(listing, " \t\r\n\x00") == "":
		return "", errors.New("no match: it printed no item")
	}
	return listing, nil
}

func (t *tree) itemOfLine(line string) item {
	if it, ok := t.lookUp(line); ok {
		return it
	}
	// Git prints an unusual name as a C string.
	if name, err := strconv.Unquote(line); err == nil {
		if it, ok := t.lookUp(name); ok {
			return it
		}
	}
	// An absolute path would send the step to the user's checkout, so make it relative.
	if name, inside := t.fromRoot(line); inside && filepath.IsAbs(line) {
		line = t.item(name).word
	}
	return item{word: line, name: line}
}
