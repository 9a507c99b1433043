package config

import "github.com/ralph-squad/ralph/squad"

// fleet reads the table [fleet]. Only the flag --fleet turns a fleet on.
func fleet(f *squad.Fleet) setter {
	return table(keys{
		"remote":            str(&f.Remote),
		"remote_clean_room": boolean(&f.RemoteCleanRoom),
		"lease":             limit(&f.Lease),
		"wait":              limit(&f.Wait),
	})
}
