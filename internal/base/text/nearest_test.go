package text

import "testing"

func TestNearest(t *testing.T) {
	t.Parallel()
	options := []string{"gate", "jobs", "check_jobs", "id"}
	for word, want := range map[string]string{
		"gates": "gate", "gaet": "gate", "Check-Jobs": "check_jobs", "job": "jobs", "di": "id", "x": "", "zebra": "", "": "",
	} {
		if got := Nearest(word, options); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
