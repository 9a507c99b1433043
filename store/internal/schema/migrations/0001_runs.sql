-- Times are Unix milliseconds; 0 means not yet.
-- A BLOB is a list of strings, each followed by a NUL.

CREATE TABLE runs (
    seq      INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    repo     TEXT NOT NULL,
    source   TEXT NOT NULL,
    title    TEXT NOT NULL,
    target   TEXT NOT NULL,
    branch   TEXT NOT NULL,
    base     TEXT NOT NULL,
    tip      TEXT NOT NULL,
    landed   TEXT NOT NULL,
    landing  TEXT NOT NULL,
    red      BLOB NOT NULL,
    hold     TEXT NOT NULL,
    state    TEXT NOT NULL,
    config   TEXT NOT NULL,
    created  INTEGER NOT NULL,
    ended    INTEGER NOT NULL
);
CREATE INDEX runs_by_repo ON runs (repo, seq);

CREATE TABLE plans (
    run  TEXT PRIMARY KEY REFERENCES runs (id),
    plan TEXT NOT NULL
);

CREATE TABLE tasks (
    run      TEXT NOT NULL REFERENCES runs (id),
    position INTEGER NOT NULL,
    id       TEXT NOT NULL,
    title    TEXT NOT NULL,
    heading  TEXT NOT NULL,
    state    TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    phase    TEXT NOT NULL,
    verified INTEGER NOT NULL,
    attempt  INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    base     TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    branch   TEXT NOT NULL,
    merged   TEXT NOT NULL,
    files    BLOB NOT NULL,
    reason   TEXT NOT NULL,
    question TEXT NOT NULL,
    notes    TEXT NOT NULL,
    started  INTEGER NOT NULL,
    ended    INTEGER NOT NULL,
    PRIMARY KEY (run, position),
    UNIQUE (run, id)
);

CREATE TABLE attempts (
    run      TEXT NOT NULL REFERENCES runs (id),
    task     TEXT NOT NULL,
    number   INTEGER NOT NULL,
    worker   TEXT NOT NULL,
    base     TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    branch   TEXT NOT NULL,
    reason   TEXT NOT NULL,
    started  INTEGER NOT NULL,
    ended    INTEGER NOT NULL,
    PRIMARY KEY (run, task, number)
);

CREATE TABLE checks (
    seq       INTEGER PRIMARY KEY,
    run       TEXT NOT NULL,
    task      TEXT NOT NULL,
    attempt   INTEGER NOT NULL,
    stage     TEXT NOT NULL,
    command   TEXT NOT NULL,
    checked   TEXT NOT NULL,
    exit_code INTEGER NOT NULL,
    timed_out INTEGER NOT NULL,
    reused    INTEGER NOT NULL,
    output    TEXT NOT NULL,
    started   INTEGER NOT NULL,
    ended     INTEGER NOT NULL
);
CREATE INDEX checks_by_task ON checks (run, task);

CREATE TABLE a2a_messages (
    seq     INTEGER PRIMARY KEY,
    id      TEXT NOT NULL,
    run     TEXT NOT NULL,
    task    TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    state   TEXT NOT NULL,
    text    TEXT NOT NULL,
    body    TEXT NOT NULL,
    at      INTEGER NOT NULL
);
CREATE INDEX a2a_messages_by_run ON a2a_messages (run, seq);
CREATE INDEX a2a_messages_by_task ON a2a_messages (run, task, kind);

CREATE TABLE usage (
    run           TEXT NOT NULL,
    task          TEXT NOT NULL,
    attempt       INTEGER NOT NULL,
    call          TEXT NOT NULL,
    provider      TEXT NOT NULL,
    input_tokens  INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd      REAL,
    PRIMARY KEY (run, task, attempt, call)
);

CREATE TABLE orders (
    seq     INTEGER PRIMARY KEY,
    run     TEXT NOT NULL REFERENCES runs (id),
    verb    TEXT NOT NULL,
    tasks   BLOB NOT NULL,
    text    TEXT NOT NULL,
    done    INTEGER NOT NULL DEFAULT 0,
    refusal TEXT NOT NULL DEFAULT ''
);
CREATE INDEX open_orders ON orders (run) WHERE done = 0;
