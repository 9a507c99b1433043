package web

import (
	"net/http"
	"slices"

	"github.com/ralph-squad/ralph/internal/ui/report"
	"github.com/ralph-squad/ralph/squad"
)

// maxQueueRows is how many of the queue's steps are listed.
const maxQueueRows = 50

// listPage is the repository's queue, and the list of its runs.
type listPage struct {
	frame
	Name  string
	Queue []queueRow
	// MoreQueued counts the steps that Queue leaves out.
	MoreQueued int
	Runs       []squad.Status
}

type queueRow struct {
	squad.QueueEntry
	Link, Title, RunTitle string
}

func (s *Server) loadList(*http.Request) (pageData, error) {
	runs, err := s.opts.Squad.Outlines("", 0)
	if err != nil {
		return nil, err
	}
	entries, err := s.opts.Squad.Queue()
	if err != nil {
		return nil, err
	}
	page := listPage{Name: s.listCrumb().Name}
	waiting := 0
	for _, run := range runs {
		page.Runs = append(page.Runs, s.clean.Run(*run))
		if run.State == squad.RunWaiting || run.State == squad.RunInterrupted {
			waiting++
		}
	}
	queue := s.queueRows(entries, runs)
	page.Queue = queue[:min(len(queue), maxQueueRows)]
	page.MoreQueued = len(queue) - len(page.Queue)
	page.frame = frame{Title: withCount(waiting, page.Name), Events: s.link("/")}
	return page, nil
}

// queueRows returns the queue's entries, and after them the steps that their runs have yet to hand in.
func (s *Server) queueRows(entries []squad.QueueEntry, runs []*squad.Status) []queueRow {
	type key struct{ run, step string }
	places := map[key]int{}
	for i, entry := range entries {
		places[key{entry.Run, entry.Step}] = i
	}
	rows := make([]queueRow, len(entries))
	for _, run := range slices.Backward(runs) {
		for _, step := range run.Steps {
			if run.State != squad.RunRunning || step.Phase != squad.PhaseQueued {
				continue
			}
			entry := squad.QueueEntry{Target: s.clean.Text(run.Target), Run: run.Run, Step: s.clean.Text(step.ID)}
			row := queueRow{
				QueueEntry: entry,
				Link:       s.stepLink(run.Run, step.ID),
				Title:      s.clean.Text(step.Title),
				RunTitle:   s.clean.Text(report.Title(*run)),
			}
			if place, found := places[key{run.Run, step.ID}]; found {
				row.CheckedBy = entries[place].CheckedBy
				rows[place] = row
			} else {
				rows = append(rows, row)
			}
		}
	}
	return slices.DeleteFunc(rows, func(row queueRow) bool { return row.Run == "" })
}
