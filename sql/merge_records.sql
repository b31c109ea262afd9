\i sql/include/loading.sql
-- zipper_loads has a row for each load, and for nothing else.
CALL fresh();
SELECT load_id AS first_id FROM zipper_merge('t', stage($$SELECT 1 k, 'a' v$$), d(1)) \gset
SELECT play('full 2 1=a; log 1=b@3 2=x@4; insert 5 3=p; changes 6 1; retract 2; rollback 3');
SELECT load($$SELECT 1 k, 'b' v$$, NULL), load('TABLE step_rows', 1, $$extra_columns => 'skip', force => true, dry_run => true$$);
SELECT * FROM zipper_rollback('t', d(1), dry_run => true), zipper_retract('t', d(1), dry_run => true);
SELECT load_id = :first_id, action, day_name(at::date), source, source_rows, inserted, updated, deleted, unchanged, undone
FROM zipper_loads('t') ORDER BY load_id;
SELECT bool_and(role = current_user AND duration >= '0' AND started_at + duration <= clock_timestamp()) FROM zipper_loads('t');
-- A load of several dates is undone when the last of them is.
SELECT play('retract 3');
SELECT undone FROM zipper_loads('t') WHERE source_rows = 2;

-- What it costs on disk to remember unchanged rows, indexes and TOAST included.
CREATE VIEW remembered AS SELECT pg_total_relation_size('zipper_internal.record_store') AS bytes;
CALL fresh('k bigint, v int', 'journal => false');
SELECT load('SELECT hashint8extended(n, 0) k, 0 v FROM generate_series(1, 50000) n', 1, $$'snapshot'$$);
VACUUM FULL zipper_internal.record_store;
SELECT bytes AS records, pg_total_relation_size('t') AS versions FROM remembered \gset
SELECT counts(m) FROM zipper_merge('t', 's', d(2), 'snapshot') m;
SELECT bytes - :records <= current_setting('block_size')::int AS at_most_a_page FROM remembered;
SELECT bytes AS records FROM remembered \gset
SELECT counts(m) FROM zipper_merge('t', 's', d(3)) m;
SELECT (bytes - :records) / 50000.0 <= 16 AS by_merge FROM remembered;
SELECT bytes AS records FROM remembered \gset
INSERT INTO t SELECT k, v, d(4) FROM s;
SELECT (bytes - :records) / 50000.0 <= 16 AS by_insert FROM remembered;
SELECT pg_total_relation_size('t') - :versions;
-- Rows that start a version cost nothing.
SELECT bytes AS records FROM remembered \gset
SELECT counts(m) FROM zipper_merge('t', 's', d(1)) m;
SELECT bytes - :records FROM remembered;
\i sql/include/loading_end.sql
