-- How many tests ran beside the excused ones. A later run with fewer may have stopped early.
ALTER TABLE known_failures ADD COLUMN ran INTEGER NOT NULL DEFAULT 0;
