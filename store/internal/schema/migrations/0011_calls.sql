-- The worktree that a run was started in, as git names it. It is empty for the runs before this.
ALTER TABLE runs ADD COLUMN worktree TEXT NOT NULL DEFAULT '';

-- A call of `gate` whose run has a process of its own. It is stored before its run is.
CREATE TABLE calls (
    run     TEXT PRIMARY KEY,
    repo    TEXT NOT NULL,
    target  TEXT NOT NULL,
    key     TEXT NOT NULL,
    job     TEXT NOT NULL,
    open    INTEGER NOT NULL,
    error   TEXT NOT NULL,
    cause   TEXT NOT NULL,
    created INTEGER NOT NULL
);

CREATE INDEX calls_by_key ON calls (key, created);
CREATE INDEX calls_by_age ON calls (open, created);
