-- A history stays with its table's name when a transaction puts another table there.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_swap;
SET search_path = follow_swap, public;
CREATE FUNCTION story(history regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format($q$SELECT (SELECT follows FROM zipper_tables WHERE relation = $1) || ': ' ||
    string_agg(k || v || CASE WHEN zipper_asof(h, now()) THEN '' ELSE ' (closed)' END, ', ' ORDER BY k, start_date) FROM %s h$q$, history) USING history;
END $$;

CREATE TABLE o (k int PRIMARY KEY, v text);
INSERT INTO o VALUES (1, 'a'), (2, 'a');
SELECT zipper_follow('o');

-- A rebuilt table, here with a wider key. Rows that are the same get no version, and there is no gap.
CREATE TABLE o_new (k bigint PRIMARY KEY, v text);
INSERT INTO o_new VALUES (1, 'a'), (2, 'b');
BEGIN;
ALTER TABLE o RENAME TO o_old;
ALTER TABLE o_new RENAME TO o;
COMMIT;
UPDATE o_old SET v = 'old';
INSERT INTO o VALUES (3, 'c');
SELECT story('o_history'), (SELECT count(*) FROM zipper_gaps('o'));
DROP TABLE o_old;

-- Dropped and made again, with the rows and the key coming later.
BEGIN;
CREATE TEMP TABLE kept ON COMMIT DROP AS TABLE o;
DROP TABLE o;
CREATE TABLE o (k bigint, v text);
ALTER TABLE o ADD PRIMARY KEY (k);
INSERT INTO o SELECT * FROM kept WHERE k < 3;
COMMIT;
SELECT story('o_history');

-- A swap that is rolled back, and a plain rename.
BEGIN;
SAVEPOINT s;
ALTER TABLE o RENAME TO o_old;
CREATE TABLE o (LIKE o_old INCLUDING ALL);
ROLLBACK TO s;
ALTER TABLE o RENAME TO orders;
COMMIT;
CREATE TABLE o (LIKE orders INCLUDING ALL);
SELECT story('o_history');
DROP TABLE o;
ALTER TABLE orders RENAME TO o;

-- Two followed tables trade names, and each name keeps its history.
CREATE TABLE p (k bigint PRIMARY KEY, v text);
INSERT INTO p VALUES (1, 'p');
SELECT zipper_follow('p');
BEGIN;
ALTER TABLE o RENAME TO third;
ALTER TABLE p RENAME TO o;
ALTER TABLE third RENAME TO p;
COMMIT;
SELECT story('o_history') UNION ALL SELECT story('p_history');

-- A history that is renamed along stays with its table.
BEGIN;
ALTER TABLE p RENAME TO archive;
ALTER TABLE p_history RENAME TO archive_history;
CREATE TABLE p (LIKE archive INCLUDING ALL);
COMMIT;
SELECT follows FROM zipper_tables WHERE relation = 'archive_history'::regclass;

-- A table with another key cannot take over, which the commit says.
BEGIN;
ALTER TABLE o RENAME TO o_old;
CREATE TABLE o (k bigint, v text PRIMARY KEY);
COMMIT;
SELECT follows FROM zipper_tables WHERE relation = 'o_history'::regclass;

-- Whole schemas are swapped.
CREATE SCHEMA follow_swap_live CREATE TABLE t (k int PRIMARY KEY, v text);
CREATE SCHEMA follow_swap_next CREATE TABLE t (k int PRIMARY KEY, v text);
SELECT zipper_follow('follow_swap_live.t');
INSERT INTO follow_swap_live.t VALUES (1, 'a');
INSERT INTO follow_swap_next.t VALUES (1, 'b');
BEGIN;
ALTER SCHEMA follow_swap_live RENAME TO follow_swap_old;
ALTER SCHEMA follow_swap_next RENAME TO follow_swap_live;
COMMIT;
DROP SCHEMA follow_swap_old CASCADE;
SELECT story('follow_swap_live.t_history');

-- In a followed schema the new table has had a history of its own, and the old one gets none.
SELECT count(*) FROM zipper_follow_schema('follow_swap_live');
SET search_path = follow_swap_live, follow_swap, public;
BEGIN;
CREATE TABLE t_new (LIKE t INCLUDING ALL);
INSERT INTO t_new VALUES (1, 'c');
ALTER TABLE t RENAME TO t_old;
ALTER TABLE t_new RENAME TO t;
COMMIT;
ALTER TABLE t_old ADD remark text;
SELECT story('t_history'), to_regclass('t_new_history'), to_regclass('t_old_history');
SELECT count(*) FROM zipper_health WHERE problem IS NOT NULL;

-- The new table belongs to the role that runs the migration, and so then does the history.
CREATE ROLE regress_swap_owner;
GRANT ALL ON SCHEMA follow_swap_live TO regress_swap_owner;
ALTER TABLE t OWNER TO regress_swap_owner;
CREATE TABLE t_next (LIKE t INCLUDING ALL);
INSERT INTO t_next VALUES (1, 'd');
BEGIN;
DROP TABLE t;
ALTER TABLE t_next RENAME TO t;
COMMIT;
SELECT story('t_history'), relowner = current_user::regrole FROM pg_class WHERE oid = 't_history'::regclass;

-- A history that cannot go on gives a warning, also if the new table has one of its own.
CREATE TABLE t_other (name text PRIMARY KEY);
INSERT INTO t_other VALUES ('a');
\set VERBOSITY terse
BEGIN;
DROP TABLE t;
ALTER TABLE t_other RENAME TO t;
COMMIT;

-- A role loses on the history what it had on the old table, unless the new one gives it that by the commit.
SET search_path = follow_swap, public;
CREATE ROLE regress_swap_loser;
CREATE ROLE regress_swap_keeper;
CREATE ROLE regress_swap_auditor;
CREATE TABLE pay (k int PRIMARY KEY, v text);
SELECT zipper_follow('pay');
ALTER TABLE pay OWNER TO regress_swap_owner;
GRANT SELECT ON pay, pay_history TO regress_swap_loser, regress_swap_keeper;
GRANT SELECT (v) ON pay_history TO regress_swap_loser;
GRANT SELECT ON pay_history TO regress_swap_auditor;
BEGIN;
CREATE TABLE pay_new (LIKE pay INCLUDING ALL);
DROP TABLE pay;
ALTER TABLE pay_new RENAME TO pay;
GRANT SELECT ON pay TO regress_swap_keeper;
COMMIT;
SELECT name, has_any_column_privilege('regress_swap_' || name, 'pay_history', 'SELECT')
FROM unnest('{loser,keeper,auditor}'::text[]) name;

DROP SCHEMA follow_swap, follow_swap_live CASCADE;
DROP ROLE regress_swap_owner, regress_swap_loser, regress_swap_keeper, regress_swap_auditor;
