-- zipper_tables, zipper_loads and zipper_status.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

CREATE TABLE stock (item int, count int);
SELECT zipper_track('stock', 'item');
CREATE TABLE "Price" (shop int, "Item ID" int, amount numeric, seen date, label text, is_current boolean);
SELECT zipper_track('"Price"', 'shop, "Item ID"', 'Valid From', 'valid_to', grain => 'timestamptz', open_end => 'null',
                    ignore => 'seen', overwrite => 'label', time_zone => 'Asia/Tokyo', max_deleted => 0.5);
CREATE TABLE account (id int PRIMARY KEY, name text);
SELECT zipper_follow('account');
CREATE TABLE parted (k int) PARTITION BY HASH (k);
CREATE TABLE part PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0);
SELECT zipper_track('parted', 'k', bounds => '[)', open_end => 'infinity');
\pset format unaligned
SELECT t.* FROM zipper_tables t JOIN pg_class c ON c.oid = relation WHERE relnamespace = 'reading'::regnamespace
ORDER BY relname;

SELECT * FROM zipper_status('stock');
SELECT * FROM zipper_loads('stock');

CREATE TABLE feed (item int, count int, dt date);
INSERT INTO feed VALUES (1, 5, '2020-06-01'), (2, 5, '2020-06-01'), (1, 6, '2020-06-02'), (1, 6, '2020-06-05'),
  (1, 7, '2020-06-07');
CREATE VIEW summary AS
SELECT versions, current, closed, keys, first_date::date, last_date::date, missing_days,
       last_load = (SELECT max(started_at) FROM zipper_loads('stock') WHERE action = 'merge' AND NOT undone) AS last_load
FROM zipper_status('stock');

-- A day counts as loaded even if it changed nothing.
SELECT count(*) FROM unnest('{2020-06-01, 2020-06-05, 2020-06-02}'::date[]) day,
  zipper_merge('stock', 'feed', day, date_column => 'dt');
TABLE summary;
-- One merge covers each of its dates, and not those in between.
SELECT count(*) FROM zipper_merge('stock', 'feed', date_column => 'dt');
TABLE summary;
-- A day that is taken back is missing, or shortens the span.
SELECT * FROM zipper_retract('stock', '2020-06-02');
TABLE summary;
SELECT * FROM zipper_rollback('stock', '2020-06-06');
TABLE summary;
-- A merge by the clock does not stretch the span to today.
SELECT count(*) FROM zipper_merge('stock', 'feed', '2020-06-05', date_column => 'dt');
CREATE TABLE latest AS SELECT 1 AS item, 9 AS count;
SELECT count(*) FROM zipper_merge('stock', 'latest');
SELECT missing_days FROM summary;

SELECT action, CASE WHEN at < '2021-01-01' THEN at END AS at, source, source_rows, inserted, updated, deleted, unchanged,
       undone, role = current_user AND started_at <= now() AND duration >= '0' AS plausible
FROM zipper_loads('stock');

-- Each change of the past has a row, and a dry run or a refusal has none.
CREATE TABLE seen AS SELECT max(load_id) AS load_id FROM zipper_loads('stock');
SELECT count(*) FROM zipper_merge('stock', 'latest', dry_run => true);
SELECT left(outcome($$SELECT zipper_merge('stock', 'feed', '2020-07-01', date_column => 'dt')$$), 5) AS refusal;
SELECT * FROM zipper_prune('stock', '2020-06-05');
SELECT * FROM zipper_erase('stock', '{"item": 2}');
SELECT * FROM zipper_repair('stock');
SELECT action, at, deleted FROM zipper_loads('stock') WHERE load_id > (TABLE seen);

-- The days of a timestamp table are those of its own time zone.
CREATE TABLE prices AS SELECT 1 AS shop, 1 AS "Item ID", 2.5 AS amount, NULL::date AS seen, 'x'::text AS label;
SELECT count(*) FROM unnest('{2020-06-01 20:00+00, 2020-06-04 10:00+00}'::timestamptz[]) at,
  zipper_merge('"Price"', 'prices', at);
SELECT at FROM zipper_loads('"Price"');
SELECT first_date, missing_days FROM zipper_status('"Price"');

SELECT outcome(statement) FROM unnest(ARRAY[
  $$SELECT zipper_status('feed')$$, $$SELECT zipper_loads('feed')$$,
  $$SELECT zipper_status(NULL)$$, $$SELECT zipper_loads(NULL)$$]) statement;

DROP SCHEMA reading CASCADE;
