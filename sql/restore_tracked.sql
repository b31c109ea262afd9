-- zipper_restore on a tracked table.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all
SELECT create_users('users');

-- A dry run counts. One key leaves the others alone.
SELECT * FROM zipper_restore('users', '2020-06-21', dry_run => true);
SELECT count(*) FROM zipper_changes('users', '2021-01-01', now());
SELECT * FROM zipper_restore('users', '2020-06-21', '{"id": "004"}');
SELECT * FROM zipper_restore('users', '2020-06-21', '{"id": "nobody"}');
SELECT change, key FROM zipper_changes('users', '2021-01-01', now());

-- It is a new write: the past stays, and a second call finds nothing to do.
SELECT * FROM zipper_restore('users', '2020-06-22');
SELECT id, mobile, city, nullif(start_date, current_date) AS start_date, end_date > current_date AS current
FROM users ORDER BY id, users.start_date;
SELECT * FROM zipper_restore('users', '2020-06-22');
SELECT action, at::date, inserted, updated, deleted FROM zipper_loads('users');
SELECT * FROM zipper_restore('users', 'infinity');
SELECT * FROM zipper_restore('users', '-infinity');

-- From any state to any time, the counts are those of the diff, and the present then equals that time.
CREATE TABLE parted (k int, v int, start_date timestamptz, end_date timestamptz) PARTITION BY RANGE (end_date);
CREATE TABLE parted_closed PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('9000-01-01');
CREATE TABLE parted_open PARTITION OF parted DEFAULT;
CREATE TABLE daily (k int, v int, is_current boolean);
CREATE TABLE exact (k int, v int);
SELECT zipper_track('parted', 'k'), zipper_track('daily', 'k'),
  zipper_track('exact', 'k', grain => 'timestamp', open_end => 'null');
CREATE TABLE log AS SELECT k, nullif(n % 3, 0) AS v, date '2020-01-01' + d AS day, n % 5 = 0 AS gone
FROM generate_series(1, 20) k, generate_series(1, 12) d, get_byte(decode(md5(concat(k, ' ', d)), 'hex'), 0) n;
CREATE FUNCTION go_back(relation regclass, OUT written bigint, OUT faults bigint) LANGUAGE plpgsql AS $$
DECLARE
  at date;
  wanted bigint[];
  got bigint[];
  state text := 'SELECT k, v FROM %s t WHERE zipper_asof(t, %L)';
BEGIN
  PERFORM zipper_merge(relation, 'log', date_column => 'day', deleted_column => 'gone');
  written := 0;
  faults := 0;
  FOR step IN 1..14 LOOP
    at := date '2020-01-01' + step * 5 % 14;
    SELECT ARRAY[count(*) FILTER (WHERE change = 'insert'), count(*) FILTER (WHERE change = 'update'),
                 count(*) FILTER (WHERE change = 'delete')] INTO wanted FROM zipper_diff(relation, 'infinity', at);
    SELECT ARRAY[inserted, updated, deleted] INTO got FROM zipper_restore(relation, at);
    written := written + got[1] + got[2] + got[3];
    faults := faults + (got <> wanted)::int + (SELECT count(*) FROM zipper_check(relation))
      + differences(format(state, relation, at), format(state, relation, 'infinity'));
  END LOOP;
END $$;
SELECT relation, back.* FROM unnest('{parted,daily,exact}'::regclass[]) relation, go_back(relation) back;

-- A new version gets a new id and the restorer's name, and keeps what is overwritten. Unique values may swap.
-- An ignored column comes along, but is no reason to write. Triggers fire.
CREATE TABLE seats (id int GENERATED ALWAYS AS IDENTITY, k int, seat int, seen int, name text,
  twice int GENERATED ALWAYS AS (seat * 2) STORED, end_date date, UNIQUE (seat, end_date));
SELECT zipper_track('seats', 'k', ignore => 'seen', overwrite => 'name', audit => true);
CREATE TABLE seating (k, seat, seen, name, day) AS VALUES
  (1, 1, 1, 'a', date '2020-01-01'), (2, 2, 1, 'b', '2020-01-01'), (3, 3, 1, 'c', '2020-01-01'),
  (1, 2, 2, 'A', '2020-01-02'), (2, 1, 2, 'b', '2020-01-02'), (3, 4, 2, 'c', '2020-01-02'), (3, 3, 3, 'c', '2020-01-03');
SET zipper.actor = 'loader';
SELECT FROM zipper_merge('seats', 'seating', date_column => 'day');
CREATE TABLE fired (event text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO fired VALUES (concat_ws(' ', TG_WHEN, TG_OP, NEW.k));
  RETURN NEW;
END $$;
CREATE TRIGGER before BEFORE INSERT ON seats FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER after AFTER INSERT OR UPDATE ON seats FOR EACH ROW EXECUTE FUNCTION note();
SET zipper.actor = 'restorer';
SELECT * FROM zipper_restore('seats', '2020-01-01');
RESET zipper.actor;
SELECT k, seat, seen, name, twice, opened_by FROM seats s WHERE zipper_asof(s, now()) ORDER BY k;
SELECT count(*), count(DISTINCT id) FROM seats;
SELECT event FROM fired ORDER BY 1;
-- Key 1 alone cannot have the seat that key 2 has now.
SELECT left(outcome($$SELECT zipper_restore('seats', '2020-01-02', '{"k": 1}')$$), 5);
SELECT left(outcome($$SELECT zipper_restore('seats', '2020-01-02', '{"k": 1}', dry_run => true)$$), 5);

-- columns sets only those, and no key comes or goes.
SELECT create_users('some_columns');
SELECT * FROM zipper_restore('some_columns', '2020-06-21', columns => 'city');
SELECT id, mobile, city FROM some_columns s WHERE zipper_asof(s, now()) ORDER BY id;
SELECT outcome($$SELECT zipper_restore('seats', now(), columns => 'name')$$);
SELECT outcome($$SELECT zipper_restore('seats', now(), '{"k": 1}', related => true)$$);

-- The sequence does not go back, so an event that is delivered again still loses.
CREATE TABLE events (k int, v text, position int);
SELECT zipper_track('events', 'k', sequence => 'position');
INSERT INTO events VALUES (1, 'a', 10, '2020-01-01'), (1, 'b', 20, '2020-01-02');
SELECT * FROM zipper_restore('events', '2020-01-01');
INSERT INTO events VALUES (1, 'stale', 15, NULL), (1, 'b', 20, '2020-01-02');
SELECT v, position FROM events e WHERE zipper_asof(e, now());

-- With a journal it is one load, which can be undone.
CREATE TABLE kept (k int, v int);
SELECT zipper_track('kept', 'k', journal => true);
SELECT FROM zipper_merge('kept', 'log', date_column => 'day', deleted_column => 'gone');
CREATE TABLE before_restore AS TABLE kept;
SELECT * FROM zipper_restore('kept', '2020-01-03');
SELECT load_id, action, versions_added, versions_changed FROM zipper_journal('kept') ORDER BY seq DESC LIMIT 1 \gset
SELECT :'action' AS action, :versions_added AS added, :versions_changed AS changed, keys_changed FROM zipper_undo('kept', :load_id);
SELECT differences('TABLE kept', 'TABLE before_restore');

-- Refusals
SELECT FROM zipper_prune('daily', '2020-01-05');
SELECT outcome(format('SELECT zipper_restore(%s)', arguments)) FROM unnest(ARRAY[
  $$'daily', '2020-01-04'$$, $$'daily', '2020-01-05'$$, $$'daily', NULL$$, $$'daily', now(), '{"v": 1}'$$,
  $$'daily', now(), dry_run => NULL$$, $$'log', now()$$, $$'parted_open', now()$$]) arguments;
BEGIN READ ONLY;
SELECT outcome($$SELECT zipper_restore('users', '2020-06-20')$$), * FROM zipper_restore('users', '2020-06-20', dry_run => true);
ROLLBACK;
CREATE ROLE regress_restorer;
GRANT SELECT, INSERT ON users TO regress_restorer;
SET ROLE regress_restorer;
SELECT outcome($$SELECT zipper_restore('users', '2020-06-21')$$);
RESET ROLE;
GRANT UPDATE ON users TO regress_restorer;
SET ROLE regress_restorer;
SELECT * FROM zipper_restore('users', '2020-06-21');
SELECT outcome($$SELECT zipper_restore('users', '2020-06-20')$$) AS without_delete;
RESET ROLE;
ALTER TABLE users ENABLE ROW LEVEL SECURITY;
SET ROLE regress_restorer;
SELECT outcome($$SELECT zipper_restore('users', '2020-06-21', '{"id": "001"}')$$);
RESET ROLE;

DROP SCHEMA reading CASCADE;
DROP ROLE regress_restorer;
