-- The tests that were excused when a gate command passed on a commit in the clean room.
CREATE TABLE known_failures (
    run       TEXT NOT NULL REFERENCES runs (id),
    checked   TEXT NOT NULL,
    command   TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    tests     BLOB NOT NULL,
    PRIMARY KEY (run, checked, command)
);
