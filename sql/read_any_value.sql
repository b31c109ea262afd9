-- A value that jsonb refuses comes as a string of its text, and fails no read.
\i sql/include/loading.sql
CREATE TYPE wrapped AS (j json);
CREATE TYPE mood AS ENUM ('good', 'bad');
CREATE FUNCTION mood_json(m mood) RETURNS json LANGUAGE plpgsql AS $$
BEGIN
  IF m = 'bad' THEN RAISE 'no json for this'; END IF;
  RETURN '"fine"';
END $$;
CREATE CAST (mood AS json) WITH FUNCTION mood_json(mood);

CALL fresh('k int, j json, list json[], w wrapped, m mood', 'journal => true');
INSERT INTO t VALUES (1, '{"a": 1}', ARRAY['2'::json], ROW('3'), 'good', d(1)),
  (2, '{"a": "\u0000"}', ARRAY['2'::json], ROW('3'), 'good', d(1)),
  (3, '"\ud800"', ARRAY['1e999999'::json], ROW('"\u0000"'), NULL, d(1)),
  (1, NULL, NULL, NULL, 'bad', d(2));
SELECT data - 'start_date' - 'end_date' FROM zipper_asof(d(1)) WHERE relation = 't'::regclass ORDER BY data -> 'k';
SELECT (data ->> 'j')::json::text = j::text FROM zipper_asof(d(1)), t WHERE k = 2 AND data -> 'k' = '2';
SELECT change, key, columns, old -> 'm', new -> 'm' FROM zipper_diff('t', d(1), d(2));
SELECT key, new -> 'j' FROM zipper_changes('t', d(0), d(2));
SELECT change, new -> 'j' FROM zipper_history('t', '{"k": 2}');
SELECT count(*), count(*) FILTER (WHERE new ->> 'm' = 'bad') FROM zipper_feed('t') WHERE change = 'insert';
SELECT action, data -> 'j' FROM zipper_rollback_preview('t', d(0));

-- A rejected row is kept in the same form.
SELECT load($$SELECT 4 k, '"\u0000"'::json j, 'unknown' m$$, 3, 'partial => true, max_rejected => 1');
SELECT data FROM zipper_rejects('t');

-- Also in a key, and where the query would be parallel.
CALL fresh('k mood, v json');
INSERT INTO t VALUES ('good', '1', d(1)), ('bad', '"\u0000"', d(1));
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT key, new -> 'v' FROM zipper_diff('t', d(0), d(1));
RESET parallel_setup_cost;
RESET parallel_tuple_cost;
RESET min_parallel_table_scan_size;

\i sql/include/loading_end.sql
