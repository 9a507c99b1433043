// Package stored translates between the state machine's values and the rows,
// branches and files in which a run is kept. All of its names are a format that
// later releases must go on reading.
package stored

import (
	"encoding/json"
	"fmt"

	"github.com/ralph-squad/ralph/internal/engine/sched"
	"github.com/ralph-squad/ralph/internal/engine/work"
	"github.com/ralph-squad/ralph/internal/findings"
	"github.com/ralph-squad/ralph/squad/plan"
	"github.com/ralph-squad/ralph/squad/provider"
	"github.com/ralph-squad/ralph/store"
)

// What the attempts table calls the workers that are no agents.
const (
	WorkerCommand  = "run"
	WorkerExisting = "merge"
)

// notes holds the parts of a step that the tasks table has no column for.
type notes struct {
	Alias      string `json:"alias,omitempty"`
	Failures   int    `json:"failures,omitempty"`
	Approved   bool   `json:"approved,omitempty"`
	SkippedFor string `json:"skipped_for,omitempty"`
	Source     string `json:"source,omitempty"`
	Unsure     string `json:"unsure,omitempty"`

	Earlier      *sched.EarlierLanding `json:"carried,omitempty"`
	LandedDoubts []sched.Doubt         `json:"landed_doubts,omitempty"`

	Accepted sched.Accepted `json:"accepted,omitzero"`

	Tree        string           `json:"tree,omitempty"`
	Provider    string           `json:"provider,omitempty"`
	Session     provider.Session `json:"session,omitzero"`
	Slot        int              `json:"slot,omitempty"`
	Exit        *work.Exit       `json:"submitted,omitempty"`
	GateLeftOut bool             `json:"gate_left,omitempty"`
	Findings    sched.Findings   `json:"findings,omitzero"`

	Work              sched.Change        `json:"work,omitzero"`
	Existing          *sched.ExistingWork `json:"ready,omitempty"`
	InterruptedBranch string              `json:"saved,omitempty"`
	Feedback          string              `json:"feedback,omitempty"`
	Answers           []sched.Answer      `json:"answers,omitempty"`
	Conflicted        []string            `json:"conflicted,omitempty"`
	LostRace          bool                `json:"lost_race,omitempty"`
	ProviderIndex     int                 `json:"turn,omitempty"`
	SkipFanout        bool                `json:"solo,omitempty"`
	Hints             []string            `json:"hints,omitempty"`
	CheckTargetFirst  bool                `json:"check_target,omitempty"`
	FailedGate        bool                `json:"failed_gate,omitempty"`
	ToldOfSecret      bool                `json:"told_of_secret,omitempty"`
	RefusedTree       string              `json:"refused_tree,omitempty"`
	SpentProviders    []string            `json:"spent,omitempty"`

	ApprovedSnapshot string   `json:"approved_snapshot,omitempty"`
	ChosenProvider   string   `json:"chosen_provider,omitempty"`
	WasHeld          bool     `json:"was_held,omitempty"`
	Folder           string   `json:"folder,omitempty"`
	Author           string   `json:"author,omitempty"`
	Undoes           []string `json:"undoes,omitempty"`

	HandedIn     bool              `json:"handed_in,omitempty"`
	Section      sched.Section     `json:"section,omitzero"`
	Reported     findings.List     `json:"reported,omitempty"`
	NextReported findings.List     `json:"reported_next,omitempty"`
	Count        sched.Count       `json:"count,omitzero"`
	Saved        []sched.SavedPart `json:"saved_parts,omitempty"`
}

// Task returns the row of a step.
func Task(run string, s sched.Step) store.Task {
	encoded, _ := json.Marshal(notes{ // it holds only plain data
		Alias:             s.Alias,
		Failures:          s.Failures,
		Accepted:          s.Accepted,
		Approved:          s.Approved,
		SkippedFor:        s.SkippedFor,
		Source:            s.Source,
		Unsure:            s.Unsure,
		Earlier:           s.Earlier,
		LandedDoubts:      s.LandedDoubts,
		Tree:              s.Attempt.Tree,
		Provider:          s.Attempt.Provider,
		Session:           s.Attempt.Session,
		Slot:              s.Attempt.Slot,
		Exit:              s.Attempt.Exit,
		GateLeftOut:       s.Attempt.GateLeftOut,
		Findings:          s.Attempt.Findings,
		Work:              s.Next.Work,
		Existing:          s.Next.Existing,
		InterruptedBranch: s.Next.InterruptedBranch,
		Feedback:          s.Next.Feedback,
		Answers:           s.Next.Answers,
		Conflicted:        s.Next.Conflicted,
		LostRace:          s.Next.LostRace,
		ProviderIndex:     s.Next.ProviderIndex,
		SkipFanout:        s.Next.SkipFanout,
		Hints:             s.Next.Hints,
		CheckTargetFirst:  s.Next.CheckTargetFirst,
		FailedGate:        s.Next.FailedGate,
		ToldOfSecret:      s.Next.ToldOfSecret,
		RefusedTree:       s.Next.RefusedTree,
		SpentProviders:    s.Next.SpentProviders,
		ApprovedSnapshot:  s.ApprovedSnapshot,
		ChosenProvider:    s.ChosenProvider,
		WasHeld:           s.WasHeld,
		Folder:            s.Folder,
		Author:            s.Author,
		Undoes:            s.Undoes,
		HandedIn:          s.HandedIn,
		Section:           s.Section,
		Reported:          s.Reported,
		NextReported:      s.Next.Reported,
		Count:             s.Count,
		Saved:             s.Saved,
	})
	state, outcome, phase := s.Stage.Public()
	if s.Stalled {
		outcome = string(store.OutcomeWaiting)
	}
	return store.Task{
		Run:      run,
		ID:       s.ID,
		Alias:    s.Alias,
		Title:    s.Title,
		Group:    s.Group,
		Stage:    string(s.Stage),
		State:    store.State(state),
		Outcome:  store.Outcome(outcome),
		Phase:    store.Phase(phase),
		Verified: s.Verified,
		Attempt:  s.Attempt.Number,
		Attempts: s.Attempts,
		Base:     s.Attempt.Base,
		Snapshot: s.Attempt.Snapshot,
		Branch:   s.Attempt.Branch,
		Files:    s.Attempt.Files,
		Commit:   s.Commit,
		Place:    s.Place,
		Broken:   s.Broken,
		Reason:   s.Reason,
		Question: s.Question,
		Notes:    string(encoded),
		Started:  s.Started,
		Ended:    s.Ended,
	}
}

// Steps reads the steps of a run, in plan order.
func Steps(db *store.Store, run string) ([]sched.Step, error) {
	// A driver may change the plan and the tasks between our reads of the two.
	const tries = 5
	for try := 1; ; try++ {
		steps, err := readSteps(db, run)
		if err == nil || try == tries {
			return steps, err
		}
	}
}

func readSteps(db *store.Store, run string) ([]sched.Step, error) {
	encoded, err := db.Plan(run)
	if err != nil {
		return nil, err
	}
	var p plan.Plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return nil, fmt.Errorf("read the plan of run %s: %w", run, err)
	}
	tasks, err := db.TasksWithNotes(run)
	if err != nil {
		return nil, err
	}
	steps := make([]sched.Step, len(tasks))
	for i, task := range tasks {
		if len(p.Steps) != len(tasks) || p.Steps[i].ID != task.ID {
			return nil, fmt.Errorf("the stored plan of run %s does not match its step %s", run, task.ID)
		}
		steps[i], err = stepOf(p.Steps[i], task)
		if err != nil {
			return nil, fmt.Errorf("read step %s of run %s: %w", task.ID, run, err)
		}
	}
	return steps, nil
}

func stepOf(planned plan.Step, task store.Task) (sched.Step, error) {
	var n notes
	if err := json.Unmarshal([]byte(task.Notes), &n); err != nil {
		return sched.Step{}, err
	}
	stage := sched.Stage(task.Stage)
	if stage.HasSnapshot() && n.Exit == nil {
		n.Exit = &work.Exit{}
	}
	return sched.Step{
		Step:       planned,
		Alias:      n.Alias,
		Stage:      stage,
		Stalled:    task.Outcome == store.OutcomeWaiting && task.State != store.InputRequired,
		Reason:     task.Reason,
		Question:   task.Question,
		Approved:   n.Approved,
		SkippedFor: n.SkippedFor,
		Started:    task.Started,
		Ended:      task.Ended,
		Attempts:   task.Attempts,
		Failures:   n.Failures,
		Accepted:   n.Accepted,
		Commit:     task.Commit,
		Place:      task.Place,
		Broken:     task.Broken,
		Verified:   task.Verified,
		Source:     n.Source,
		Earlier:    n.Earlier,
		Unsure:     n.Unsure,
		Attempt: sched.Attempt{
			Number:      task.Attempt,
			Base:        task.Base,
			Snapshot:    task.Snapshot,
			Tree:        n.Tree,
			Branch:      task.Branch,
			Files:       task.Files,
			Provider:    n.Provider,
			Session:     n.Session,
			Slot:        n.Slot,
			Exit:        n.Exit,
			GateLeftOut: n.GateLeftOut,
			Findings:    n.Findings,
		},
		Next: sched.NextAttempt{
			Work:              n.Work,
			Existing:          n.Existing,
			InterruptedBranch: n.InterruptedBranch,
			Feedback:          n.Feedback,
			Answers:           n.Answers,
			Conflicted:        n.Conflicted,
			LostRace:          n.LostRace,
			ProviderIndex:     n.ProviderIndex,
			SkipFanout:        n.SkipFanout,
			Hints:             n.Hints,
			CheckTargetFirst:  n.CheckTargetFirst,
			FailedGate:        n.FailedGate,
			ToldOfSecret:      n.ToldOfSecret,
			RefusedTree:       n.RefusedTree,
			SpentProviders:    n.SpentProviders,
			Reported:          n.NextReported,
		},
		ApprovedSnapshot: n.ApprovedSnapshot,
		ChosenProvider:   n.ChosenProvider,
		WasHeld:          n.WasHeld,
		Folder:           n.Folder,
		Author:           n.Author,
		Undoes:           n.Undoes,
		HandedIn:         n.HandedIn,
		Section:          n.Section,
		LandedDoubts:     n.LandedDoubts,
		Reported:         n.Reported,
		Count:            n.Count,
		Saved:            n.Saved,
	}, nil
}
