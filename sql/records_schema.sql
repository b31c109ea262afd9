-- All kinds of records follow their table through each change of its definition.
\i sql/include/loading.sql
\i sql/include/journal.sql
CREATE FUNCTION mentions(text) RETURNS bigint LANGUAGE sql
  RETURN (SELECT count(*) FROM zipper_internal.record_store WHERE records::text ILIKE '%' || $1 || '%');

-- A retyped key keeps its own sightings. Only the key that is now 3 was seen on day 9.
CALL fresh(arguments => 'journal => true');
INSERT INTO t VALUES (1, 'a', d(1)), (2, 'a', d(1));
INSERT INTO t VALUES (2, 'a', d(9));
ALTER TABLE t ALTER k TYPE bigint USING k + 1;
INSERT INTO t VALUES (2, 'late', d(5)), (3, 'late', d(5));
SELECT story();
SELECT undo(2);

-- So does one whose expression reads another column, which a sighting lacks.
CALL fresh('k int, v text, region text');
INSERT INTO t VALUES (1, 'a', 'n', d(1)), (2, 'a', 's', d(1)), (2, 'a', 's', d(9));
ALTER TABLE t ALTER k TYPE text USING region || k;
INSERT INTO t VALUES ('n1', 'late', 'n', d(5)), ('s2', 'late', 's', d(5));
SELECT story();

-- Snapshots keep their scopes.
DROP TABLE t;
CREATE TABLE t (k int, v text, region int);
SELECT zipper_track('t', 'region, k');
SELECT load($$SELECT * FROM (VALUES (1, 'a', 1), (2, 'a', 2)) r (k, v, region)$$, 1);
SELECT load($$SELECT 2 k, 'a' v, 2 region$$, 9, $$'snapshot', scope => 'region'$$);
ALTER TABLE t ALTER region TYPE int USING region - 1;
INSERT INTO t VALUES (1, 'late', 0, d(5)), (2, 'late', 1, d(5));
SELECT story();

-- Times move with the period.
CALL fresh(arguments => 'journal => true');
SELECT play('full 1 1=a 2=a; full 5 1=a 2=a; changes 7 1=a');
ALTER TABLE t ALTER start_date TYPE date USING start_date + 1;
SELECT play('changes 4 2=late; changes 7 1=late'), story();
SELECT feed_gives_table();

-- A deleted key keeps its rank under its new name, and under a renamed label.
CREATE TYPE stage AS ENUM ('idea', 'draft', 'final');
CALL fresh('k int, v text, s stage', $$sequence => 's'$$);
INSERT INTO t VALUES (1, 'a', 'draft', d(1)), (2, 'a', 'draft', d(1));
DELETE FROM t WHERE k = 1;
ALTER TABLE t ALTER k TYPE text USING 'no. ' || k;
ALTER TYPE stage RENAME VALUE 'draft' TO 'provisional';
ALTER TABLE t RENAME s TO stage;
INSERT INTO t VALUES ('no. 1', 'stale', 'idea'), ('no. 2', 'newer', 'final');
SELECT k, v, stage FROM t WHERE end_date = '9999-12-31';

-- An erase finds every record of a key that was retyped, or whose label was renamed.
CREATE TYPE land AS ENUM ('norway');
DROP TABLE t;
CREATE TABLE t (k text, l land, v int, n int);
SELECT zipper_track('t', 'k, l', journal => true, sequence => 'n');
INSERT INTO t VALUES ('Ann@X.org', 'norway', 1, 1, d(1)), ('Bob@X.org', 'norway', 1, 1, d(1));
INSERT INTO t VALUES ('Ann@X.org', 'norway', 1, 2, d(9));
SELECT load($$SELECT 'Ann@X.org' k, 'norway' l, 'bad' v, 3 n$$, 10, 'max_rejected => 1');
ALTER TABLE t ALTER k TYPE text USING lower(k);
ALTER TYPE land RENAME VALUE 'norway' TO 'norge';
SELECT mentions('ann@') > 3 AS before;
SELECT max(seq) AS behind FROM zipper_feed('t') \gset
SELECT zipper_erase('t', '{"k": "ann@x.org", "l": "norge"}');
SELECT mentions('ann@'), count(*) FROM zipper_rejects('t');
-- The feed cannot name the key, so its reader starts again, and then goes on. An erase of no key stops nobody.
SELECT left(refusal(format($$SELECT zipper_feed('t', %s)$$, :behind)), 5);
SELECT change, key, load_id FROM zipper_feed('t');
SELECT max(seq) AS again FROM zipper_feed('t') \gset
SELECT zipper_erase('t', '{"k": "nobody", "l": "norge"}');
INSERT INTO t VALUES ('cy', 'norge', 1, 1, d(1));
SELECT change, key FROM zipper_feed('t', :again);
SELECT undo(1);
SELECT feed_gives_table();

-- A key that only the records still have, and that the new type cannot take, leaves nothing behind.
CALL fresh('k text, v text', 'journal => true');
INSERT INTO t VALUES ('7', 'a', d(1));
INSERT INTO t VALUES ('seven', 'secret', d(2)), ('seven', 'secret', d(3));
SELECT zipper_rollback('t', d(1));
INSERT INTO t VALUES ('7', 'b', d(4));
ALTER TABLE t ALTER k TYPE int USING k::int;
SELECT mentions('seven'), mentions('secret');
SELECT story_after(1), story_after(3);
SELECT refusal('SELECT story_after(2)');
SELECT undo(3);
SELECT undo(4);

-- An old value that cannot be converted stands in the way only of what needs it.
CALL journaled('changes 1 1=10 2=20; changes 1 1=n/a; changes 1 1=11; changes 2 2=21; changes 3 2=22');
ALTER TABLE t ALTER v TYPE int USING v::int;
DISCARD PLANS;
SELECT story_after(1), story_after(3);
SELECT refusal('SELECT story_after(2)');
SELECT undo(3);
SELECT undo(4);
-- A volatile expression converts no old value.
ALTER TABLE t ALTER v TYPE uuid USING gen_random_uuid();
SELECT refusal('SELECT story_after(4)');

-- A function is volatile by default. It converts the records if it writes nothing and repeats its answer.
CREATE FUNCTION renumber(k int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN 'no. ' || k; END $$;
CALL fresh(arguments => 'journal => true');
INSERT INTO t VALUES (1, 'a', d(1)), (2, 'a', d(1));
INSERT INTO t VALUES (2, 'a', d(9));
ALTER TABLE t ALTER k TYPE text USING renumber(k);
DISCARD PLANS;
INSERT INTO t VALUES ('no. 1', 'late', d(5)), ('no. 2', 'late', d(5));
SELECT story(), story_after(1);
-- One that draws numbers draws none for the records. The past of keys that got new names in this way is refused.
CREATE SEQUENCE numbers;
CREATE FUNCTION draw() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN nextval('numbers'); END $$;
CALL journaled('changes 1 1=a; changes 1 1=b; changes 1 2=a');
ALTER TABLE t ALTER k TYPE int USING draw();
DISCARD PLANS;
SELECT max(k) FROM t;
SELECT refusal('SELECT story_after(2)');
CALL journaled('changes 1 1=a; changes 1 1=b');
ALTER TABLE t ALTER k TYPE int USING draw();
DISCARD PLANS;
SELECT refusal('SELECT story_after(1)');

-- An error without a code of its own loses the one value, like any other.
CREATE FUNCTION parse(v text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF v = 'bad' THEN RAISE internal_error; END IF;
  RETURN v;
END $$;
CALL journaled('changes 1 1=bad; changes 1 1=7');
ALTER TABLE t ALTER v TYPE int USING parse(v);
DISCARD PLANS;
SELECT story_after(2), pg_typeof(v) FROM t;

-- Only the last change to a column counts, for the records too.
CALL journaled('changes 1 1=a 2=a; changes 9 1=a');
ALTER TABLE t ALTER k TYPE int USING k + 1, ALTER k TYPE int USING k;
SELECT play('changes 5 1=late 2=late'), story();

-- The first day of 2000, which is time 0, moves like any other.
CALL fresh(arguments => 'journal => true');
INSERT INTO t VALUES (1, 'a', '1999-12-01');
INSERT INTO t VALUES (1, 'a', '2000-01-01');
ALTER TABLE t ALTER start_date TYPE date USING start_date + 1;
SELECT keys_changed FROM zipper_undo('t', (SELECT max(load_id) FROM zipper_journal('t')));

-- An undo brings back no value that its domain refuses by now.
CREATE DOMAIN amount AS int;
CALL fresh('k int, v amount', 'journal => true');
INSERT INTO t VALUES (1, -1, d(1));
INSERT INTO t VALUES (1, 1, d(1));
ALTER DOMAIN amount ADD CHECK (VALUE > 0);
SELECT keys_changed FROM zipper_undo('t', id(2), dry_run => true);
SELECT undo(2);
SELECT story();

-- A new name for a sequence or an ignored column stands in the way of no undo.
CALL fresh('k int, v text, s int, note text', $$journal => true, sequence => 's', ignore => 'note'$$);
INSERT INTO t VALUES (1, 'a', 1, 'x', d(1));
INSERT INTO t VALUES (1, 'b', 2, 'y', d(2));
INSERT INTO t VALUES (1, 'c', 3, 'z', d(3));
ALTER TABLE t RENAME s TO serial;
ALTER TABLE t RENAME note TO s;
SELECT undo(2);

-- A typed table is changed through its type.
CREATE TYPE shape AS (k numeric, v text, start_date date, end_date date);
DROP TABLE t;
CREATE TABLE t OF shape;
SELECT zipper_track('t', 'k', journal => true);
INSERT INTO t VALUES (1.1, 'a', d(1)), (1.2, 'a', d(2));
INSERT INTO t VALUES (1.1, 'b', d(5));
DELETE FROM t WHERE k = 1.2;
ALTER TYPE shape ALTER ATTRIBUTE k TYPE int CASCADE;
ALTER TYPE shape ALTER ATTRIBUTE start_date TYPE timestamp CASCADE;
ALTER TYPE shape ADD ATTRIBUTE n int CASCADE;
ALTER TYPE shape RENAME ATTRIBUTE k TO id CASCADE;
SELECT undo(3);

-- Old rows see a composite type's attributes as the table's rows do, and a column that was added as they got it.
CREATE TYPE address AS (street text, zip text);
CALL fresh('k int, v address, gone text', 'journal => true');
INSERT INTO t VALUES (1, '(Main,111)', 'dropped value', d(1));
SELECT zipper_rollback('t', '-infinity', force => true);
ALTER TYPE address DROP ATTRIBUTE street, ADD ATTRIBUTE city text;
ALTER TABLE t DROP gone, ADD n int DEFAULT 4, ADD unknown int;
ALTER TABLE t ALTER n TYPE text USING n || '/' || k, ALTER unknown TYPE bigint USING coalesce(unknown, 0);
SELECT mentions('dropped value');
SELECT keys_changed FROM zipper_undo('t', id(2));
SELECT k, to_jsonb(v), n, unknown FROM t;

-- A batch that outlives the shape of its type is not misread.
CREATE TYPE pair AS (a int, b text);
CREATE TABLE kept AS SELECT '{1,.p,loading,pair,"","","(1,x)"}'::zipper_internal.batch;
TABLE kept;
ALTER TYPE pair ALTER ATTRIBUTE a TYPE text;
TABLE kept;
DROP TYPE pair;
TABLE kept;
DROP TABLE kept;

-- Values of all kinds pass through a batch's text as they are, under any settings.
CALL fresh($$k int[], v jsonb, f float8, m money, i interval, u uuid, b bytea, r daterange, n name, x tsquery, c "char", s stage[]$$, 'journal => true');
INSERT INTO t VALUES ('[2:3]={1,2}', '{"a\\\"": null}', 0.1 + 0.2::float8, -1.5, '-1 day 2 hours', md5('')::uuid, '\x00ff', '[2020-01-02,)', 'NULL', 'a & b', 'z', '{NULL,idea}', d(1)),
  ('{}', to_jsonb(repeat('long', 9999)), '-0', NULL, NULL, NULL, (SELECT string_agg(sha256(n::text::bytea), '') FROM generate_series(1, 999) n), 'empty', '', NULL, NULL, '{}', d(1));
CREATE TABLE before AS SELECT t::text FROM t;
SELECT zipper_rollback('t', '-infinity', force => true);
BEGIN;
SET LOCAL datestyle = 'SQL, DMY'; SET LOCAL intervalstyle = sql_standard; SET LOCAL extra_float_digits = -5; SET LOCAL array_nulls = off;
UPDATE zipper_internal.record_store SET records = records::text::zipper_internal.batch WHERE relation = 't'::regclass;
COMMIT;
SELECT keys_changed FROM zipper_undo('t', id(2));
SELECT count(*) FROM t JOIN before ON before.t = t.*::text;

-- An undo gives back the adoption and the rejected rows that a rollback took, and takes those of a merge.
DROP TABLE t;
CREATE TABLE t (k int, v int, start_date date, end_date date);
INSERT INTO t VALUES (1, 1, d(1), '9999-12-31'), (2, 1, d(8), '9999-12-31');
SELECT zipper_track('t', 'k', journal => true);
SELECT load($$SELECT 2 k, 'bad' v$$, 9, 'max_rejected => 1');
SELECT zipper_rollback('t', d(4));
SELECT count(*) FROM zipper_rejects('t');
SELECT undo(2);
SELECT count(*) FROM zipper_rejects('t');
SELECT undo(1);
SELECT count(*) FROM zipper_rejects('t');
SELECT zipper_track('t', complete_until => '-infinity');
SELECT load('SELECT 1 k, 2 v', 5), story();
SELECT zipper_trim_journal('t', 'infinity');
SELECT mentions('bad');

\i sql/include/loading_end.sql
