package doctor

import (
	"time"

	"github.com/ralph-squad/ralph/internal/base/text"
	"github.com/ralph-squad/ralph/store"
)

// flakes reports the commands that have lately flaked in the repository.
func (e *examination) flakes(db *store.Store) {
	const maxShown = 10
	flaky, err := store.History{DB: db, Repo: e.repo.Common}.FlakyCommands()
	if !e.passes("store", err) {
		return
	}
	for _, command := range flaky[:min(len(flaky), maxShown)] {
		e.note("flakes", Warning, "`%s` is flaky, with %s up to %s, so it gets twice the retries: make it steady",
			text.Line(command.Command, 200), text.Count(command.Flakes, "flake"), command.Latest.Format(time.DateOnly))
	}
}
