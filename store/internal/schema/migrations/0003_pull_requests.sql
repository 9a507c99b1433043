CREATE TABLE pull_requests (
    run    TEXT PRIMARY KEY REFERENCES runs (id),
    branch TEXT NOT NULL,
    pushed TEXT NOT NULL,
    url    TEXT NOT NULL,
    digest TEXT NOT NULL
);
