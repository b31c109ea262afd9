-- zipper_correct, end_column, and retracting one key.
\i sql/include/loading.sql
\i sql/include/journal.sql
CREATE FUNCTION fix(changes jsonb, first int, last int DEFAULT NULL, key int DEFAULT 1) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  changed bigint;
BEGIN
  SELECT versions_changed INTO changed FROM zipper_correct('t', jsonb_build_object('k', key), changes, d(first), d(last));
  RETURN format('%s changed | %s', changed, story());
END $$;
CREATE FUNCTION portions(rows text, arguments text DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  counts text = load(format('SELECT k, v::text, d(a) AS first, d(b::int) AS last, v IS NULL AS gone FROM (VALUES %s) r (k, v, a, b)', rows),
    NULL, concat_ws(', ', $q$date_column => 'first', end_column => 'last', deleted_column => 'gone'$q$, arguments));
BEGIN
  RETURN counts || ' | ' || story();
END $$;

-- It splits what crosses its ends, fills no gap, keeps the other columns, and joins equal neighbours.
CALL fresh('id serial UNIQUE, k int, v text, w text');
INSERT INTO t (k, v, w, start_date, end_date) VALUES (1, 'a', 'x', d(1), d(4)), (1, 'b', 'y', d(7), '9999-12-31');
SELECT fix('{"v": "c"}', 3, 8);
SELECT fix('{"v": "c"}', 3, 8);
SELECT fix('{"v": "a"}', 1, 4);
SELECT fix('{"w": null}', 10);
SELECT fix(NULL, 2, 2);
SELECT fix(NULL, 8);
SELECT fix('{"v": "z"}', 1, key => 2);
SELECT * FROM zipper_correct('t', '{"k": 1}', '{"v": "z"}', '-infinity', 'infinity', dry_run => true);
SELECT story();
SELECT action, day_name(at::date), updated, deleted FROM zipper_loads('t');

-- Each way in which a version can lie to the period: before, across an end, round it, within, and after.
CALL fresh(arguments => $$bounds => '[)'$$);
INSERT INTO t SELECT k, 'a', d(first), d(last)
FROM (VALUES (1, 1, 4), (2, 2, 6), (3, 2, 9), (4, 5, 6), (5, 4, 7), (6, 6, 9), (7, 7, 9)) shapes (k, first, last);
SELECT sum(versions_changed) FROM generate_series(1, 7) k, zipper_correct('t', jsonb_build_object('k', k), '{"v": "b"}', d(4), d(7));
SELECT story();
SELECT sum(versions_changed) FROM generate_series(1, 7) k, zipper_correct('t', jsonb_build_object('k', k), NULL, d(4), d(7));
SELECT story();

-- to_date is read in the table's bounds, and the open end means for ever.
CALL fresh(arguments => $$bounds => '[)'$$);
SELECT play('changes 1 1=a');
SELECT fix('{"v": "b"}', 3, 5);
SELECT versions_changed FROM zipper_correct('t', '{"k": 1}', '{"v": "c"}', d(7), '9999-12-31');
SELECT story();
-- A late row holds until the correction's next boundary.
SELECT play('changes 2 1=late'), story();
-- So it does where the correction changed nothing.
SELECT fix('{"v": "c"}', 9, 11), play('changes 8 1=late'), story();

-- Refusals.
CALL fresh('id serial, k int, v varchar(3) CHECK (v <> ''bad''), o text, twice int GENERATED ALWAYS AS (2 * k) STORED',
  $$overwrite => 'o'$$);
INSERT INTO t (k, v, start_date) VALUES (1, 'a', d(1));
SELECT refusal(format('SELECT fix(%L, 2, 3)', changes)) FROM unnest(ARRAY['{}', '[]', 'null', '{"k": 2}', '{"id": 2}',
  '{"twice": 2}', '{"o": "x"}', '{"end_date": "2020-01-01"}', '{"nope": 1}', '{"v": "long"}']) changes;
SELECT fix('{"v": "bad"}', 2, 3);
SELECT refusal($$SELECT fix(NULL, 3, 2)$$);
SELECT fix(NULL, NULL);
SELECT zipper_correct('t', '{"v": 1}', NULL, d(1));
SELECT zipper_correct('t', '{"k": 1}', NULL, current_date + 2);
SELECT zipper_correct('t', '{"k": 1}', NULL, d(2), current_date + 1);
SELECT zipper_correct('t', '{"k": 1}', NULL, 'infinity');
SELECT zipper_correct('t', '{"k": 1}', NULL, '-infinity', '-infinity');
SELECT zipper_prune('t', d(3));
SELECT fix(NULL, 2, 4);
SELECT story();

-- It needs the UPDATE right, and all rows. A history takes no correction.
CALL fresh();
SELECT play('changes 1 1=a');
CREATE ROLE regress_corrector;
GRANT USAGE ON SCHEMA loading TO regress_corrector;
GRANT SELECT, INSERT, DELETE ON t TO regress_corrector;
SET ROLE regress_corrector;
SELECT zipper_correct('t', '{"k": 1}', '{"v": "b"}', d(2));
RESET ROLE;
GRANT UPDATE ON t TO regress_corrector;
SET ROLE regress_corrector;
SELECT versions_changed FROM zipper_correct('t', '{"k": 1}', '{"v": "b"}', d(2));
SELECT zipper_retract('t', d(2), key => '{"k": 1}');
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE regress_corrector;
SELECT zipper_correct('t', '{"k": 1}', '{"v": "c"}', d(2));
RESET ROLE;
DROP OWNED BY regress_corrector;
DROP ROLE regress_corrector;
CREATE TABLE live (k int PRIMARY KEY, v text);
SELECT zipper_follow('live');
SELECT zipper_correct('live_history', '{"k": 1}', NULL, d(1));
SELECT zipper_retract('live_history', d(1), key => '{"k": 1}');
SELECT zipper_track('live_history', horizon => '1 year');
DROP TABLE live;

-- An ignored column opens no version, and the newest value outlives a join.
CALL fresh('k int, v text, seen text', $$ignore => 'seen'$$);
INSERT INTO t VALUES (1, 'a', 'old', d(1)), (1, 'b', 'new', d(5));
SELECT fix('{"seen": "x"}', 2, 3);
SELECT fix('{"v": "a"}', 5);

-- The boundaries that it makes are signed, and a BEFORE INSERT trigger sees its values.
CALL fresh(arguments => 'audit => true');
CREATE FUNCTION lowered() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.v := lower(NEW.v); RETURN NEW; END $$;
CREATE TRIGGER lowered BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION lowered();
SET zipper.actor = loader;
SELECT play('changes 1 1=a; changes 7 1=b');
SET zipper.actor = clerk;
SELECT versions_changed FROM zipper_correct('t', '{"k": 1}', '{"v": "C"}', d(3), d(4));
SELECT v, day_name(start_date), opened_by, closed_by FROM t ORDER BY start_date;
SELECT load($$SELECT 1 AS k, 'D' AS v, d(1) AS a, d(1) AS b$$, NULL, $$date_column => 'a', end_column => 'b'$$);
SELECT v, day_name(start_date), opened_by, closed_by FROM t ORDER BY start_date LIMIT 2;
RESET zipper.actor;
-- The trigger sees the period that gets the values, not that of the version which is split.
CREATE OR REPLACE FUNCTION lowered() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.v := format('%s to %s', day_name(NEW.start_date), day_name(NEW.end_date));
  RETURN NEW;
END $$;
SELECT versions_changed FROM zipper_correct('t', '{"k": 1}', '{"v": "e"}', d(6), d(9));
SELECT v FROM t WHERE start_date >= d(5) ORDER BY start_date;

-- With a sequence it brings no rank, and a lower row still loses afterwards. Retracting a key's row forgets its rank.
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
INSERT INTO t VALUES (1, 'a', 5, d(1)), (1, 'b', 7, d(5)), (2, 'x', 7, d(5));
SELECT fix('{"v": "c"}', 3, 6);
SELECT fix('{"n": 9}', 3, 6);
INSERT INTO t VALUES (1, 'lower', 6, d(5));
SELECT zipper_retract('t', d(5), key => '{"k": 1}');
INSERT INTO t VALUES (1, 'lower', 6, d(5)), (2, 'lower', 6, d(5));
SELECT story();

-- Retracting one key leaves the others, and forgets a row that changed nothing.
CALL fresh();
SELECT play('changes 1 1=a 2=x; changes 3 1=b 2=y; changes 5 1=b 2=y');
SELECT zipper_retract('t', d(3), true, '{"k": 1}'), story();
SELECT zipper_retract('t', d(3), key => '{"k": 1}');
SELECT story();
SELECT zipper_retract('t', d(5), key => '{"k": 2}');
SELECT play('changes 4 1=late 2=late'), story();
SET client_min_messages = notice;
\set VERBOSITY terse
SELECT zipper_retract('t', d(2), key => '{"k": 1}');
\set VERBOSITY sqlstate
SET client_min_messages = warning;
SELECT zipper_retract('t', 'infinity', key => '{"k": 1}');
SELECT count(*) FILTER (WHERE undone) FROM zipper_loads('t');

-- A row with an end replaces its period and leaves the rest.
CALL fresh();
SELECT portions($$(1, 'b', 5, NULL), (1, 'a', 1, 4), (2, 'x', 2, 3), (2, 'x', 2, 3)$$);
SELECT portions($$(1, 'c', 4, 6), (2, 'x', 2, 3), (2, 'x', 4, 5), (2, 'y', 8, 8)$$);
SELECT portions($$(1, NULL, 2, 2), (2, 'z', 3, NULL)$$, 'dry_run => true');
SELECT portions($$(1, NULL, 2, 2), (2, 'z', 3, NULL)$$);
SELECT refusal(format('SELECT portions(%L)', rows))
FROM unnest(ARRAY[$$(1, 'a', 1, 3), (1, 'b', 3, 4)$$, $$(1, 'a', 1, NULL), (1, 'a', 3, 4)$$, $$(1, 'a', 3, 2)$$]) rows;
SELECT portions($$(1, 'a', 1, 90000)$$);
SELECT load($$SELECT 1 AS k, 'a' AS v, '-infinity' AS a, '-infinity' AS b$$, NULL, $$date_column => 'a', end_column => 'b'$$);
SELECT refusal($$SELECT zipper_merge('t', 's', end_column => 'last')$$);
SELECT story();

-- It may lack the columns that open no version.
CALL fresh('k int, v text, seen text, o text', $$ignore => 'seen', overwrite => 'o'$$);
INSERT INTO t VALUES (1, 'a', 'then', 'kept', d(1));
SELECT portions($$(1, 'b', 3, 4)$$);
SELECT load($$SELECT 1 AS k, 'a' AS v, 'now' AS seen, 'new' AS o, d(5) AS a, 'infinity' AS b$$, NULL,
  $$date_column => 'a', end_column => 'b'$$), story();
-- A row without an end has the newest values of those, as it replaces all that came after its start.
INSERT INTO t VALUES (1, 'c', 'later', 'replaced', d(8));
SELECT load($$SELECT 1 AS k, 'a' AS v, 'last' AS seen, 'newest' AS o, d(5) AS a, NULL AS b$$, NULL,
  $$date_column => 'a', end_column => 'b'$$), story();

-- Undoing an earlier load plays a correction again, on the versions that come back.
CALL fresh('k int, v text, w text', 'journal => true');
INSERT INTO t VALUES (1, 'a', 'x', d(1));
SELECT fix(NULL, 3, 4);
SELECT fix('{"v": "b"}', 4, 6);
SELECT undo(2);
SELECT undo(3);
SELECT fix('{"w": "y"}', 2);
SELECT * FROM journal;
SELECT feed_gives_table();
-- It finds a column that has another name by now.
ALTER TABLE t RENAME w TO u;
SELECT undo(5);
-- Erase takes the correction's values out of the journal too.
SELECT count(*) > 0 FROM zipper_internal.record_store WHERE relation = 't'::regclass AND 'y' = ANY (records::text::text[]);
SELECT zipper_erase('t', '{"k": 1}');
SELECT count(*) FROM zipper_internal.record_store WHERE relation = 't'::regclass AND 'y' = ANY (records::text::text[]);

-- Its values follow their columns, also where it fell into a gap and so no version shows them.
CREATE FUNCTION undo_gap(changes jsonb, VARIADIC commands text[] DEFAULT '{}') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  command text;
BEGIN
  CALL fresh('early int, k int, v int, w int', 'journal => true');
  INSERT INTO t VALUES (0, 1, 1, 2, d(1));
  PERFORM fix(NULL, 3, 6), fix(changes, 4, 5);
  FOREACH command IN ARRAY commands LOOP
    EXECUTE 'ALTER TABLE t ' || command;
  END LOOP;
  RETURN undo(2);
END $$;
SELECT undo_gap('{"v": 7}', 'DROP early', 'ALTER v TYPE numeric USING v * 100', 'ALTER w TYPE text USING k + w');
SELECT undo_gap('{"v": 7}', 'ALTER w TYPE bigint USING v + w');
SELECT undo_gap('{"v": null}', 'RENAME v TO old', 'ADD v int DEFAULT 9', 'DROP early');
SELECT undo_gap('{"v": 7}', 'ALTER v TYPE bigint USING v + w');
SELECT undo_gap('{"v": 7, "w": 8}', 'DROP v', 'ADD v int');
SELECT undo_gap('{"v": 7}', 'DROP v', 'ADD v int', 'ALTER w TYPE bigint');
-- They come back exactly, which they would not through JSON.
CALL fresh('k int, a int[], f float8', 'journal => true');
INSERT INTO t VALUES (1, NULL, 1, d(1));
SELECT fix(NULL, 3, 6), fix('{"a": "[0:1]={1,2}", "f": "-0"}', 4, 5);
SELECT undo(2);

-- The feed spells a key as the table does, however the call did.
CALL fresh('k char(3), v text', 'journal => true');
INSERT INTO t VALUES ('a', 'a', d(1));
SELECT versions_changed FROM zipper_correct('t', '{"k": "a"}', '{"v": "b"}', d(3));
SELECT DISTINCT key FROM zipper_feed('t');
SELECT zipper_erase('t', '{"k": "a"}', tell_feed => true);
SELECT change, key FROM zipper_feed('t');
\i sql/include/loading_end.sql
