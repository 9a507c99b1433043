-- The fleet's worker that ran an attempt or a check. It is empty for the driver's own machine.
ALTER TABLE attempts ADD COLUMN machine TEXT NOT NULL DEFAULT '';
ALTER TABLE checks ADD COLUMN machine TEXT NOT NULL DEFAULT '';
