// Package retention removes runs from the store, in whole or in part.
package retention

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ralph-squad/ralph/internal/database"
	"github.com/ralph-squad/ralph/store"
)

// historyTables hold what happened in a run. No later run reads them.
var historyTables = []string{"a2a_messages", "attempts", "checks", "feeds", "orders", "slots"}

// Prune removes the history of runs, and marks them as pruned. Their plans, steps and costs stay.
func Prune(tx *store.Tx, runs []string) error {
	if err := deleteRows(tx, historyTables, runs); err != nil {
		return err
	}
	return execOn(tx, "UPDATE runs SET pruned = 1 WHERE id", runs)
}

// Delete removes runs altogether.
func Delete(tx *store.Tx, runs []string) error {
	const query = `SELECT group_concat(t.name) FROM sqlite_schema t, pragma_foreign_key_list(t.name) k
		WHERE t.type = 'table' AND k."table" = 'runs' AND k."from" = 'run'`
	var referring string
	if err := (*database.Tx)(tx).QueryRow(query).Scan(&referring); err != nil {
		return err
	}
	tables := slices.Concat(historyTables, []string{"usage"}, strings.Split(referring, ","))
	if err := deleteRows(tx, tables, runs); err != nil {
		return err
	}
	return execOn(tx, "DELETE FROM runs WHERE id", runs)
}

// MakeRoomFor removes a starting run with its plan and tasks, so that the same
// transaction can create it anew. Its events and the commands sent to it stay.
func MakeRoomFor(tx *store.Tx, run string) error {
	if err := (*database.Tx)(tx).ExecScript("PRAGMA defer_foreign_keys = ON"); err != nil {
		return err
	}
	if err := deleteRows(tx, []string{"plans", "tasks"}, []string{run}); err != nil {
		return err
	}
	return execOn(tx, "DELETE FROM runs WHERE id", []string{run})
}

func deleteRows(tx *store.Tx, tables, runs []string) error {
	for _, table := range tables {
		if err := execOn(tx, "DELETE FROM "+table+" WHERE run", runs); err != nil {
			return err
		}
	}
	return nil
}

// execOn runs a statement that ends with a column, on the rows in which that column is one of the runs.
func execOn(tx *store.Tx, statement string, runs []string) error {
	list, err := json.Marshal(runs)
	if err != nil || len(runs) == 0 {
		return err
	}
	return (*database.Tx)(tx).Exec(statement+" IN (SELECT value FROM json_each(?))", string(list))
}
