-- end_column together with each of zipper_merge's other options.
\i sql/include/loading.sql
\set ECHO none
-- Loads rows of (k, v, w, n, first day, last day). A v of '-' deletes.
CREATE FUNCTION periods(rows text, arguments text DEFAULT NULL, columns text DEFAULT 'k, v, w, n', day int DEFAULT NULL)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  counts text;
BEGIN
  counts := load(format($q$SELECT %s, v = '-' AS gone, d(a) AS first, d(b::int) AS last FROM (VALUES %s) r (k, v, w, n, a, b)$q$, columns, rows),
    day, concat_ws(', ', $q$date_column => 'first', end_column => 'last', deleted_column => 'gone', extra_columns => 'skip'$q$, arguments));
  RETURN counts || ' | ' || story();
END $$;
\set ECHO all

-- sequence_column: where rows overlap, the higher one wins, and the lower keeps the rest. A deletion is ranked too.
CALL fresh();
SELECT periods($$(1, 'a', '', 1, 1, 9), (1, 'b', '', 3, 3, 4), (1, '-', '', 2, 4, 6), (2, 'x', '', 2, 1, NULL), (2, 'y', '', 1, 3, 4)$$,
               $$sequence_column => 'n'$$);
-- A tie counts only where no higher row hides it.
SELECT periods($$(3, 'a', '', 1, 1, 4), (3, 'b', '', 1, 3, 6), (3, 'c', '', 2, 3, 4)$$, $$sequence_column => 'n'$$);
SELECT refusal($q$SELECT periods($$(3, 'a', '', 1, 1, 4), (3, 'b', '', 1, 3, 6), (3, 'c', '', 2, 3, 3)$$, $$sequence_column => 'n'$$)$q$);
-- The time of day of a start ranks nothing.
SELECT load($$SELECT 1 k, v, d(1) + hours * interval '1 hour' a, d(5) b FROM (VALUES ('a', 1), ('b', 2)) r (v, hours)$$, NULL,
            $$date_column => 'a', end_column => 'b'$$);

-- duplicates: the source's order does the same.
CALL fresh();
SELECT periods($$(1, 'b', '', 0, 3, 6), (1, 'a', '', 0, 1, 4)$$, $$duplicates => 'first'$$);
SELECT periods($$(2, 'b', '', 0, 3, 6), (2, 'a', '', 0, 1, 4)$$, $$duplicates => 'last'$$);

-- A table's sequence ranks the rows of all loads, so each order gives one history.
CREATE TABLE ranked (n, row) AS VALUES
  (1, $$(1, 'a', '', 1, 1, NULL)$$), (2, $$(1, 'b', '', 2, 3, 8)$$), (3, $$(1, '-', '', 3, 2, 4)$$), (4, $$(1, 'b', '', 4, 7, 10)$$);
CREATE FUNCTION in_order(VARIADIC ranks int[]) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  rank int;
BEGIN
  PERFORM zipper_rollback('t', '-infinity', force => true);
  FOREACH rank IN ARRAY ranks LOOP PERFORM periods(row) FROM ranked WHERE n = rank; END LOOP;
  RETURN story();
END $$;
CALL fresh('k int, v text, n int', $$sequence => 'n'$$);
SELECT in_order(a.n, b.n, c.n, e.n, a.n), count(*) FROM ranked a, ranked b, ranked c, ranked e
WHERE a.n + b.n + c.n + e.n = 10 AND a.n * b.n * c.n * e.n = 24 GROUP BY 1;
-- A row that loses throughout counts as unchanged. A row without an end meets the ranks of a period's start.
SELECT periods($$(1, 'z', '', 2, 7, 9)$$);
INSERT INTO t VALUES (1, 'loses', 2, d(2)), (1, 'wins', 5, d(5));
SELECT story();

-- partial, ignore_nulls and unchanged_marker keep the values of each version that the row covers, however late it is.
CALL fresh($$k int, v text, w text DEFAULT 'new'$$);
SELECT periods($$(1, 'a', 'p', 0, 1, 3), (1, 'b', 'q', 0, 4, 6), (1, 'c', 'r', 0, 9, NULL)$$);
BEGIN;
SELECT periods($$(1, 'x', '', 0, 2, 9)$$, 'partial => true', 'k, v');
ROLLBACK;
BEGIN;
SELECT periods($$(1, 'x', NULL, 0, 2, 9)$$, 'ignore_nulls => true');
ROLLBACK;
SELECT periods($$(1, '?', 'z', 0, 2, 5)$$, $$unchanged_marker => '?'$$);
-- Where it overlaps a lower row, it keeps that one's.
SELECT periods($$(1, 'l', 'low', 1, 10, 12), (1, 'h', NULL, 2, 12, 14)$$, $$ignore_nulls => true, sequence_column => 'n'$$);
-- missing_columns
SELECT periods($$(2, 'x', '', 0, 1, 2)$$, $$missing_columns => 'null'$$, 'k, v') LIKE '%2: x/NULL 1-2';

-- max_rejected: a bad value, an empty period, a failed constraint, and both rows of an overlap, each listed once.
CALL fresh($$k int, v text CHECK (v <> 'bad'), w int$$);
SELECT periods($$(1, 'a', 'one', 0, 1, 2), (1, 'a', '1', 0, 3, 4), (2, 'a', '1', 0, 5, 3), (3, 'bad', '1', 0, 1, 2),
                 (4, 'a', '1', 0, 1, 4), (4, 'b', '1', 0, 3, 6), (4, 'c', '1', 0, 8, 9)$$, 'max_rejected => 5');
SELECT reason FROM zipper_rejects('t');
-- A lower row stands in for a rejected one.
SELECT periods($$(5, 'a', '1', 1, 2, 3), (5, 'bad', '1', 2, 1, 6)$$, $$max_rejected => 1, sequence_column => 'n'$$);
SELECT periods($$(6, 'a', '1', 0, 1, 4), (6, 'b', '1', 0, 3, 6)$$, 'max_rejected => 1');

-- A time of deletion cuts a row short, and the rest of its period becomes a gap. deleted_values works as for any row.
CALL fresh();
INSERT INTO t SELECT k, 'old', d(1) FROM generate_series(1, 4) k;
SELECT load($$SELECT k, 'a' v, d(3) a, d(8) b, d(gone) gone FROM (VALUES (1, 5), (2, 2), (3, 20), (4, NULL)) r (k, gone)$$, NULL,
            $$date_column => 'a', end_column => 'b', deleted_column => 'gone'$$), story();
SELECT load($$SELECT 4 k, 'a' v, d(5) a, d(6) b, 'D' op$$, NULL,
            $$date_column => 'a', end_column => 'b', deleted_column => 'op', deleted_values => '{D}'$$), story();

-- A snapshot closes, at each start in the load, the keys that have no row in force then. at picks the rows of one start.
CALL fresh();
INSERT INTO t SELECT k, 'old', d(1) FROM generate_series(1, 3) k;
BEGIN;
SELECT periods($$(1, 'a', '', 0, 3, 9), (2, 'b', '', 0, 5, 6)$$, $$mode => 'snapshot'$$);
-- It is remembered: a late key holds only until then.
SELECT play('insert 2 4=late'), story();
ROLLBACK;
SELECT periods($$(1, 'a', '', 0, 3, 9), (2, 'b', '', 0, 5, 6)$$, $$mode => 'snapshot'$$, day => 5);
-- A rejected row keeps its key open, and a scope limits the rest.
DROP TABLE t;
CREATE TABLE t (w text, k int, v int);
SELECT zipper_track('t', 'w, k');
INSERT INTO t VALUES ('north', 1, 0, d(1)), ('north', 2, 0, d(1)), ('north', 3, 0, d(1)), ('south', 1, 0, d(1));
SELECT periods($$(1, '7', 'north', 0, 3, 4), (2, 'bad', 'north', 0, 3, 4)$$, $$mode => 'snapshot', scope => 'w', max_rejected => 1$$);

-- missing_at closes the keys that have no row at all.
CALL fresh();
INSERT INTO t SELECT k, 'old', d(1) FROM generate_series(1, 2) k;
SELECT periods($$(1, 'a', '', 0, 2, 3)$$, 'missing_at => d(6)');

-- The guards count the keys that were in force at each snapshot.
CALL fresh();
INSERT INTO t SELECT k, 'old', d(1) FROM generate_series(1, 30) k;
SELECT refusal($q$SELECT periods($$(1, 'a', '', 0, 2, NULL), (2, 'a', '', 0, 4, NULL)$$, $$mode => 'snapshot'$$)$q$);
SELECT refusal($q$SELECT periods($$(1, 'a', '', 0, 2, NULL)$$, 'missing_at => d(6)')$q$);
SELECT split_part(periods($$(1, 'a', '', 0, 2, NULL)$$, $$mode => 'snapshot', force => true, dry_run => true$$), '|', 1);

-- extra_columns, and a trigger that sees a row's period and what it keeps.
CALL fresh();
SELECT load($$SELECT 1 k, 'a' v, 'p' w, d(1) a, d(9) b$$, NULL, $$date_column => 'a', end_column => 'b', extra_columns => 'add'$$);
CREATE FUNCTION label() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  NEW.v := concat(NEW.v, NEW.w, NEW.end_date - NEW.start_date + 1);
  RETURN NEW;
END $$;
CREATE TRIGGER label BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION label();
SELECT periods($$(1, 'b', NULL, 0, 3, 5)$$, 'ignore_nulls => true');
\i sql/include/loading_end.sql
