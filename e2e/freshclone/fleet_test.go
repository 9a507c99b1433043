//go:build fleet

package freshclone

import (
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// TestWhatLandsOnAFleetPassesInAFreshClone gives every other seed's clean room to a worker too.
func TestWhatLandsOnAFleetPassesInAFreshClone(t *testing.T) {
	server := testkit.NewServer(t).Start()
	for seed := 1; seed <= seeds(t); seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(uint64(seed))
			r := p.create(t)
			fleet := r.Fleet(server, "remote_clean_room = "+strconv.FormatBool(seed%2 == 0))
			workers := []testkit.Worker{fleet.Worker("one"), fleet.Worker("two"), fleet.Worker("trusted", "--clean-room")}
			for _, worker := range workers {
				if p.copies {
					r.Write(filepath.Join(worker.Clone, ".env"), envFile)
				}
			}
			p.runAndJudgeAll(r, "--fleet")
		})
	}
}
