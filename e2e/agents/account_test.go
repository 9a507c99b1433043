//go:build agents

package agents

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/mockmodel"
)

func TestClaudeAccountErrors(t *testing.T) {
	t.Parallel()
	w := newWorld(t, clis[0])
	refuse := func(status int, message string) {
		w.model.Play(func(mockmodel.Conversation) reply { return reply{Status: status, Text: message} })
	}
	refuse(http.StatusBadRequest, "Your credit balance is too low to access the Anthropic API.")
	w.wantHeld(w.start(oneStep, "", 3), "out of credits")

	refuse(http.StatusBadRequest, "You have reached your specified API usage limits.")
	w.wantHeld(w.squad(3, "resume"), "spend limit")

	refuse(http.StatusForbidden, "Request not allowed")
	w.wantHeld(w.squad(3, "resume"), "refused access")

	refuse(http.StatusNotFound, "model: unknown")
	w.wantHeld(w.squad(3, "resume"), "cannot use its model")

	// One 401 is what a token gets that was revoked before its time.
	var refused atomic.Bool
	w.model.Play(func(c mockmodel.Conversation) reply {
		if refused.CompareAndSwap(false, true) {
			return reply{Status: http.StatusUnauthorized}
		}
		return w.obey(c)
	})
	w.wantLanded(w.squad(0, "resume"), 1)
}
