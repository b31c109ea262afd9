-- Who may call each function that writes.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA rights_writing;
SET search_path = rights_writing, public;

CREATE ROLE regress_owner;
CREATE ROLE regress_loader;
CREATE ROLE regress_stranger;
GRANT ALL ON SCHEMA rights_writing TO regress_owner;
GRANT USAGE ON SCHEMA rights_writing TO PUBLIC;

-- Tries each call, undoes it, and gives the calls by their SQLSTATE.
CREATE TABLE calls (name text, statement text);
INSERT INTO calls VALUES
  ('check', $$SELECT zipper_check('t')$$), ('delete', $$DELETE FROM t$$),
  ('erase', $$SELECT zipper_erase('t', '{"k": "secret"}')$$),
  ('erase-dry', $$SELECT zipper_erase('t', '{"k": "secret"}', true)$$),
  ('follow', $$SELECT zipper_follow('plain')$$), ('insert', $$INSERT INTO t VALUES ('secret', 'c')$$),
  ('insert-late', $$INSERT INTO t VALUES ('secret', 'c', '2020-01-02')$$),
  ('merge', $$SELECT zipper_merge('t', 's')$$), ('merge-dry', $$SELECT zipper_merge('t', 's', dry_run => true)$$),
  ('prune', $$SELECT zipper_prune('t', '2020-01-03')$$), ('prune-dry', $$SELECT zipper_prune('t', '2020-01-03', true)$$),
  ('repair', $$SELECT zipper_repair('t')$$), ('repair-dry', $$SELECT zipper_repair('t', true)$$),
  ('retract', $$SELECT zipper_retract('t', '2020-01-03')$$),
  ('retract-dry', $$SELECT zipper_retract('t', '2020-01-03', true)$$),
  ('rollback', $$SELECT zipper_rollback('t', '2020-01-02')$$),
  ('rollback-dry', $$SELECT zipper_rollback('t', '2020-01-02', true)$$),
  ('track', $$SELECT zipper_track('plain')$$), ('track-again', $$SELECT zipper_track('t', ignore => 'v')$$),
  ('unfollow', $$SELECT zipper_unfollow('app')$$), ('untrack', $$SELECT zipper_untrack('t')$$),
  ('update', $$UPDATE t SET v = 'c'$$);
CREATE FUNCTION attempt(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE statement;
  RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN 'works'; WHEN OTHERS THEN RETURN SQLSTATE;
END $$;
CREATE VIEW outcomes AS
  SELECT attempt(statement), string_agg(name, ' ' ORDER BY name COLLATE "C") FROM calls GROUP BY 1 ORDER BY 1;
GRANT SELECT ON outcomes TO PUBLIC;

-- The owner needs no grant on anything of zipper's.
SET ROLE regress_owner;
CREATE TABLE t (k text, v text);
CREATE TABLE s AS SELECT 'secret'::text k, 'c'::text v;
CREATE TABLE plain (k int PRIMARY KEY);
CREATE TABLE app (k int PRIMARY KEY, v text);
SELECT zipper_track('t', 'k'), zipper_follow('app');
INSERT INTO t VALUES ('secret', 'a', '2020-01-01'), ('secret', 'b', '2020-01-03');
GRANT SELECT ON s TO PUBLIC;
TABLE outcomes;
BEGIN READ ONLY;
TABLE outcomes;
COMMIT;

SET ROLE regress_stranger;
TABLE outcomes;
SELECT count(*) FROM zipper_internal.record_store;
SELECT count(*) FROM zipper_internal.crash_markers;
DROP TABLE t;
ALTER TABLE t RENAME TO mine;

-- Grants on the table alone are enough to load it, but not to amend it.
RESET ROLE;
GRANT ALL ON t, plain, app TO regress_loader;
SET ROLE regress_loader;
TABLE outcomes;
RESET ROLE;
REVOKE SELECT ON s FROM PUBLIC;
SET ROLE regress_loader;
SELECT * FROM zipper_merge('t', 's');
RESET ROLE;
GRANT SELECT ON s TO PUBLIC;
REVOKE DELETE ON t FROM regress_loader;
SET ROLE regress_loader;
SELECT deleted FROM zipper_merge('t', 'plain', mode => 'snapshot', force => true, partial => true);
RESET ROLE;
REVOKE ALL ON t FROM regress_loader;
GRANT INSERT ON t TO regress_loader;
SET ROLE regress_loader;
TABLE outcomes;

-- Row security refuses whoever it applies to, the owner too when it is forced.
RESET ROLE;
GRANT ALL ON t TO regress_loader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON t USING (v = 'b');
SET ROLE regress_loader;
TABLE outcomes;
SET ROLE regress_owner;
TABLE outcomes;
ALTER TABLE t FORCE ROW LEVEL SECURITY;
TABLE outcomes;

-- The writers of a followed table need no right on its history, and get none. Its policies hide no row from it.
INSERT INTO app VALUES (1, 'hidden');
ALTER TABLE app ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON app USING (k > 1);
ALTER TABLE app ADD w int;
SET ROLE regress_loader;
INSERT INTO app VALUES (2, 'a');
UPDATE app SET v = 'b';
SELECT count(*) FROM app_history;
RESET ROLE;
SELECT k, v, end_date = '9999-12-31' FROM app_history ORDER BY start_date;
-- That holds when the history has another owner, too.
ALTER TABLE app_history OWNER TO regress_stranger;
SET ROLE regress_owner;
ALTER TABLE app RENAME w TO x;
ALTER TABLE app ADD y int;
SET ROLE regress_loader;
TRUNCATE app;
SET ROLE regress_stranger;
SELECT count(x), count(y), count(*) FILTER (WHERE end_date = '9999-12-31') FROM app_history;

-- Nobody is given a history that is not theirs, or one in a schema closed to them.
SET ROLE regress_owner;
SELECT zipper_unfollow('app');
SELECT zipper_follow('app');
SELECT zipper_follow('app', 'zipper_internal.h');
-- What a superuser makes for a table belongs to its owner.
RESET ROLE;
CREATE TABLE twice AS SELECT 1 k FROM generate_series(1, 2);
ALTER TABLE twice OWNER TO regress_owner;
SELECT zipper_follow('plain'), zipper_track('twice', 'k', repair => true);
SELECT relname, relowner::regrole FROM pg_class WHERE oid IN ('plain_history'::regclass, 'twice_rejected'::regclass)
ORDER BY 1;
-- The rejected rows go to a new owner with their table, so that an erase reaches them.
ALTER TABLE twice OWNER TO regress_loader;
SET ROLE regress_loader;
SELECT * FROM zipper_erase('twice', '{"k": 1}');
SELECT count(*) FROM twice_rejected;
RESET ROLE;

DROP SCHEMA rights_writing CASCADE;
DROP ROLE regress_owner, regress_loader, regress_stranger;
