-- Rollback, retract, prune, erase and a change of type reach a table's ranks and rejects.
\i sql/include/loading.sql
CREATE FUNCTION events(list text) RETURNS text LANGUAGE sql
  RETURN load(format('SELECT k, v::text, n::text, d(day) dt, v IS NULL gone FROM (VALUES %s) r (k, v, n, day)', list), NULL,
              $$date_column => 'dt', deleted_column => 'gone', max_rejected => 9$$);
CREATE VIEW kept AS SELECT
  (SELECT string_agg(format('%s=%s', words[13], words[19]), ' ' ORDER BY words[13], last)
   FROM zipper_internal.record_store, CAST(records::text AS text[]) words WHERE kind = 'r' AND relation::oid = to_regclass('t')) AS ranks,
  (SELECT string_agg(format('%s=%s', data->>'k', data->>'n'), ' ' ORDER BY data->>'n') FROM zipper_rejects(to_regclass('t'))) AS rejects;

CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT events($$(1, 'a', '1', 1), (1, 'a', '3', 3), (1, 'a', '5', 5), (1, 'a', '7', 7), (2, 'a', '1', 1), (2, NULL, '2', 2), (3, NULL, '6', 6),
                (1, 'x', 'one', 1), (1, 'x', 'five', 5), (1, 'x', 'seven', 7), (3, 'x', 'six', 6), (1, 'x', 'four', 4)$$);
SELECT story(), * FROM kept;
SELECT removed FROM zipper_rollback('t', d(6), dry_run => true);
SELECT story(), * FROM kept;
SELECT play('rollback 6'), story();
TABLE kept;
SELECT play('retract 5'), story();
TABLE kept;
-- The version that is still in force keeps its ranks.
SELECT removed FROM zipper_prune('t', d(3));
SELECT story(), * FROM kept;
SELECT removed FROM zipper_erase('t', '{"k": 3}');
TABLE kept;
SELECT events($$(3, 'back', '1', 6)$$), story();

-- Versions that join when a snapshot is retracted take the later one's rank.
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT events($$(1, 'a', '1', 1), (1, 'a', '3', 3)$$), load($$SELECT 2 k, 'a' v, 2 n$$, 2, $$'snapshot'$$);
SELECT play('retract 2'), story();

-- Ranks outlast a change of type that keeps their values, and then go by the new type.
CALL fresh('k int, v text, n text', $$sequence => 'n'$$);
SELECT events($$(1, 'a', '0/100', 1), (1, 'b', '0/FF', 2), (2, NULL, '0/100', 1)$$);
SET client_min_messages = notice;
\set VERBOSITY default
ALTER TABLE t ALTER n TYPE pg_lsn USING n::pg_lsn;
INSERT INTO t VALUES (1, 'low', '0/FF', NULL), (2, 'low', '0/FF', d(1));
ALTER TABLE t ALTER n TYPE json USING to_json(n);
ALTER TABLE t ALTER n TYPE numeric USING n - '0/0';
INSERT INTO t VALUES (1, 'low', 255, d(1)), (2, 'stale', 255, d(1));
SELECT story(), * FROM kept;
SET client_min_messages = warning;

\i sql/include/loading_end.sql
