package store

import (
	"encoding/json"
	"slices"
	"strings"
)

// historyTables hold what happened in a run. No later run reads them.
var historyTables = []string{"a2a_messages", "attempts", "checks", "entries", "feeds", "orders", "slots"}

// PruneRuns removes the history of runs, and marks them as pruned. Their plans, steps and costs stay.
func (t *Tx) PruneRuns(runs []string) error {
	if err := deleteRows(t, historyTables, runs); err != nil {
		return err
	}
	return execOn(t, "UPDATE runs SET pruned = 1 WHERE id", runs)
}

// DeleteRuns removes runs altogether.
func (t *Tx) DeleteRuns(runs []string) error {
	const query = `SELECT group_concat(t.name) FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = 'runs' AND k."from" = 'run'`
	var referring string
	if err := t.tx().QueryRow(query).Scan(&referring); err != nil {
		return err
	}
	tables := slices.Concat(historyTables, []string{"usage"}, strings.Split(referring, ","))
	if err := deleteRows(t, tables, runs); err != nil {
		return err
	}
	return execOn(t, "DELETE FROM runs WHERE id", runs)
}

// MakeRoomFor removes a starting run with its plan and tasks, so that the same
// transaction can create it anew. Its events and the commands sent to it stay.
func (t *Tx) MakeRoomFor(run string) error {
	if err := t.tx().ExecScript("PRAGMA defer_foreign_keys = ON"); err != nil {
		return err
	}
	if err := deleteRows(t, []string{"plans", "tasks"}, []string{run}); err != nil {
		return err
	}
	return execOn(t, "DELETE FROM runs WHERE id", []string{run})
}

func deleteRows(tx *Tx, tables, runs []string) error {
	for _, table := range tables {
		if err := execOn(tx, "DELETE FROM "+table+" WHERE run", runs); err != nil {
			return err
		}
	}
	return nil
}

// execOn runs a statement that ends with a column, on the rows in which that column is one of the runs.
func execOn(tx *Tx, statement string, runs []string) error {
	list, err := json.Marshal(runs)
	if err != nil || len(runs) == 0 {
		return err
	}
	return tx.tx().Exec(statement+" IN (SELECT value FROM json_each(?))", string(list))
}
