// Package store keeps the state of Ralph Squad's runs in one SQLite database,
// which all of a user's repositories share. It knows nothing of git or of scheduling.
//
// Programs use package squad: this one may change.
//
// # What is stored
//
//   - A [Run] is one run of a plan in one repository.
//   - A [Task] is the state of one step in a run. It alone says where the step stands.
//   - An [Attempt] is one try at a task by a worker.
//   - A [Check] is the result of one acceptance or gate command.
//   - An [Entry] is a task in its target's queue.
//   - A [Message] is an entry in a run's history. It reports a change, and never decides one.
//   - A [Usage] holds the tokens and cost of one model call.
//   - A [Command] is a person's request to a run, such as an answer or a retry.
//
// Logs and lock files lie beside the database, in the state folder. See [Store.RunDir].
//
// # Reading
//
// [Open] creates the database or brings its schema up to date. Reads are methods
// of [Store], and can be made at any time, also while another process drives a run.
// A read of one row returns [ErrNotFound] if there is none. [Store.FindRun] and
// [Store.FindTask] wrap it in a message that is written for the user.
//
// # Writing
//
// Writes are methods of [Tx], and are made inside [Store.Write]. Either all the writes
// of a transaction are stored, or none is:
//
//	err := db.Write(func(tx *store.Tx) error {
//		if err := tx.SaveTask(task); err != nil {
//			return err
//		}
//		return tx.AddMessage(message)
//	})
//
// Only the process that holds a run's lock ([Store.LockPath]) changes the run and its
// tasks. Any other process adds a [Command], which that process then carries out.
//
// # What the store refuses
//
// A write to a task names the attempt that it belongs to. If the task has moved on to
// another attempt, the write fails with [ErrStale], so a late result changes nothing.
//
// [Tx.MarkCompleted] is the only way to complete a task, and it is reserved for
// orch.VerifyAndComplete. Every other write refuses the state [Completed], and
// [Tx.SaveTask] refuses to change a completed task.
//
// # Compatibility
//
// A database of any earlier version opens with all its data. One of a later version is
// refused.
package store
