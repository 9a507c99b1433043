-- What a repository's checks have done. It outlasts the runs that it names.
CREATE TABLE flakes (
    seq     INTEGER PRIMARY KEY,
    repo    TEXT NOT NULL,
    run     TEXT NOT NULL,
    task    TEXT NOT NULL,
    command TEXT NOT NULL,
    checked TEXT NOT NULL,
    seen    INTEGER NOT NULL
);
CREATE INDEX flakes_by_run ON flakes (run);
CREATE INDEX flakes_by_command ON flakes (repo, command);

CREATE TABLE gate_passes (
    repo     TEXT NOT NULL,
    checked  TEXT NOT NULL,
    settings TEXT NOT NULL,
    PRIMARY KEY (repo, checked, settings)
);
