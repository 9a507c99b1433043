-- A task that a caller has sent over A2A. Its id is that of its run, and its
-- history is in a2a_messages under the run 'a2a:' || id.
CREATE TABLE requests (
    seq       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    repo      TEXT NOT NULL,
    context   TEXT NOT NULL,
    opening   TEXT NOT NULL,
    state     TEXT NOT NULL,
    owner     INTEGER NOT NULL,
    step      TEXT NOT NULL,
    attempt   INTEGER NOT NULL,
    canceling INTEGER NOT NULL,
    updated   INTEGER NOT NULL,
    UNIQUE (repo, opening)
);
CREATE INDEX requests_by_state ON requests (repo, state);

CREATE TABLE webhooks (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    request TEXT NOT NULL REFERENCES requests (id),
    id      TEXT NOT NULL,
    config  TEXT NOT NULL,
    sent    INTEGER NOT NULL,
    UNIQUE (request, id)
);

-- The receipt and updates of a step or of a request.
CREATE TABLE feeds (
    run    TEXT NOT NULL,
    task   TEXT NOT NULL,
    owner  INTEGER NOT NULL,
    fenced INTEGER NOT NULL,
    PRIMARY KEY (run, task)
) WITHOUT ROWID;

CREATE TABLE slots (
    run  TEXT NOT NULL,
    task TEXT NOT NULL,
    kind TEXT NOT NULL,
    id   TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, task, kind)
) WITHOUT ROWID;

-- The feeds that may send. A state in which nobody works is a fence too.
CREATE VIEW open_feeds AS
SELECT f.run, f.task, f.owner, k.attempt, k.state
FROM feeds f JOIN tasks k ON k.run = f.run AND k.id = f.task AND k.attempt = f.owner
WHERE NOT f.fenced AND k.state = 'working'
UNION ALL
SELECT f.run, f.task, f.owner, 0, r.state
FROM feeds f JOIN requests r ON r.id = substr(f.run, 5) AND r.owner = f.owner
WHERE f.task = '' AND NOT f.fenced AND r.state IN ('submitted', 'working');
