-- zipper_log_view shows the versions that a merge of the same log stores.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

CREATE TABLE staff_log (id int, name text, employer text, city text, effective date);
INSERT INTO staff_log VALUES
  (1, 'Victor', 'CyberTron', 'Chicago', '2014-02-18'), (2, 'Natalie', 'CyberTron', 'NewYork', '2014-01-01'),
  (3, 'Nathan', 'CyberTron', 'NewYork', '2014-01-01'), (4, 'Sam', 'Acme', 'Boston', '2011-01-01'),
  (4, 'Sam', 'Acme', 'Atlanta', '2014-06-01'), (1, 'Victor', 'Acme', 'Chicago', '2014-06-09'),
  (2, 'Natalie', 'Acme', 'NewYork', '2014-06-01'), (3, 'Nathan', 'Acme', 'NewYork', '2014-06-01'),
  (6, 'Hammond', 'Acme', 'NewYork', '2014-07-01');
SELECT zipper_log_view('staff', 'staff_log', 'id', 'effective');
SELECT * FROM staff ORDER BY id, start_date;

-- A random log with repeated rows, unchanged rows, deletes of absent keys, NULLs and a type without equality.
CREATE TABLE events (event_id serial, shop text, "Item" int, doc json, same numeric, at timestamptz, gone boolean);
INSERT INTO events (shop, "Item", doc, same, at, gone)
SELECT 's' || k % 3, k / 3, (ARRAY['[1]', '[1]', '[1]', NULL])[1 + dice % 4]::json,
       (ARRAY[1.0, 1.0, 1.00])[1 + dice % 3], timestamptz '2020-06-01' + n * interval '1 day',
       (ARRAY[true, false, false, NULL, NULL])[1 + dice % 5]
FROM generate_series(1, 300) k, generate_series(1, 12) n, get_byte(sha256((k || '/' || n)::bytea), 0) dice,
     generate_series(1, 1 + dice / 120)
WHERE dice < 150 ORDER BY md5(k || '/' || n);
CREATE VIEW daily_events AS SELECT shop, "Item", doc, same, at::date, gone FROM events;

CREATE FUNCTION compare_with_merge(log regclass, grain regtype, bounds text, open_end text,
                                   OUT versions bigint, OUT differences bigint) LANGUAGE plpgsql AS $$
DECLARE
  query CONSTANT text := 'SELECT shop, "Item", doc::text, same::text, start_date, end_date FROM ';
BEGIN
  CREATE TABLE merged (shop text, "Item" int, doc json, same numeric);
  PERFORM zipper_track('merged', 'shop, "Item"', grain => grain, bounds => bounds, open_end => open_end);
  PERFORM zipper_merge('merged', log, date_column => 'at', deleted_column => 'gone', extra_columns => 'skip');
  PERFORM zipper_log_view('derived', log, 'shop, "Item"', 'at', 'gone', bounds, open_end);
  versions := count(*) FROM derived;
  differences := differences(query || 'merged', query || 'derived');
  DROP VIEW derived;
  DROP TABLE merged;
END $$;
SELECT l.*, c.*
FROM (VALUES ('events', 'timestamptz', '[)', 'null'), ('events', 'timestamptz', '[)', '9999-12-31'),
             ('daily_events', 'date', '[]', '9999-12-31'), ('daily_events', 'date', '[]', 'null'),
             ('daily_events', 'date', '[)', 'infinity')) l(log, grain, bounds, open_end),
     compare_with_merge(log::regclass, grain::regtype, bounds, open_end) c;

-- A filter on the key reaches the log's index.
CREATE INDEX ON events (shop, "Item");
ANALYZE events;
SELECT zipper_log_view('reading."Items"', 'events', 'shop, "Item"', 'at', 'gone');
SELECT in_plan($$SELECT * FROM "Items" WHERE shop = 's1' AND "Item" = 7$$, 'Index Name');
SELECT rows_handled($$SELECT * FROM "Items" WHERE shop = 's1' AND "Item" = 7$$) <= 24 AS small;
SET plan_cache_mode = force_generic_plan;
PREPARE one_item (text, int) AS SELECT * FROM "Items" WHERE shop = $1 AND "Item" = $2 AND end_date IS NULL;
SELECT in_plan($$EXECUTE one_item('s1', 7)$$, 'Index Name');
RESET plan_cache_mode;

-- A row that is appended late shows at once.
INSERT INTO staff_log VALUES (4, 'Sam', 'Acme', 'Denver', '2013-01-01');
SELECT city, start_date, end_date FROM staff WHERE id = 4 ORDER BY start_date;

-- Rows that a merge would refuse are an error, for queries that reach them.
INSERT INTO staff_log VALUES (6, 'Hammond', 'Acme', 'Boston', '2014-07-01'), (7, 'Ada', 'Acme', 'Boston', NULL),
  (NULL, 'Eve', 'Acme', 'Boston', '2014-07-01');
SELECT count(*) FROM staff WHERE id = 6;
SELECT outcome('SELECT count(*) FROM staff WHERE ' || filter)
FROM unnest(ARRAY['id = 6', 'id = 7', 'id IS NULL', 'id = 1']) filter;

-- A log may call its date start_date, may hold only keys, and may be temporary.
CREATE TEMP TABLE visits (dropped int, k int, start_date date);
ALTER TABLE visits DROP dropped;
INSERT INTO visits VALUES (1, '2020-06-01'), (1, '2020-06-02');
SELECT zipper_log_view('visitors', 'visits', 'k', 'start_date');
TABLE visitors;
DROP TABLE visits CASCADE;

-- Its date and deleted columns may be named plainly or in quotes, as in a merge.
CREATE TABLE capitals AS SELECT 1 AS k, date '2020-06-01' + n AS "Day", n = 1 AS "Gone" FROM generate_series(0, 1) n;
SELECT zipper_log_view('plainly', 'capitals', 'k', 'Day', 'Gone'),
       zipper_log_view('quoted', 'capitals', 'k', '"Day"', '"Gone"');
TABLE plainly UNION ALL TABLE quoted;

CREATE TABLE ended (k int, dt date, end_date date);
SELECT outcome('SELECT zipper_log_view(' || arguments || ')') FROM unnest(ARRAY[
  $$'staff', 'staff_log', 'id', 'effective'$$,
  $$'two words', 'staff_log', 'id', 'effective'$$,
  $$'""', 'staff_log', 'id', 'effective'$$,
  $$'nowhere.v', 'staff_log', 'id', 'effective'$$,
  $$NULL, 'staff_log', 'id', 'effective'$$,
  $$'v', 0, 'id', 'effective'$$,
  $$'v', '"events_shop_Item_idx"', 'shop', 'at'$$,
  $$'v', 'staff_log', '', 'effective'$$,
  $$'v', 'staff_log', 'missing', 'effective'$$,
  $$'v', 'staff_log', 'id', 'missing'$$,
  $$'v', 'staff_log', 'id, effective', 'effective'$$,
  $$'v', 'staff_log', 'id', 'city'$$,
  $$'v', 'staff_log', 'id', 'effective', 'city'$$,
  $$'v', 'staff_log', 'id', 'effective', bounds => '()'$$,
  $$'v', 'staff_log', 'id', 'effective', open_end => 'never'$$,
  $$'v', 'staff_log', 'id', 'effective', open_end => '2014-01-01'$$,
  $$'v', 'events', 'shop', 'at', bounds => '[]'$$,
  $$'v', 'events', 'doc', 'at'$$,
  $$'v', 'ended', 'k', 'dt'$$]) arguments;

DROP SCHEMA reading CASCADE;
