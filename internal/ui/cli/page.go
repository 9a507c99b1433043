package cli

import (
	"fmt"
	"strings"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/internal/sandbox/joblog"
	"github.com/ralph-squad/ralph/internal/ui/live"
	"github.com/ralph-squad/ralph/store"
)

// maxPage is the most of a log or a diff that the live view holds.
const maxPage = 256 << 10

// readPage returns what the live view shows of a step.
func readPage(run string, page live.Page, step string) (content string, _ error) {
	err := withStep(run, step, func(r *records, task store.Task) (err error) {
		switch from, to := task.Change(); {
		case task.Attempt == 0:
			content = fmt.Sprintf("Step %s has not run here: it is %s. %s", task.ID, task.Outcome, task.Reason)
		case page == live.Log:
			content, err = joblog.Tail(r.db.LogPath(task, task.Attempt), maxPage)
		case page == live.Checks:
			var p proof
			if p, err = r.proof(task); err == nil {
				content = p.describe(true)
			}
		case to == "":
			content = "Its work is saved when its worker ends."
		default:
			patch, err := r.repo.Patch(from, to)
			if content = patch.Text; len(content) >= maxPage {
				content += "The rest: ralph squad diff " + text.Quote(step)
			}
			return err
		}
		return err
	})
	if err == nil && strings.TrimSpace(content) == "" {
		content = "(nothing)"
	}
	return content, err
}
