-- A history knows from when each column exists, so a restore leaves alone what the past does not know.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = error;
CREATE SCHEMA follow_column_times;
SET search_path = follow_column_times, public;

CREATE TABLE t (k int PRIMARY KEY, kept int, readded int, hidden int, amount int);
INSERT INTO t VALUES (1, 1, 1, 1, 1);
SELECT zipper_follow('t', exclude => 'hidden');
SELECT on_alter FROM zipper_tables WHERE follows = 't'::regclass;
SELECT now() AS first \gset

ALTER TABLE t ADD "Added, ""later""" int DEFAULT 2, ADD new_amount int, DROP readded, ADD readded int DEFAULT 2;
SELECT zipper_follow('t', exclude => '');
SELECT now() AS second \gset

-- Renames keep a column's time, but a column that takes over another's name counts from then.
UPDATE t SET new_amount = amount;
ALTER TABLE t RENAME kept TO still_kept;
ALTER TABLE t RENAME "Added, ""later""" TO "Renamed, ""later""";
ALTER TABLE t RENAME amount TO legacy;
ALTER TABLE t RENAME new_amount TO amount;
ALTER TABLE t DROP legacy;

-- A column exists from its transaction's commit, and one that is rolled back never does.
BEGIN;
SAVEPOINT s;
ALTER TABLE t DROP still_kept, ADD still_kept int;
ROLLBACK TO s;
ALTER TABLE t ADD last int DEFAULT 3;
SELECT clock_timestamp() AS third \gset
COMMIT;
SELECT now() AS fourth \gset

CREATE FUNCTION restored(at timestamptz) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  UPDATE t SET still_kept = 9, readded = 9, hidden = 9, amount = 9, "Renamed, ""later""" = 9, last = 9;
  PERFORM zipper_restore('t', at);
  RETURN (SELECT to_jsonb(t) - 'k' FROM t);
END $$;
SELECT restored(:'first');
SELECT restored(:'second');
SELECT restored(:'third');
SELECT restored(:'fourth');

-- ADD IF NOT EXISTS dates only a column that it adds.
CREATE TABLE again (k int PRIMARY KEY, kept int, readded int);
INSERT INTO again VALUES (1, 1, 1);
SELECT zipper_follow('again', on_alter => 'version');
SELECT now() AS before \gset
ALTER TABLE again ADD IF NOT EXISTS kept int, ALTER kept SET DEFAULT 0, DROP readded, ADD IF NOT EXISTS readded int,
  ADD IF NOT EXISTS id serial;
UPDATE again SET kept = 9, readded = 9, id = 9;
SELECT updated FROM zipper_restore('again', :'before');
TABLE again;

-- A tracked table that becomes a history is a new one too.
CREATE TABLE u (k int PRIMARY KEY);
CREATE TABLE u_history (k int);
SELECT zipper_track('u_history', 'k', grain => 'timestamptz'), zipper_follow('u');
SELECT on_alter FROM zipper_tables WHERE follows = 'u'::regclass;

DROP SCHEMA follow_column_times CASCADE;
