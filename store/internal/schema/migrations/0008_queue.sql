-- Where a step stands. Its state, outcome and phase derive from that.
ALTER TABLE tasks ADD COLUMN stage TEXT NOT NULL DEFAULT '';
UPDATE tasks SET stage = CASE
    WHEN phase != '' THEN phase
    WHEN state = 'input-required' AND question != '' THEN 'needs-answer'
    WHEN state = 'input-required' THEN 'needs-approval'
    WHEN state = 'failed' THEN 'failed'
    WHEN outcome = 'skipped' THEN 'skipped'
    WHEN state = 'canceled' THEN 'canceled'
    WHEN outcome = 'ready' THEN 'merged'
    WHEN outcome IN ('landed', 'unchanged') THEN outcome
    ELSE 'pending' END;

-- A complete step's place among its run's commits, from 1.
ALTER TABLE tasks ADD COLUMN place INTEGER NOT NULL DEFAULT 0;
UPDATE tasks SET place = placed.n
FROM (SELECT run, position, row_number() OVER (PARTITION BY run ORDER BY ended, position) AS n
      FROM tasks WHERE state = 'completed') AS placed
WHERE tasks.run = placed.run AND tasks.position = placed.position;

-- How a complete step's acceptance fails on its run's last tree, and the tip that was last checked so.
ALTER TABLE tasks ADD COLUMN broken TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN last_checked TEXT NOT NULL DEFAULT '';
UPDATE runs SET last_checked = tip WHERE state IN ('finished', 'failed');

-- The kind of the block that hold words.
ALTER TABLE runs ADD COLUMN block TEXT NOT NULL DEFAULT '';
UPDATE runs SET block = 'obstructed' WHERE hold != '' AND state NOT IN ('starting', 'replaced');

-- The steps that are on their way to a target, in order.
CREATE TABLE entries (
    seq      INTEGER PRIMARY KEY AUTOINCREMENT,
    repo     TEXT NOT NULL,
    target   TEXT NOT NULL,
    settings TEXT NOT NULL,
    run      TEXT NOT NULL REFERENCES runs (id),
    task     TEXT NOT NULL,
    state    TEXT NOT NULL,
    host     TEXT NOT NULL,
    base     TEXT NOT NULL,
    top      TEXT NOT NULL,
    merged   TEXT NOT NULL,
    refusal  TEXT NOT NULL,
    UNIQUE (run, task)
);
