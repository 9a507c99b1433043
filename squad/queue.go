package squad

import "github.com/ralph-squad/ralph/store"

// QueueEntry is a step of a live run that waits for its verdict on a merged tree.
type QueueEntry struct {
	Target string `json:"target"`
	Run    string `json:"run"`
	Step   string `json:"step"`
	// CheckedBy is the run that is checking or landing it. It is empty while the step waits.
	CheckedBy string `json:"checked_by,omitempty"`
}

// Queue returns the merge queues of all the repository's targets, in order. A step
// whose run is still gathering a batch is PhaseQueued, and not yet here.
func (s *Squad) Queue() ([]QueueEntry, error) {
	rows, err := s.db.Entries(s.repo.Common)
	isLive := map[string]bool{}
	live := func(run string) bool {
		if _, known := isLive[run]; !known {
			isLive[run] = s.db.Live(run)
		}
		return isLive[run]
	}
	var entries []QueueEntry
	for _, row := range rows {
		entry := QueueEntry{Target: row.Target, Run: row.Run, Step: row.Task}
		if row.State != store.EntryWaiting && live(row.Host) {
			entry.CheckedBy = row.Host
		}
		if live(row.Run) && row.State != store.EntryLanded && row.State != store.EntryRefused {
			entries = append(entries, entry)
		}
	}
	return entries, err
}
