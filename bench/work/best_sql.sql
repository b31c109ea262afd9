-- The best "close the old row, insert the new": one join into a delta, an UPDATE by ctid, an INSERT.
\ir begin_merge.psql
CREATE TEMP TABLE delta ON COMMIT DROP AS SELECT c.tid, s.* :differences;

UPDATE h SET end_date = :'day'::date - 1, is_current = false
WHERE ctid = ANY (ARRAY(SELECT tid FROM delta WHERE tid IS NOT NULL));

INSERT INTO h
SELECT :key, registered, tier, name, email, mobile, balance, :'day' FROM delta WHERE id IS NOT NULL ORDER BY :key;
COMMIT;
