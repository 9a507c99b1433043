package evidence

import (
	"strings"

	"github.com/ralph-squad/ralph/internal/engine/sched"
)

// MostAlike chooses a control for an acceptance that has passed nowhere yet. Of the
// acceptances that bind on the run's tip, it takes the one whose commands begin
// most like it, as the likeliest to need the same services. If none runs the same
// program, it returns the zero value.
func MostAlike(step sched.Step, complete []sched.Step, tip string) KnownPass {
	own := strings.Join(step.Accept, "\n")
	program, _, _ := strings.Cut(own, " ")
	var best KnownPass
	longest := max(1, len(program))
	for _, other := range sched.Binding(complete) {
		shared := sharedPrefix(own, strings.Join(other.Accept, "\n"))
		if shared >= longest {
			longest = shared
			best = KnownPass{Commit: tip, Suite: other.Acceptance()}
		}
	}
	return best
}

// sharedPrefix returns the number of bytes with which two texts begin alike.
func sharedPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
