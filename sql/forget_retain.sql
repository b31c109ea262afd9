-- zipper_maintain prunes each table to its retain, and ends where zipper_prune does.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA forget_retain;
SET search_path = forget_retain, public;
-- More versions than one batch takes, in partitions, with a journal, and with evidence and ranks to forget.
CREATE TABLE batched (k int, v int, rank int, start_date date, end_date date) PARTITION BY HASH (k);
CREATE TABLE batched0 PARTITION OF batched FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE batched1 PARTITION OF batched FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO batched
SELECT k, day, 0, current_date - day, CASE day WHEN 20 THEN '9999-12-31' ELSE current_date - day END
FROM generate_series(1, 100) k, generate_series(20, 500) day;
CREATE TABLE whole AS TABLE batched;
SELECT zipper_track('batched', 'k', sequence => 'rank', retain => '30 days'), zipper_track('whole', 'k', sequence => 'rank');
INSERT INTO batched VALUES (200, 1, 1, current_date - 50), (200, 1, 2, current_date - 45), (200, 2, 3, current_date - 40);
INSERT INTO whole VALUES (200, 1, 1, current_date - 50), (200, 1, 2, current_date - 45), (200, 2, 3, current_date - 40);

CREATE TABLE f (k int PRIMARY KEY, v text);
INSERT INTO f VALUES (1, 'a'), (2, 'a');
SELECT zipper_follow('f', retain => '0');
UPDATE f SET v = 'b' WHERE k = 1;

CALL zipper_maintain();
SELECT count(*) FROM whole;
SELECT * FROM zipper_prune('whole', current_date - 30);
SELECT count(*) FROM ((TABLE batched EXCEPT ALL TABLE whole) UNION ALL (TABLE whole EXCEPT ALL TABLE batched)) differing;
SELECT sum(deleted), count(*) > 2 FROM zipper_loads('batched') WHERE action = 'prune';
SELECT count(DISTINCT kept) FROM (
  SELECT array_agg(records::text ORDER BY kind, mask, last, records::text) AS kept FROM zipper_internal.record_store
  WHERE relation::oid IN ('batched'::regclass, 'whole'::regclass) AND kind IN ('e', 'r') GROUP BY relation::oid) each_table;
SELECT complete_since = current_date - 30 FROM zipper_health WHERE relation = 'batched'::regclass;
INSERT INTO batched VALUES (1, 1, 9, current_date - 31);
SELECT k, v FROM f_history ORDER BY k;

-- The setting stays until it is given again, and 1000 years stand for ever.
SELECT zipper_follow('f', audit => true);
UPDATE f SET v = 'c' WHERE k = 1;
CALL zipper_maintain();
SELECT count(*) FROM f_history;
SELECT zipper_follow('f', retain => '1000 years');
UPDATE f SET v = 'd' WHERE k = 1;
CALL zipper_maintain();
SELECT count(*) FROM f_history;

-- It takes only the caller's tables, and one that fails does not keep it from the others.
CREATE TABLE a_dimension (id serial UNIQUE, k int);
SELECT zipper_track('a_dimension', 'k', retain => '1 day');
INSERT INTO a_dimension (k, start_date, end_date) VALUES (1, '2020-01-01', '2020-01-05');
CREATE TABLE fact (id int REFERENCES a_dimension (id));
INSERT INTO fact SELECT id FROM a_dimension;
SELECT zipper_follow('f', retain => '0');
CREATE ROLE regress_zipper_other;
SET ROLE regress_zipper_other;
CALL zipper_maintain();
RESET ROLE;
SELECT count(*) FROM f_history;
CALL zipper_maintain();
SELECT (SELECT count(*) FROM f_history), (SELECT count(*) FROM a_dimension);

SELECT zipper_track('whole', retain => '-1 day');
BEGIN;
CALL zipper_maintain();
ROLLBACK;

DROP SCHEMA forget_retain CASCADE;
DROP ROLE regress_zipper_other;
