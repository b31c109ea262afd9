-- A merge gives one result, whether a hash join filters its unchanged rows out or each key is looked up.
\set VERBOSITY terse
CREATE SCHEMA merge_filter;
SET search_path = merge_filter, public;
SET datestyle = ISO;

-- Tries a merge in each way and takes it back. Gives a row for each distinct outcome.
CREATE FUNCTION outcomes(target regclass, call text) RETURNS TABLE (ways bigint, outcome text) LANGUAGE plpgsql AS $$
DECLARE
  way text;
  counts text;
  found text[];
BEGIN
  FOREACH way IN ARRAY '{off,on}'::text[] LOOP
    BEGIN
      PERFORM set_config('zipper.sieve', way, true);
      EXECUTE format('SELECT (source_rows, inserted, updated, deleted, unchanged)::text FROM zipper_merge(%L, %s)',
                     target, call) INTO counts;
      EXECUTE format('SELECT $1 || ''|'' || sum(hashtext(v::text)) FROM %s v', target) INTO counts USING counts;
      RAISE '%', counts;
    EXCEPTION WHEN OTHERS THEN
      found := found || SQLERRM;
    END;
  END LOOP;
  RETURN QUERY SELECT count(*), split_part(each, '|', 1) FROM unnest(found) each GROUP BY each ORDER BY each;
END $$;

CREATE TABLE first (id int, name text, score numeric, note text);
ALTER TABLE first ALTER note SET STORAGE EXTERNAL;
INSERT INTO first
SELECT n, 'name ' || n, nullif(n % 7, 0), CASE WHEN n % 500 = 0 THEN repeat(md5(n::text), 300) END
FROM generate_series(1, 3000) n;
CREATE TABLE t (LIKE first INCLUDING STORAGE);
SELECT zipper_track('t', 'id');
SELECT inserted FROM zipper_merge('t', 'first', '2020-01-01', 'snapshot');

-- 5 new keys and 10 that are gone. 30 changed names, a NULL that moves, another scale, and a long value's last byte.
CREATE TABLE second (LIKE first INCLUDING STORAGE);
INSERT INTO second SELECT * FROM first WHERE id NOT BETWEEN 11 AND 20;
INSERT INTO second SELECT n, 'new' FROM generate_series(3001, 3005) n;
UPDATE second SET name = 'other' WHERE id % 100 = 1 AND id <= 3000;
UPDATE second SET name = NULL, note = name WHERE id = 7;
UPDATE second SET score = 2.0 WHERE id = 2;
UPDATE second SET note = left(note, -1) || '!' WHERE id = 500;
SELECT * FROM outcomes('t', $$'second', '2020-01-02', 'snapshot'$$);
SELECT * FROM outcomes('t', $$'second', '2020-01-02', 'changes'$$);
SELECT * FROM outcomes('t', $$'second', mode => 'snapshot', dry_run => true$$);

-- Other kinds of source.
CREATE TABLE shuffled AS SELECT note, 0 AS extra, score, name::varchar, id FROM second ORDER BY md5(id::text);
CREATE TEMP TABLE staged AS TABLE second;
CREATE VIEW renamed AS SELECT id, note AS name, score, name AS note FROM second;
CREATE VIEW filtered AS SELECT * FROM second WHERE id <> 33;
SELECT source, o.*
FROM unnest('{shuffled,staged,renamed,filtered}'::text[]) source,
     outcomes('t', format($$%L, '2020-01-02', 'snapshot', extra_columns => 'skip'$$, source)) o;

CREATE TABLE narrow AS SELECT id, name, score FROM first;
SELECT * FROM outcomes('t', $$'narrow', '2020-01-02', 'snapshot', missing_columns => 'null'$$);

-- The filter sees what this transaction wrote, in both tables. A repeated row counts once, unless it differs.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT updated FROM zipper_merge('t', 'second', '2020-01-02', 'snapshot');
UPDATE second SET name = 'third' WHERE id BETWEEN 100 AND 109;
UPDATE second SET name = 'name ' || id WHERE id BETWEEN 105 AND 109;
INSERT INTO second SELECT * FROM second WHERE id IN (40, 100);
SELECT * FROM outcomes('t', $$'second', '2020-01-03', 'snapshot'$$);
SAVEPOINT before_conflict;
INSERT INTO second VALUES (41, 'conflict');
SELECT * FROM outcomes('t', $$'second', '2020-01-03', 'snapshot'$$);
ROLLBACK TO before_conflict;
INSERT INTO second VALUES (NULL, 'no key');
SELECT * FROM outcomes('t', $$'second', '2020-01-03', 'snapshot'$$);
ROLLBACK;

-- The unchanged rows of an increment are remembered: a late row holds only until then.
BEGIN;
SELECT unchanged FROM zipper_merge('t', 'second', '2020-01-05', 'changes');
INSERT INTO t (id, name, start_date) VALUES (50, 'late', '2020-01-03');
SELECT name, start_date FROM t WHERE id = 50 ORDER BY start_date;
ROLLBACK;

-- Whatever the options, the unchanged keys are not visited one by one.
CREATE FUNCTION visits_each_key(call text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  pages bigint := pg_stat_get_xact_blocks_fetched('t'::regclass);
BEGIN
  EXECUTE format($q$SELECT zipper_merge('t', %s, extra_columns => 'skip', dry_run => true)$q$, call);
  RETURN pg_stat_get_xact_blocks_fetched('t'::regclass) - pages > 2000;
END $$;
CREATE TABLE dated AS SELECT *, date '2020-01-02' AS day, date '2020-01-01' AS updated_at FROM second;
INSERT INTO dated SELECT * FROM dated WHERE id % 100 = 0;
ANALYZE dated;
CREATE VIEW dated_view AS SELECT * FROM dated WHERE id > 0;
SELECT options, visits_each_key($$'dated', $$ || options) AS of_table, visits_each_key($$'dated_view', $$ || options) AS of_view
FROM unnest(ARRAY[$$'2020-01-02', 'snapshot', max_rejected => 10, duplicates => 'last'$$,
                  $$'2020-01-02', 'snapshot', partial => true, ignore_nulls => true$$,
                  $$mode => 'snapshot', date_column => 'day', sequence_column => 'updated_at'$$,
                  $$date_column => 'updated_at', missing_at => '2020-01-02'$$,
                  $$date_column => 'updated_at', extracted_at => '2020-01-02'$$,
                  $$date_column => 'day'$$]) options;
BEGIN;
SET LOCAL zipper.sieve = off;
SELECT visits_each_key($$'dated', '2020-01-02', 'snapshot'$$);
ROLLBACK;

-- Nor are they in a table with a sequence, where a version that is seen again needs no record of its rank.
BEGIN;
ALTER TABLE t ADD position int DEFAULT 1;
ALTER TABLE first ADD position int DEFAULT 1;
SELECT zipper_track('t', sequence => 'position');
SELECT visits_each_key($$'first', '2020-01-02', 'snapshot'$$), visits_each_key($$'first', mode => 'snapshot'$$);
SET LOCAL zipper.sieve = off;
SELECT unchanged FROM zipper_merge('t', 'first', '2020-01-02', 'snapshot');
SELECT count(*) FROM zipper_internal.record_store WHERE relation::oid = 't'::regclass AND kind = 'r';
UPDATE first SET name = 'lower', position = 0;
SELECT updated FROM zipper_merge('t', 'first', '2020-01-02', 'snapshot');
ROLLBACK;

-- A file that was cut short is refused with the same numbers, and only if it has no other fault.
CREATE TABLE short AS SELECT *, id <= 5 AS gone FROM first WHERE id <= 1000;
SELECT * FROM outcomes('t', $$'short', '2020-01-02', 'snapshot', deleted_column => 'gone'$$);
INSERT INTO short VALUES (999, 'conflict');
SELECT * FROM outcomes('t', $$'short', '2020-01-02', 'snapshot', deleted_column => 'gone'$$);

-- Partitions, one with another order of columns, a text key, and a column that older rows lack.
CREATE TABLE parted (id text, name text) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 (name text, id text);
ALTER TABLE parted ATTACH PARTITION parted_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT zipper_track('parted', 'id');
CREATE TABLE named AS SELECT id::text, name FROM first;
SELECT inserted FROM zipper_merge('parted', 'named', '2020-01-01', 'snapshot');
CREATE INDEX ON parted_0 (end_date);
ALTER TABLE parted ADD size int DEFAULT 1;
ALTER TABLE named ADD size int DEFAULT 1;
UPDATE named SET size = id::int % 2 WHERE id::int <= 100;
SELECT * FROM outcomes('parted', $$'named', '2020-01-02', 'snapshot'$$);

-- The source is read with the caller's rights and policies.
CREATE ROLE merge_filter_loader;
GRANT USAGE ON SCHEMA merge_filter TO merge_filter_loader;
GRANT ALL ON t TO merge_filter_loader;
SET ROLE merge_filter_loader;
SELECT * FROM outcomes('t', $$'first', '2020-01-02', 'snapshot'$$);
RESET ROLE;
GRANT SELECT ON first TO merge_filter_loader;
ALTER TABLE first ENABLE ROW LEVEL SECURITY;
CREATE POLICY most ON first USING (id > 3);
SET ROLE merge_filter_loader;
SELECT * FROM outcomes('t', $$'first', '2020-01-02', 'snapshot'$$);
RESET ROLE;

-- A cancel, wherever it strikes, leaves the connection fit for the next merge.
SET statement_timeout = '100ms';
DO $$ BEGIN LOOP PERFORM zipper_merge('t', 'second', '2020-01-02', 'snapshot', dry_run => true); END LOOP; END $$;
RESET statement_timeout;
SELECT inserted, updated, deleted, unchanged FROM zipper_merge('t', 'second', '2020-01-02', 'snapshot');

SET client_min_messages = warning;
DROP SCHEMA merge_filter CASCADE;
DROP ROLE merge_filter_loader;
