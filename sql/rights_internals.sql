-- zipper's internal functions, misused by an ordinary role, fail cleanly and reach no other table.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA rights_internals;
SET search_path = rights_internals, public;

CREATE ROLE regress_tinkerer;
GRANT ALL ON SCHEMA rights_internals TO regress_tinkerer;
CREATE TABLE theirs (k int PRIMARY KEY, v text);
SELECT zipper_follow('theirs');
SET ROLE regress_tinkerer;
CREATE FUNCTION attempt(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE statement;
  RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN 'works'; WHEN OTHERS THEN RETURN SQLSTATE;
END $$;
CREATE VIEW internals AS
  SELECT oid::regproc AS name, prorettype FROM pg_proc
  WHERE pronamespace = 'zipper_internal'::regnamespace AND prorettype IN ('trigger'::regtype, 'event_trigger'::regtype);

-- Called directly.
SELECT DISTINCT attempt(format('SELECT %s()', name)) FROM internals ORDER BY 1;
SELECT zipper_internal.row_written();

-- As each kind of trigger on a plain, a tracked and a followed table, and on a view.
CREATE TABLE plain (k int PRIMARY KEY, v text);
CREATE TABLE tracked (LIKE plain INCLUDING ALL);
CREATE TABLE followed (LIKE plain INCLUDING ALL);
CREATE VIEW seen AS TABLE plain;
SELECT zipper_track('tracked'), zipper_follow('followed');
SELECT DISTINCT attempt(format($$
    CREATE TRIGGER %4$I %2$s ON %1$s FOR EACH %3$s EXECUTE FUNCTION %5$s();
    INSERT INTO %1$s VALUES (1, 'a'), (2, 'a'); UPDATE %1$s SET v = 'b'; DELETE FROM %1$s; TRUNCATE plain, followed $$,
    relation, timing || ' INSERT OR UPDATE OR DELETE', level, label, name))
FROM internals, unnest('{plain, tracked, followed, seen}'::text[]) relation, unnest('{a, ~~}'::text[]) label,
  unnest('{BEFORE, AFTER, INSTEAD OF}'::text[]) timing, unnest('{ROW, STATEMENT}'::text[]) level
WHERE prorettype = 'trigger'::regtype AND (timing = 'INSTEAD OF') = (relation = 'seen' AND level = 'ROW') ORDER BY 1;

-- With settings that zipper did not write.
SELECT attempt(format($$
    CREATE TRIGGER forged BEFORE INSERT OR TRUNCATE ON plain EXECUTE FUNCTION zipper_internal.begin_statement(%s);
    INSERT INTO plain VALUES (1) $$, settings))
FROM (VALUES (''), ($$'nonsense'$$), ($$'max_deleted=x'$$),
  ($$'key=k', 'start=v', 'end=gone', 'grain=date', 'bounds=[]', 'open_end=null', 'time_zone=UTC'$$),
  ($$'key=k', 'start=v', 'end=v', 'grain=text', 'bounds=[]', 'open_end=null', 'time_zone=UTC'$$)) forged (settings);
-- Its owner can get rid of those.
CREATE TRIGGER forged BEFORE TRUNCATE ON plain EXECUTE FUNCTION zipper_internal.begin_statement('nonsense');
SELECT zipper_untrack('plain');
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'plain'::regclass;

-- A trigger cannot name another's history, or claim to be the history of another's table.
CREATE CONSTRAINT TRIGGER forged AFTER INSERT ON plain FROM theirs_history
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.follow_row();
CREATE CONSTRAINT TRIGGER forged AFTER INSERT ON tracked FROM theirs
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.follows();
-- Even where it may, the history must name its table in turn.
RESET ROLE;
GRANT TRIGGER ON theirs_history TO regress_tinkerer;
SET ROLE regress_tinkerer;
CREATE CONSTRAINT TRIGGER forged AFTER INSERT ON plain FROM theirs_history
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.follow_row();
INSERT INTO plain VALUES (1, 'forged');
SELECT zipper_unfollow('plain');
RESET ROLE;
SELECT follows FROM zipper_tables WHERE relation = 'theirs_history'::regclass;
INSERT INTO theirs VALUES (2, 'a');
SELECT k FROM theirs_history;

DROP SCHEMA rights_internals CASCADE;
DROP ROLE regress_tinkerer;
