package prompt

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/squad/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func sampleTask() Task {
	need := sched.Step{Step: plan.Step{ID: "1.1", Title: "Add the log package"}, Stage: sched.Landed}
	need.Attempt.Files = []string{"log/log.go"}
	need.Attempt.Exit = &work.Exit{Output: "Added log.New.\nIt takes a level."}
	sibling := sched.Step{Step: plan.Step{ID: "2.2", Title: "Move db to slog", Body: "Keep the query times."}}
	return Task{
		Step: sched.Step{
			Step: plan.Step{
				ID: "2.1", Title: "Move api to slog", Body: "Keep the request ids.", Context: "We are leaving oldlog.",
				Accept: []string{"go test ./api/..."}, AcceptFiles: []string{"api/log.go"}, Paths: []string{"api/**"},
			},
			Attempt: sched.Attempt{Number: 1, Base: "BASE", Snapshot: "SNAPSHOT"},
		},
		Plan:   "Replace the logger",
		Around: sched.Surroundings{Needs: []sched.Step{need}, Siblings: []sched.Step{sibling}, Rivals: []sched.Step{sibling}},
		Gate:   []string{"go vet ./..."},
		MayAsk: true,
	}
}

func sentBack(failure work.Failure) Task {
	task := sampleTask()
	task.Step.Attempt.Number = 2
	task.Step.Next.Feedback = failure.Full()
	task.HasEarlierWork = true
	return task
}

func TestGoldenPrompts(t *testing.T) {
	red := work.Failure{
		Summary:     "the check `go test ./api/...` exited 1",
		FirstErrors: "api/log.go:7:2: undefined: slog",
		Output:      "FAIL",
		Log:         "/state/runs/RUN/2.1-try-1.log",
	}
	deciding := sampleTask()
	deciding.MayAsk = false
	conflict := sentBack(work.Failure{Summary: "it conflicts with 2.2 in main.go"})
	conflict.Conflicts = []string{"main.go"}
	fix := sentBack(red)
	fix.Step.Step = plan.Step{ID: "feat", Title: "Merge feat", Branch: "feat"}
	fix.Around = sched.Surroundings{}
	fix.Plan = ""
	doubted := sampleTask().Step
	doubted.Attempt.Findings = sched.Findings{
		Proof:  sched.Kept,
		Doubts: []sched.Doubt{{Kind: sched.EditedChecks, Text: "it changed or deleted api/api_test.go"}},
	}

	for name, got := range map[string]string{
		"first":    Worker(sampleTask()),
		"decide":   Worker(deciding),
		"retry":    Worker(sentBack(red)),
		"conflict": Worker(conflict),
		"fix":      Worker(fix),
		"fanout":   Fanout(true),
		"review":   Review(doubted, []string{"go vet ./..."}, "-old\n+new\n"),
		"draft":    Draft("Replace the logger", []string{"go vet ./..."}, "- Do it", errors.New("nothing would check 1.1")),
	} {
		file := "testdata/" + name + ".golden"
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if err != nil || got != string(want) {
			t.Errorf("the prompt differs from %s (%v); if it should, run this test with -update:\n%s", file, err, got)
		}
	}
}

func TestWhatOthersWroteCannotSwellAPrompt(t *testing.T) {
	huge := strings.Repeat("many words\n", 10_000)
	task := sentBack(work.Failure{Summary: "red", Output: huge, FirstErrors: work.FirstErrors(huge)})
	var others []sched.Step
	for i := range 20 {
		other := sched.Step{Step: plan.Step{ID: huge, Title: huge, Body: huge}}
		other.Attempt.Exit = &work.Exit{Output: fmt.Sprint(huge, i)}
		other.Attempt.Files = slices.Repeat([]string{huge}, 10)
		others = append(others, other)
	}
	task.Around = sched.Surroundings{Siblings: others, Needs: others[:8], Rivals: others[:3]}
	task.Conflicts = slices.Repeat([]string{"a/file.go"}, 5000)
	if size := len(Worker(task)); size > 40<<10 {
		t.Errorf("the prompt has %d bytes", size)
	}
}
