-- Extracts whose rows have their own dates: extracted_at and missing_at.
\i sql/include/loading.sql

-- "1=a@3" is a row that is dated day 3, and "1@3" a deletion.
CREATE FUNCTION extracted(day int, rows text, how text DEFAULT 'missing_at', more text DEFAULT NULL) RETURNS text LANGUAGE sql
RETURN load(format($$SELECT p[1]::int k, p[2] v, p[2] IS NULL gone, d(p[3]::int) dt
                     FROM regexp_matches(%L, '(\d+)(?:=(\w+))?@(\d+)', 'g') p$$, rows), NULL,
            concat_ws(', ', format($$date_column => 'dt', deleted_column => 'gone', %s => d(%s)$$, how, day), more));
CREATE FUNCTION last_load() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN max(load_id) FROM zipper_loads('t'); END $$;

-- A change starts at its date (1), unless that stands still (2) or goes back (3). A key that lags (4) was never deleted,
-- and one that comes back (5) does so by the time of its extract.
CALL fresh();
SELECT extracted(10, '1=a@1 2=a@1 3=a@5 5=a@1');
SELECT extracted(20, '1=b@9 2=b@1 3=b@2 4=a@8');
SELECT extracted(30, '1=b@9 2=b@1 3=b@2 4=a@8 5=a@1'), story();
-- A repeat changes nothing, and a reload replaces its extract.
SELECT extracted(10, '1=a@1 2=a@1 3=a@5 5=a@1');
SELECT extracted(20, '1=c@15 2=b@1 3=b@2 4=a@8'), story();
SELECT count(*) FROM zipper_undo('t', last_load());
SELECT story();
-- extracted_at closes no key.
SELECT extracted(35, '2=c@1', 'extracted_at'), story();

-- A repeated row cuts no dated change short, but it does end what a snapshot saw.
CALL fresh();
SELECT extracted(10, '1=a@1 2=a@1 3=a@1'), extracted(20, '1=a@1 2=a@1 3=a@1');
SELECT play('insert 12 1=b; changes 12 2'), story();
SELECT load($$SELECT 3 k, 'c' v$$, 14, $$'snapshot'$$), story();
-- A row that changes nothing, under a deletion that a later extract has dated back.
CALL fresh();
SELECT extracted(10, '1=a@1'), extracted(20, '1@12'), play('insert 15 1=a'), story();
-- A scoped snapshot is a snapshot too.
DROP TABLE t;
CREATE TABLE t (shop int, k int, v text);
SELECT zipper_track('t', 'shop, k');
SELECT load($$SELECT 1 shop, 1 k, 'a' v$$, 5, $$'snapshot', scope => 'shop'$$);
SELECT load($$SELECT 1 shop, k, 'a' v, d(2) dt FROM generate_series(1, 2) k$$, NULL, $$date_column => 'dt', missing_at => d(9)$$), story();

-- Two extracts of one day, and plain writes on that day.
CALL fresh();
SELECT load($$SELECT k, 'a' v, d(1) dt FROM generate_series(1, 3) k$$, NULL, $$date_column => 'dt', missing_at => now()$$);
SELECT load($$SELECT k, CASE k WHEN 1 THEN 'b' ELSE 'a' END v, d(1) dt FROM generate_series(1, 3) k$$, NULL,
            $$date_column => 'dt', missing_at => now()$$), story();
UPDATE t SET v = 'c' WHERE k < 3;
DELETE FROM t WHERE k = 3;
SELECT counts(m), story() FROM zipper_merge('t', 's', date_column => 'dt', missing_at => current_date + 1) m;

-- A key's earlier rows in one extract are dated changes, and may come late. A deletion takes its row along.
CALL fresh();
SELECT extracted(10, '1=a@1 1=c@8 2=a@1 2@4');
SELECT extracted(20, '1=a@1 1=b@5 1=c@8 2=z@1 2@4'), story();
-- A row that is dated after its extract starts at its date, unless the next extract has another by then.
CALL fresh();
SELECT extracted(10, '1=a@25 2=a@25'), extracted(20, '1=a@25 2=b@15'), story();
-- With a horizon, it is a scheduled change.
CALL fresh(arguments => $$horizon => '1 year'$$);
SELECT extracted(10, '1=a@1 1=b@25'), extracted(20, '1=a@1 1=b@25'), story();

-- A retract takes a whole extract out. After a rollback, the rows that stay are no dated changes.
CALL fresh();
SELECT extracted(10, '1=a@1 2=a@1'), extracted(20, '1=x@12 3=x@3');
SELECT play('retract 20'), story();
SELECT extracted(20, '1=x@12 2=x@18'), play('rollback 15'), story();
SELECT extracted(20, '1=a@1 2=a@1'), story();
-- A correction stays when the extracts after it are taken again.
SELECT count(*) FROM zipper_correct('t', '{"k": 1}', '{"v": "c"}', d(5), d(14));
SELECT play('insert 2 1=b'), story();

-- Old dates do no harm after a prune, and no version starts in a pruned time.
CALL fresh();
SELECT extracted(10, '1=secret@1 2=a@1'), extracted(20, '1=hidden@1 2=a@1'), extracted(30, '1=b@25 2=a@1');
SELECT removed FROM zipper_prune('t', d(28));
SELECT extracted(40, '1=b@25 2=a@1 3=a@3'), story();
SELECT extracted(27, '1=b@25');
SELECT extracted(50, '1=b@25 2=erased@1 3=a@3');
SELECT removed FROM zipper_erase('t', '{"k": 2}');
SELECT count(*) FROM zipper_internal.record_store WHERE relation = 't'::regclass AND records::text ~ 'secret|hidden|erased';

-- A column that is removed keeps its past, and one that is added has none. Listings follow the table's columns.
CALL fresh();
SELECT extracted(10, '1=a@1'), extracted(20, '1=b@1');
ALTER TABLE t RENAME v TO w;
ALTER TABLE t ALTER w TYPE varchar(9) USING upper(w), ADD n int DEFAULT 7;
SELECT load($$SELECT 1 k, 'C' w, 7 n, d(1) dt$$, NULL, $$date_column => 'dt', missing_at => d(15)$$), story();
SELECT load($$SELECT 1 k, 7 n, 'gold' tier, d(1) dt$$, NULL,
            $$date_column => 'dt', missing_at => d(30), missing_columns => 'null', extra_columns => 'add'$$), story();
-- Versions keep their ids and ranks when they move.
CALL fresh('k int, v text, lsn int, id serial', $$sequence => 'lsn'$$);
SELECT load($$SELECT 1 k, 'b' v, 20 lsn, d(9) dt$$, NULL, $$date_column => 'dt', extracted_at => d(20)$$);
SELECT load($$SELECT 1 k, 'a' v, 10 lsn, d(9) dt$$, NULL, $$date_column => 'dt', extracted_at => d(10)$$), story();

-- Rows that leave values out may come late only with a journal.
CALL fresh('k int, v text, w text');
SELECT load($$SELECT 1 k, 'b' v, d(15) dt$$, NULL, $$date_column => 'dt', extracted_at => d(20), partial => true$$);
SELECT load($$SELECT 1 k, 'a' v, 'x' w, d(1) dt$$, NULL, $$date_column => 'dt', extracted_at => d(10)$$), story();
CALL fresh('k int, v text, w text', 'journal => false');
SELECT load($$SELECT 1 k, 'a' v, 'x' w, d(1) dt$$, NULL, $$date_column => 'dt', extracted_at => d(10)$$);
SELECT load($$SELECT 1 k, 'b' v, d(1) dt$$, NULL, $$date_column => 'dt', extracted_at => d(20), partial => true$$), story();
SELECT load($$SELECT 1 k, 'c' v, d(1) dt$$, NULL, $$date_column => 'dt', extracted_at => d(15), partial => true$$);

-- A prune makes no date later. One that stands still (1) or goes back (2) starts at the extract, and only a later date (3)
-- or a new key (4) at the pruned time.
CALL fresh();
SELECT extracted(10, '1=a@1 2=a@5 3=a@1'), extracted(20, '1=a@1 2=a@5 3=a@1');
SELECT * FROM zipper_prune('t', d(15));
SELECT extracted(30, '1=b@1 2=b@2 3=b@9 4=a@1'), story();
-- The same holds when a late extract has them all taken again.
SELECT extracted(25, '1=a@1 2=a@5 3=a@1 4=a@1'), story();

-- The guard against a blank column.
CALL fresh();
SELECT load($$SELECT k, 'a' v, d(1) dt FROM generate_series(1, 20) k$$, NULL, $$date_column => 'dt', extracted_at => d(10)$$);
SELECT load($$SELECT k, '' v, d(1) dt FROM generate_series(1, 20) k$$, NULL, $$date_column => 'dt', extracted_at => d(20)$$);

SELECT refusal(format($$SELECT zipper_merge('t', 's', %s)$$, arguments)) FROM unnest(ARRAY[
  $$extracted_at => d(1)$$, $$date_column => 'dt', extracted_at => 'infinity'$$, $$d(1), date_column => 'dt', extracted_at => d(1)$$,
  $$mode => 'snapshot', date_column => 'dt', extracted_at => d(1)$$, $$date_column => 'dt', extracted_at => d(1), missing_at => d(2)$$
]) arguments;
SELECT zipper_merge('t', 's', date_column => 'dt', extracted_at => now() + '3 days');

-- The journal has nothing of a row that repeats its version, yet that row is played again. A key that the extract
-- lacks is not taken for such a one, even if a change of the same day keeps it in force.
CALL fresh();
SELECT extracted(10, '1=a@1 2=a@1');
SELECT last_load() AS first \gset
INSERT INTO t VALUES (2, 'a', d(20));
SELECT max(load_id) AS change FROM zipper_journal('t') \gset
SELECT extracted(20, '1=a@1'), story();
SELECT count(*) FROM zipper_undo('t', :change);
SELECT story();
SELECT count(*) FROM zipper_undo('t', :first);
SELECT story();

-- A snapshot that rejected a key's row ends no late extract's.
CALL fresh('k int, v text CHECK (v <> ''x'')');
SELECT load($$SELECT 1 k, 'x' v$$, 17, $$'snapshot', max_rejected => 1, force => true$$);
SELECT extracted(15, '1=a@13'), story();

-- A row keeps the values of a late extract of its own day,
CALL fresh();
SELECT play('insert 10 1=a'), load('SELECT 1 k', 12, 'partial => true');
SELECT extracted(12, '1=b@6'), story();
-- but not those of one that only repeats itself after a deletion.
CALL fresh();
SELECT extracted(10, '1=a@1'), extracted(17, '1=a@1'), load('SELECT 1 k', 17, 'partial => true');
SELECT play('changes 14 1');
SELECT v, start_date FROM t ORDER BY 2;

-- An extract's row that no version shows has a new column's default, also once the table has been rewritten.
CALL fresh(arguments => 'journal => false');
SELECT extracted(10, '1=a@1'), extracted(15, '1=b@1'), play('insert 15 1=c');
ALTER TABLE t ADD w int DEFAULT 7;
VACUUM FULL t;
SELECT load($$SELECT 1 k, 'b' v, 7 w, d(1) dt$$, NULL, $$date_column => 'dt', missing_at => d(20)$$);
SELECT v, w, start_date FROM t ORDER BY 3;

-- A row that loses by its rank lends its values, also where an extract follows.
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT load('SELECT 1 k, 9 n', 12, 'partial => true');
SELECT load($$SELECT 2 k, 'x' v, 1 n, d(20) dt$$, NULL, $$date_column => 'dt', missing_at => d(20), force => true$$);
SELECT load($$SELECT 1 k, 'a' v, 8 n$$, 12);
SELECT v, n, start_date, end_date FROM t WHERE k = 1;

-- An extract cannot come before one of every key that was read later on its day, unless that is then loaded again.
CALL fresh('k int, v text');
CREATE TEMP VIEW morning (k, v, dt) AS VALUES (1, 'early', d(5)), (2, 'early', d(5));
CREATE TEMP VIEW evening (k, v, dt) AS VALUES (1, 'late', d(5));
SELECT inserted FROM zipper_merge('t', 'evening', date_column => 'dt', missing_at => d(5) + time '17:00');
SELECT inserted FROM zipper_merge('t', 'morning', date_column => 'dt', extracted_at => d(5) + time '08:00');
SELECT inserted FROM zipper_merge('t', 'morning', date_column => 'dt', missing_at => d(5) + time '08:00', force => true);
SELECT deleted FROM zipper_merge('t', 'evening', date_column => 'dt', missing_at => d(5) + time '17:00');
SELECT k, v, start_date, end_date FROM t;
SELECT keys_changed FROM zipper_retract('t', d(5));
SELECT inserted FROM zipper_merge('t', 'morning', date_column => 'dt', missing_at => d(5) + time '08:00');

-- Of thousands of times, each day counts as loaded in the table's time zone, even one that has a single row.
CREATE TABLE timed (k int);
SELECT zipper_track('timed', 'k', grain => 'timestamptz', time_zone => 'Asia/Kolkata');
CREATE TABLE times AS
SELECT k, timestamptz '2020-01-01 00:00+05:30' + k % 1440 * interval '1 minute' + k % 2 * interval '120 hours' AS at
FROM generate_series(1, 3000) k;
INSERT INTO times VALUES (3001, '2020-01-02 00:00+05:30'), (3002, '2020-01-05 23:59+05:30');
SELECT inserted FROM zipper_merge('timed', 'times', date_column => 'at');
SELECT missing_days FROM zipper_status('timed');

\i sql/include/loading_end.sql
