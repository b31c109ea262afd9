-- zipper_journal, zipper_known and zipper_feed, and what trim, prune and erase take out of them.
\i sql/include/loading.sql
\i sql/include/journal.sql
CREATE VIEW feed AS
SELECT place(load_id) AS n, change, key, concat_ws(' ', old ->> 'v', old ->> 'end_date') AS old,
       concat_ws(' ', new ->> 'v', new ->> 'end_date') AS new, seq
FROM (SELECT 't'::text AS name) named, zipper_feed(name::regclass);

-- Without a journal there is nothing to ask, and nothing is stored.
CALL fresh(arguments => 'journal => false');
SELECT play('full 1 1=a 2=x');
SELECT refusal(call) FROM unnest(ARRAY[
  $$SELECT zipper_journal('t')$$, $$SELECT zipper_feed('t')$$, $$SELECT zipper_known(NULL::t, now())$$,
  $$SELECT zipper_undo('t', 1)$$, $$SELECT zipper_trim_journal('t', now())$$]) call;
SELECT count(*) FROM zipper_internal.record_store WHERE kind = 's' AND relation = 't'::regclass;

-- It starts from the table as it stands. Starting it again changes nothing.
SELECT now() AS before_start \gset
SELECT zipper_track('t', journal => true);
SELECT now() AS at_start \gset
SELECT play('full 5 1=b 2=x');
SELECT now() AS before_late \gset
SELECT zipper_track('t', journal => true);
SELECT play('insert 3 2=late');
SELECT play('rollback 4');
SELECT n, change, key, old, new FROM feed;
SELECT count(DISTINCT seq), min(seq) > 0 FROM feed;
SELECT change FROM zipper_feed('t', (SELECT seq FROM zipper_journal('t') WHERE load_id = id(2)));
SELECT count(*) FROM zipper_feed('t', 9223372036854775807);
SELECT bool_and(l.action = j.action AND l.role = j.role), count(*) FROM zipper_loads('t') l JOIN zipper_journal('t') j USING (load_id);
-- What was said of day 3, before and after the late row.
SELECT k, v FROM zipper_known(NULL::t, :'before_late') known WHERE zipper_asof(known, d(3)) ORDER BY k;
SELECT k, v FROM zipper_known(NULL::t, now()) known WHERE zipper_asof(known, d(3)) ORDER BY k;
SELECT count(*) FROM zipper_known(NULL::t, :'at_start');
SELECT zipper_known(NULL::t, :'before_start');

-- Bad arguments.
SELECT refusal(call) FROM unnest(ARRAY[
  $$SELECT zipper_known(NULL::t)$$, $$SELECT zipper_known(NULL::t, now(), 1)$$, $$SELECT zipper_known(1, now())$$,
  $$SELECT zipper_known(NULL::step_rows, now())$$, $$SELECT zipper_known(NULL::t, load_id => 999999999)$$,
  $$SELECT zipper_undo('t', -1)$$, $$SELECT zipper_undo('t', NULL)$$, $$SELECT zipper_feed('t', -1)$$,
  $$SELECT zipper_feed('t', NULL)$$, $$SELECT zipper_trim_journal('t', NULL)$$]) call;

-- Trimming moves the start. A reader who is up to date goes on, even past loads that changed nothing.
SELECT id(1) AS first_load, min(seq) AS first_seq, max(seq) AS last_seq FROM zipper_journal('t') \gset
SELECT play('changes 4 1=a');
SELECT now() AS cut \gset
SELECT play('changes 6 1=c');
SELECT * FROM zipper_trim_journal('t', :'cut');
SELECT * FROM zipper_trim_journal('t', :'cut');
SELECT change FROM zipper_feed('t', :last_seq);
SELECT zipper_feed('t', :first_seq);
SELECT zipper_known(NULL::t, :'before_late');
SELECT zipper_known(NULL::t, load_id => :first_load);
SELECT zipper_undo('t', :first_load);
SELECT n, change, key, old, new FROM feed;
SELECT undo(1);
-- So does a new start.
SELECT max(seq) AS last_seq FROM feed \gset
SELECT zipper_track('t', journal => false);
SELECT count(*) FROM zipper_internal.record_store WHERE kind = 's' AND relation = 't'::regclass;
BEGIN;
SELECT zipper_track('t', journal => true);
INSERT INTO t VALUES (7, 'in a journal that ends');
SELECT zipper_track('t', journal => false);
SELECT zipper_track('t', journal => true);
INSERT INTO t VALUES (8, 'in the next');
COMMIT;
SELECT *, feed_gives_table() FROM journal;
SELECT zipper_feed('t', :last_seq);

-- A prune takes along the loads that speak of its time. Later ones can still be undone.
CALL journaled('full 1 1=a; full 2 1=b; full 5 1=c; full 6 1=c');
SELECT id(1) AS first_load, max(seq) AS last_seq FROM zipper_journal('t') \gset
SELECT * FROM zipper_prune('t', d(3));
SELECT * FROM journal;
SELECT change, old ->> 'v' FROM zipper_feed('t', :last_seq);
SELECT zipper_known(NULL::t, load_id => :first_load);
SELECT undo(3);
SELECT undo(1);
SELECT feed_gives_table();
BEGIN;
CALL fresh(arguments => 'journal => true');
SELECT play('full 1 1=a; full 2 1=b');
SELECT zipper_prune('t', d(3));
COMMIT;
SELECT * FROM journal;

-- After an erase with tell_feed only the key is left, in the entry that tells readers to delete it.
CALL journaled('full 1 1=secret 2=x; full 2 1=secret2 2=y; changes 3 1=secret2; full 2 2=y');
SELECT undo(4);
SELECT max(seq) AS last_seq FROM zipper_journal('t') \gset
SELECT * FROM zipper_erase('t', '{"k": 1}', tell_feed => true);
SELECT * FROM zipper_erase('t', '{"k": 99}');
SELECT change, key, old, new FROM zipper_feed('t', :last_seq);
DELETE FROM step_rows;
SELECT count(*) FILTER (WHERE query_to_xml(format('SELECT r::text FROM %s r', oid::regclass), true, false, '')::text ~ 'secret'),
       bool_or(relname = 'record_store')
FROM pg_class WHERE relkind = 'r' AND relnamespace IN ('zipper_internal'::regnamespace, 'loading'::regnamespace);
SELECT story_after(2), feed_gives_table();
SELECT undo(6);
SELECT undo(2);

-- Values come back exactly, whatever the settings of the writer and of the reader.
CREATE TYPE pair AS (at timestamptz, amount money, about regclass);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CALL fresh($$k text, n numeric, f float8, r float4, j json, b jsonb, a text[], z timestamptz, i interval, y bytea, p pair,
             c char(3), o positive, big text, twice numeric GENERATED ALWAYS AS (n * 2) STORED$$, 'journal => true');
SET extra_float_digits = -3; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard;
INSERT INTO t VALUES
  (E'a"\\,\n', 1.00, 0.1::float8 + 0.2, '-0', '{"b": 1,  "a": 1, "a": 2}', '1.50', '[2:4]={NULL,"NULL","{"}',
   '1890-03-04 05:06:07.000008+01', '-1 day +2 hours', '\x00ff', ('2020-02-03', 1.5, 'step_rows'), 'x', 1,
   (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 20000) n)),
  ('', 1.0, 'NaN', NULL, 'null', 'null', '{}', 'infinity', '-1 day -2 hours', '', (NULL, NULL, NULL), '', NULL, '');
CREATE TABLE written AS SELECT t FROM t;
DELETE FROM t;
RESET extra_float_digits; SET DateStyle = 'ISO, MDY'; RESET IntervalStyle; SET array_nulls = off;
SELECT count(*) FROM zipper_known(NULL::t, load_id => id(1)) v JOIN written ON v *= written.t;
SELECT keys_changed FROM zipper_undo('t', id(2));
SELECT count(*), feed_gives_table() FROM t v JOIN written ON v *= written.t;
RESET array_nulls;
DROP TABLE written;

-- It grows with the changes, and not with a snapshot's size.
CALL fresh(arguments => 'journal => true');
SELECT load($$SELECT k, 'a' AS v FROM generate_series(1, 20000) k$$, 1, $$mode => 'snapshot'$$);
SET zipper.sieve = on;
SELECT load($$SELECT k, CASE k WHEN 7 THEN 'b' ELSE 'a' END AS v FROM generate_series(1, 20000) k$$, 2, $$mode => 'snapshot'$$);
SET zipper.sieve = off;
SELECT load($$SELECT k, CASE k WHEN 7 THEN 'b' ELSE 'a' END AS v FROM generate_series(1, 20000) k$$, 3, $$mode => 'snapshot'$$);
RESET zipper.sieve;
SELECT place(last), sum((records::text::text[])[1]::int) FROM zipper_internal.record_store WHERE kind = 's' AND relation = 't'::regclass GROUP BY 1 ORDER BY 1;

-- Statements within a statement stay in order, and an application's lastval() is its own.
CALL fresh('k int, v text, id serial', 'journal => true');
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.k = 2 THEN UPDATE t SET v = upper(v) WHERE k = 1; END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shout();
INSERT INTO t (k, v, start_date) VALUES (1, 'a', d(1)), (2, 'x', d(1)), (1, 'late', d(2));
SELECT story(), feed_gives_table(), lastval();

-- The history of a followed table has a journal too, but cannot be undone while it follows.
CREATE TABLE f (k int PRIMARY KEY, v text);
INSERT INTO f VALUES (1, 'a');
SELECT zipper_track(zipper_follow('f'), journal => true);
INSERT INTO f VALUES (2, 'x');
UPDATE f SET v = 'b' WHERE k = 1;
UPDATE f SET v = v;
TRUNCATE f;
ALTER TABLE f ADD w int DEFAULT 1;
ALTER TABLE f ALTER w TYPE text USING 'no. ' || w;
SELECT action, versions_added, versions_changed FROM zipper_journal('f_history');
SELECT feed_gives_table('f_history');
SELECT refusal($$SELECT zipper_undo('f_history', max(load_id)) FROM zipper_journal('f_history')$$);
-- The past of a column that is excluded later goes from the journal too.
INSERT INTO f VALUES (3, 'password');
SELECT zipper_follow('f', exclude => 'v');
SELECT count(*) FILTER (WHERE 'password' = ANY (records::text::text[])), feed_gives_table('f_history') FROM zipper_internal.record_store;

-- Reading needs SELECT on all rows, and the rest is for the owner. Writing needs nothing more.
CALL journaled('full 1 1=a');
CREATE ROLE regress_journal_reader;
GRANT USAGE ON SCHEMA loading TO regress_journal_reader;
GRANT INSERT ON t TO regress_journal_reader;
CREATE FUNCTION tries() RETURNS text LANGUAGE sql AS $f$
  SELECT string_agg(left(refusal(call), 5), ' ') FROM unnest(ARRAY[
    $$SELECT zipper_journal('t')$$, $$SELECT zipper_feed('t')$$, $$SELECT zipper_known(NULL::t, now())$$,
    $$SELECT zipper_undo('t', 1, true)$$, $$SELECT zipper_trim_journal('t', now())$$,
    $$TABLE zipper_internal.record_store$$]) call $f$;
SET ROLE regress_journal_reader;
INSERT INTO t VALUES (2, 'x');
SELECT tries();
RESET ROLE;
SELECT role FROM zipper_journal('t') WHERE action = 'write';
GRANT SELECT ON t TO regress_journal_reader;
SET ROLE regress_journal_reader;
SELECT tries();
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE regress_journal_reader;
SELECT tries();
RESET ROLE;
DROP OWNED BY regress_journal_reader;
DROP ROLE regress_journal_reader;

\i sql/include/loading_end.sql
