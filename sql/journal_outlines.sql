-- The journal copies no row that lies in the table, and finds one key's past by itself.
\i sql/include/loading.sql
\i sql/include/journal.sql
CREATE FUNCTION journal_text() RETURNS text LANGUAGE sql STABLE
  RETURN (SELECT string_agg(records::text, '') FROM zipper_internal.record_store WHERE relation = to_regclass('t'::text) AND kind = 's');
-- Whether zipper_known gives each key the same when it is asked for that key alone, after each load and at its time.
CREATE FUNCTION keys_agree() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  agree boolean;
BEGIN
  EXECUTE $q$
    SELECT bool_and(whole = ARRAY(SELECT v::text FROM zipper_known(NULL::t, load_id => load_id) v WHERE k = n ORDER BY 1)
                AND whole = ARRAY(SELECT v::text FROM zipper_known(NULL::t, committed_at) v WHERE k = n ORDER BY 1))
    FROM zipper_journal('t'), generate_series(0, 6) n,
      LATERAL (SELECT ARRAY(SELECT v::text FROM zipper_known(NULL::t, load_id => load_id) v WHERE k + 0 = n ORDER BY 1)) w (whole)
    $q$ INTO agree;
  RETURN agree;
END $$;

-- A first load is a few records, whatever its keys, dates, defaults and ranks.
CALL fresh('k uuid, v text, lsn int, loaded int DEFAULT 7', $$sequence => 'lsn'$$);
SELECT load($$SELECT md5(n::text)::uuid k, 'v' || n v, n lsn, d(n % 9) dt FROM generate_series(1, 3000) n$$, NULL,
            $$date_column => 'dt', missing_columns => 'null'$$);
SELECT length(journal_text()) < 1000, count(*) FROM zipper_feed('t') WHERE load_id = id(1);
SELECT undo(1);
SELECT keys_changed FROM zipper_undo('t', id(2));
SELECT count(*), count(DISTINCT start_date), count(DISTINCT v), sum(loaded) FROM t;

-- Only values that leave the table are stored.
CALL fresh();
SELECT play('log 1=one@1 2=two@2 3=three@1 3=drei@2 4@1');
SELECT play('full 3 1=uno 2=two 5=five');
SELECT play('insert 2 1=eins');
SELECT journal_text() ~ 'one|two|three|drei|uno|five|eins';
SELECT play('changes 3 1=un');
SELECT play('changes 1 2=two');
SELECT play('rollback 2');
SELECT regexp_matches(journal_text(), 'one|two|three|drei|uno|five|eins', 'g') ORDER BY 1;
SELECT n, story_after(n) FROM generate_series(1, 6) n;
SELECT place(load_id), change, old ->> 'v', old ->> 'end_date', new ->> 'v', new ->> 'end_date'
FROM zipper_feed('t', (SELECT seq FROM zipper_journal('t') LIMIT 1)) WHERE key = '{"k": 1}';
SELECT feed_gives_table(), keys_agree();
SELECT undo(6);
SELECT undo(1);
SELECT undo(8);
SELECT feed_gives_table(), keys_agree();

-- A key that is erased is not one that the first load brought.
SELECT * FROM zipper_erase('t', '{"k": 2}', tell_feed => true);
SELECT story_after(1), feed_gives_table();

-- Closing a version signs it, and only that signature is stored.
CALL fresh(arguments => 'audit => true');
SET zipper.actor = 'first';
SELECT play('full 1 1=kept');
SET zipper.actor = 'second';
SELECT play('full 2 1=next');
SELECT journal_text() ~ 'kept|next', feed_gives_table(), keys_agree();
SELECT undo(2);
RESET zipper.actor;

-- Nor are the rows that get a value of their own in a new column.
ALTER TABLE t ADD id serial;
SELECT journal_text() ~ 'kept', feed_gives_table(), keys_agree();

-- A key may have left with its partition.
DROP TABLE t;
CREATE TABLE t (k int, v text) PARTITION BY LIST (k);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2);
SELECT zipper_track('t', 'k');
SELECT play('full 1 1=a 2=x');
SELECT play('insert 3 2=y');
DROP TABLE t2;
SELECT change, old ->> 'v', new ->> 'v' FROM zipper_feed('t', (SELECT seq FROM zipper_journal('t') LIMIT 1));
SELECT keys_agree();

-- A condition on the whole key is passed on, and no other.
CALL fresh('k bigint, v text');
SELECT play('full 1 1=a 2=x');
SELECT play('full 2 1=b 2=x');
CREATE FUNCTION passes_key(condition text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  plan json;
BEGIN
  EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) SELECT * FROM zipper_known(NULL::t, now()) WHERE ' || condition INTO plan;
  RETURN plan #>> '{0,Plan,Function Call}' ~ 'NULL::bigint, 0,';
END $$;
SELECT condition, passes_key(condition)
FROM unnest(ARRAY['k = 1', '1::int2 = k AND v = ''a''', 'k = (SELECT 1)', 'k > 1', 'k = 1.5', 'k = 1 OR k = 2',
                  'k = length(v)', 'k = (random() * 2)::int']) condition;
SET plan_cache_mode = force_generic_plan;
PREPARE known (int) AS SELECT k, v FROM zipper_known(NULL::t, load_id => id(1)) WHERE k = $1;
EXECUTE known(1);
EXECUTE known(NULL);
RESET plan_cache_mode;
SELECT * FROM zipper_known(NULL::t, '2000-01-01') WHERE k = 1;
SELECT * FROM zipper_known(NULL::t, load_id => 999999999) WHERE k = 1;
BEGIN;
SELECT play('changes 1 1=c');
SELECT v FROM zipper_known(NULL::t, load_id => id(2)) WHERE k = 1 ORDER BY 1;
SELECT v FROM zipper_known(NULL::t, load_id => id(3)) WHERE k = 1 ORDER BY 1;
ROLLBACK;
CALL fresh('k smallint, v text');
SELECT play('full 1 1=a');
SELECT count(*) FROM zipper_known(NULL::t, now()) WHERE k = 65537;
CALL fresh('k varchar(5), v text');
SELECT play('full 1 1=a 2=x');
SELECT play('full 1 1=b 2=x');
SELECT v FROM zipper_known(NULL::t, load_id => id(1)) WHERE k = '1';
\i sql/include/loading_end.sql
