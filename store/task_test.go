package store

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

func storeWithTask(t *testing.T) (*Store, Task) {
	t.Helper()
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	task := Task{Run: "r", ID: "'; DROP TABLE tasks; --", State: Working, Attempt: 2, Files: []string{"a\nb", "\xff"}}
	if err := s.Write(func(tx *Tx) error { return tx.CreateRun(Run{ID: "r"}, "{}", []Task{task}) }); err != nil {
		t.Fatal(err)
	}
	return s, task
}

func TestOnlyCompleteCompletes(t *testing.T) {
	s, task := storeWithTask(t)
	done := task
	done.State = Completed
	next := done
	next.Attempt++
	attempt := Attempt{Run: next.Run, Task: next.ID, Number: next.Attempt}
	for name, c := range map[string]struct {
		write   func(*Tx) error
		refusal string
	}{
		"CreateRun": {func(tx *Tx) error { return tx.CreateRun(Run{ID: "other"}, "{}", []Task{done}) }, "cannot start out completed"},
		"SaveTask":  {func(tx *Tx) error { return tx.SaveTask(done) }, "only verification completes a task"},
		"Claim":     {func(tx *Tx) error { return tx.Claim(next, attempt) }, "only verification completes a task"},
	} {
		if err := s.Write(c.write); err == nil || !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s of a completed task: got %v, want %q", name, err, c.refusal)
		}
	}
	if err := s.Write(func(tx *Tx) error { return tx.MarkCompleted(task) }); err != nil {
		t.Fatal(err)
	}
	if err := s.Write(func(tx *Tx) error { return tx.SaveTask(task) }); !errors.Is(err, ErrStale) {
		t.Errorf("a completed task was changed: %v", err)
	}
	if got, err := s.FindTask("r", task.ID); err != nil || got.State != Completed || !slices.Equal(got.Files, task.Files) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAStaleAttemptIsRefusedWithItsMessage(t *testing.T) {
	s, task := storeWithTask(t)
	task.Attempt--
	for _, write := range []func(*Tx, Task) error{(*Tx).SaveTask, (*Tx).MarkCompleted} {
		err := s.Write(func(tx *Tx) error {
			return errors.Join(tx.AddMessage(Message{Run: "r", Text: "late"}), write(tx, task))
		})
		if messages, _ := s.Messages("r", 0); !errors.Is(err, ErrStale) || len(messages) > 0 {
			t.Errorf("%v, and %d messages", err, len(messages))
		}
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	s, _ := storeWithTask(t)
	if _, err := s.db().Pool().Exec("PRAGMA user_version = 9999"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(s.Home()); err == nil || !strings.Contains(err.Error(), "upgrade ralph") {
		t.Errorf("got %v", err)
	}
}

func TestManyOpenANewDatabaseAtOnce(t *testing.T) {
	home := t.TempDir()
	var all errgroup.Group
	for i := range 8 {
		all.Go(func() error {
			s, err := Open(home)
			if err != nil {
				return err
			}
			defer s.Close()
			return s.Write(func(tx *Tx) error { return tx.CreateRun(Run{ID: fmt.Sprint(i)}, "{}", nil) })
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(home); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the state folder: %v, %v", info.Mode(), err)
	}
}

func TestSlugsAreSafeAndApart(t *testing.T) {
	seen := map[string]bool{}
	for _, id := range []string{"1.1", "a/b", "a-b", "a b", "..", "x.lock", "", "-", "日本", strings.Repeat("x", 300), strings.Repeat("x", 301)} {
		slug := slugOf(id)
		if seen[slug] || slug == "" || len(slug) > 80 || strings.ContainsAny(slug, "/ ") || strings.ContainsAny(slug[:1], ".-") ||
			strings.Contains(slug, "..") || strings.HasSuffix(slug, ".lock") {
			t.Errorf("%q gives %q", id, slug)
		}
		seen[slug] = true
	}
}
