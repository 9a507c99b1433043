package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/provider"
)

func TestARecordMustAnswerItsJob(t *testing.T) {
	suite := work.Suite{Commands: []string{"make test"}}
	check := work.Job{Check: &work.Check{Suites: []work.Suite{suite}}}
	edit := work.Job{Edit: &work.Edit{Command: "touch a", Tasks: []work.Task{{}}}}
	checked := func(command string, failure *work.Failure) record {
		suites := []work.SuiteResult{{Commands: []work.CommandResult{{Command: command}}}}
		return record{Result: work.Result{Checked: &work.Checked{Suites: suites, Unprepared: failure}}}
	}
	edited := func(e work.Edited) record { return record{Result: work.Result{Edited: []work.Edited{e}}} }
	stray := edited(work.Edited{Interrupted: true})
	stray.Beside = map[string]string{"/../../main": "came"}
	other := &work.Failure{Suite: work.Suite{Commands: []string{"other"}}}

	for name, c := range map[string]struct {
		job    work.Job
		record record
		want   string
	}{
		"a pass":                    {check, checked("make test", nil), ""},
		"a failure":                 {check, checked("make test", &work.Failure{Command: "install"}), ""},
		"no result":                 {check, record{}, "another job"},
		"another kind":              {edit, checked("make test", nil), "another job"},
		"a suite left out":          {check, record{Result: work.Result{Checked: &work.Checked{}}}, "0 of 1 suites"},
		"another command":           {check, checked("true", nil), "a command that it was not given"},
		"another suite":             {check, checked("make test", other), "a suite that it was not given"},
		"no ending":                 {edit, edited(work.Edited{}), "how the work ended"},
		"a refusal with no agent":   {edit, edited(work.Edited{Refusal: &provider.Error{}}), "how the work ended"},
		"a snapshot from elsewhere": {edit, edited(work.Edited{Exit: &work.Exit{}, Snapshot: "main"}), "did not come"},
		"a branch of another":       {edit, stray, "not its own"},
	} {
		err := (&remoteJob{job: c.job}).inspect(c.record, []string{"came"})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestALogArrivesOnceWhateverBeatsAreMissed(t *testing.T) {
	whole := strings.Repeat("0123456789abcdefg", logPerBeat)
	for _, seen := range []int{1, logRepeats, logRepeats + 1} {
		dir := t.TempDir()
		feed := logFeed{path: filepath.Join(dir, "worker.log")}
		log := logCopy{path: filepath.Join(dir, "driver.log")}
		if err := os.WriteFile(feed.path, []byte(whole), 0o600); err != nil {
			t.Fatal(err)
		}
		const beats = 9
		for beat := range beats {
			offset, data := feed.next()
			if beat%seen != 0 {
				continue
			}
			if err := log.add(offset, data); err != nil {
				t.Fatal(err)
			}
		}
		if keptUp := log.copied == beats*logPerBeat; keptUp != (seen <= logRepeats) {
			t.Errorf("with one beat in %d, %d bytes have arrived", seen, log.copied)
		}
		if err := log.add(0, []byte(whole)); err != nil {
			t.Fatal(err)
		}
		if copied, _ := os.ReadFile(log.path); string(copied) != whole {
			t.Errorf("with one beat in %d, the copy differs", seen)
		}
	}
}
