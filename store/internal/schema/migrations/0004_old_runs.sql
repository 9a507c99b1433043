-- A pruned run has lost its logs and history. What is left says which steps have landed.
ALTER TABLE runs ADD COLUMN pruned INTEGER NOT NULL DEFAULT 0;

CREATE INDEX runs_by_plan ON runs (repo, source, target, seq);
CREATE INDEX starting_runs ON runs (repo) WHERE state = 'starting' AND ended = 0;
CREATE INDEX orders_by_run ON orders (run);
