-- Values that are stored out of line give the same history as short ones, also where one statement writes a key often.
\i sql/include/loading.sql

-- The letter, and then text that does not compress.
CREATE FUNCTION doc(letter text) RETURNS text LANGUAGE sql STABLE
  RETURN letter || (SELECT coalesce(string_agg(md5(letter || n), ''), '')
                    FROM generate_series(1, current_setting('loading.length')::int / 32) n);
CREATE FUNCTION letters(tracked regclass) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  result text;
BEGIN
  EXECUTE format($q$
    SELECT string_agg(concat(k, '=', left(v, 1), left(w, 1), CASE WHEN v <> doc(left(v, 1)) OR w <> doc(left(w, 1)) THEN '!' END,
                             '@', day_name(start_date::date)), ' ' ORDER BY k, start_date) FROM %s $q$, tracked) INTO result;
  RETURN concat(result, (SELECT ' DAMAGED' FROM zipper_check(tracked) LIMIT 1));
END $$;

-- Plays the statements on t with short values and with long ones, and does both again where t is partitioned by its end.
CREATE FUNCTION both_lengths(arguments text, VARIADIC statements text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  results text[];
  length int;
  is_partitioned boolean;
  statement text;
BEGIN
  FOREACH is_partitioned IN ARRAY '{f,t}'::boolean[] LOOP
    FOREACH length IN ARRAY '{0,6400}'::int[] LOOP
      PERFORM set_config('loading.length', length::text, false);
      DROP TABLE IF EXISTS t CASCADE;
      EXECUTE 'CREATE TABLE t (k int, v text, w text, start_date date, end_date date)'
        || CASE WHEN is_partitioned THEN ' PARTITION BY RANGE (end_date)' ELSE '' END;
      IF is_partitioned THEN
        CREATE TABLE t_past PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('9999-12-31');
        CREATE TABLE t_now PARTITION OF t DEFAULT;
      END IF;
      EXECUTE format('SELECT zipper_track(%s)', concat_ws(', ', '''t'', ''k''', arguments));
      FOREACH statement IN ARRAY statements LOOP
        EXECUTE statement;
      END LOOP;
      results := results || letters(to_regclass('t'));
    END LOOP;
  END LOOP;
  RETURN QUERY SELECT DISTINCT unnest(results);
END $$;

\set rows 'SELECT k, doc(v) v, doc(w) w, d(day) AS day, gone FROM (VALUES (1, ''a'', ''x'', 4, false), (1, ''b'', ''y'', 6, false), (1, ''a'', ''z'', 2, false), (2, ''c'', ''x'', 5, false), (2, ''c'', ''y'', 3, false), (2, ''c'', ''z'', 1, false), (2, ''c'', ''z'', 8, true)) r (k, v, w, day, gone)'
\set dated 'INSERT INTO t SELECT k, v, w, day FROM (' :rows ') r'
\set undated 'INSERT INTO t SELECT k, v, w FROM (' :rows ') r'
\set staged 'SELECT stage($$' :rows '$$)'
\set merged 'SELECT zipper_merge(''t'', ''s'', date_column => ''day'', deleted_column => ''gone'')'
\set first 'INSERT INTO t SELECT k, doc(''a''), doc(''x''), d(4) FROM generate_series(1, 2) k'

SELECT both_lengths(NULL, :'undated');
SELECT both_lengths(NULL, :'dated');
SELECT both_lengths($$overwrite => 'w'$$, :'dated', :'undated');
SELECT both_lengths($$ignore => 'w', journal => true$$, :'dated');
SELECT both_lengths(NULL, :'first', :'staged', :'merged');
SELECT both_lengths($$overwrite => 'w'$$, :'first', :'staged', :'merged');
SELECT both_lengths($$overwrite => 'w'$$, :'dated', $$UPDATE t SET v = doc('e'), w = doc('u')$$,
  $$UPDATE t SET v = doc('b'), w = doc('v')$$, 'DELETE FROM t WHERE k = 2');
SELECT both_lengths($$overwrite => 'w'$$, :'dated',
  $$INSERT INTO t SELECT k, doc('f'), doc('u') FROM generate_series(1, 3) k
    ON CONFLICT (k) DO UPDATE SET v = excluded.v, w = excluded.w$$,
  $$MERGE INTO t USING generate_series(2, 4) n ON k = n WHEN MATCHED THEN UPDATE SET v = doc('c'), w = doc('v')
    WHEN NOT MATCHED THEN INSERT VALUES (n, doc('g'), doc('v'))$$);
SELECT both_lengths(NULL, :'dated',
  $$SELECT zipper_correct('t', '{"k": 2}', jsonb_build_object('v', doc('h'), 'w', doc('x')), d(2), d(6))$$,
  $$SELECT zipper_retract('t', d(6))$$);
SELECT both_lengths('journal => true', :'first', :'staged', :'merged',
  $$SELECT zipper_undo('t', max(load_id)) FROM zipper_journal('t')$$);

CALL fresh('k int, v text, w text');
-- COPY has no way to compute a value, so a trigger makes it long.
CREATE FUNCTION lengthen() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.v := doc(NEW.v); RETURN NEW; END$$;
CREATE TRIGGER lengthen BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION lengthen();
COPY t (k, v) FROM STDIN (FORMAT csv);
1,a
1,b
1,c
2,d
2,e
\.
SELECT letters('t');

-- A followed table, whose keys swap, also straight in a partition.
CREATE TABLE live (k int, v text, w text, PRIMARY KEY (k) DEFERRABLE) PARTITION BY LIST (k);
CREATE TABLE live_all PARTITION OF live DEFAULT;
SELECT zipper_follow('live') AS history \gset
BEGIN;
INSERT INTO live SELECT k, doc(chr(96 + k)), doc('x') FROM generate_series(1, 3) k;
UPDATE live SET k = 4 - k, w = doc('y');
UPDATE live_all SET k = k % 3 + 1, w = doc('z');
COMMIT;
SELECT letters(:'history');

\i sql/include/loading_end.sql
