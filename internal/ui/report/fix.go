package report

import (
	"fmt"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/squad"
)

// FixAsComment returns the lines to put before a step's patch, or "" if it has no
// fix. The patch includes the fix, so they are a comment that `git apply` skips.
func FixAsComment(fix squad.Fix) string {
	if fix.Commit == "" {
		return ""
	}
	return fmt.Sprintf("# The fix to the branch, commit %s:\n%s\n",
		text.ShortCommit(fix.Commit), Indent("# ", fix.Diff))
}
