-- What each of a command's tasks asked when the person read it, as a list like tasks.
ALTER TABLE orders ADD COLUMN asked BLOB NOT NULL DEFAULT x'';

UPDATE orders SET asked = CAST((text ->> '$.snapshot') || char(0) AS BLOB)
WHERE done = 0 AND verb = 'approve' AND text LIKE '{"snapshot":%';
