-- zipper_transactions and zipper_transaction know a transaction by its time, in all followed tables.
\set VERBOSITY terse
\pset format unaligned
\set ECHO none
\i sql/include/reading.sql
\set ECHO all

CREATE TABLE customers (id int PRIMARY KEY, name text, seen int);
CREATE TABLE orders (id int, part int, total numeric, PRIMARY KEY (id, part)) PARTITION BY LIST (part);
CREATE TABLE orders_1 PARTITION OF orders FOR VALUES IN (1);
CREATE TABLE orders_2 PARTITION OF orders FOR VALUES IN (2);
CREATE TABLE prices (id int PRIMARY KEY, price int);
SELECT zipper_follow('customers', audit => true, ignore => 'seen'), zipper_follow('orders'), zipper_track('prices');
SELECT clock_timestamp() AS start \gset
CREATE VIEW listed AS SELECT row_number() OVER () AS n, * FROM zipper_transactions(:'start');
GRANT SELECT ON listed TO PUBLIC;

SET zipper.actor = 'ann';
BEGIN;
INSERT INTO customers VALUES (1, 'Ada'), (2, 'Bo');
INSERT INTO orders VALUES (1, 1, 10), (2, 2, 20);
INSERT INTO prices VALUES (1, 1);
COMMIT;
-- These three leave no version.
UPDATE customers SET seen = 1;
UPDATE orders SET total = total;
BEGIN; INSERT INTO orders VALUES (9, 1, 0); DELETE FROM orders WHERE id = 9; COMMIT;
BEGIN;
SET LOCAL zipper.note = 'deploy';
UPDATE customers SET name = 'Ava' WHERE id = 1;
UPDATE customers SET name = 'Eva' WHERE id = 1;
SET LOCAL zipper.actor = 'robot';
DELETE FROM customers WHERE id = 2;
UPDATE orders SET part = 2 WHERE id = 1;
COMMIT;
TRUNCATE orders;
DELETE FROM customers;

SELECT n, actor, note, relations, inserted, updated, deleted FROM listed;
SELECT n, relation, change, key, columns, old - '{start_date, end_date, opened_by, opened_note, closed_by, closed_note}'::text[] AS old,
  coalesce(new -> 'name', new -> 'total') AS new
FROM listed, zipper_transaction(at);

-- The range leaves out its start and holds its end. A time between transactions has no changes.
SELECT at AS first FROM listed WHERE n = 1 \gset
SELECT at AS third FROM listed WHERE n = 3 \gset
SELECT n FROM zipper_transactions(:'first', :'third') JOIN listed USING (at) ORDER BY n;
SELECT count(*) FROM zipper_transactions(:'first', :'first');
SELECT count(*) FROM zipper_transactions('-infinity', 'infinity');
SELECT count(*) FROM zipper_transaction(:'first'::timestamptz + '1 microsecond');
SELECT outcome(call) FROM unnest(ARRAY[
  $$ SELECT zipper_transactions(NULL) $$, $$ SELECT zipper_transactions(now(), '2000-01-01') $$,
  $$ SELECT zipper_transaction(NULL) $$, $$ SELECT zipper_transaction('-infinity') $$]) call;

-- A reader sees the tables and the rows that it may read.
CREATE ROLE regress_auditor;
SET ROLE regress_auditor;
SELECT count(*) FROM listed;
RESET ROLE;
GRANT SELECT ON orders, orders_history TO regress_auditor;
GRANT SELECT (id) ON customers, customers_history TO regress_auditor;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY second ON orders_history USING (id = 2);
SET ROLE regress_auditor;
SELECT n, actor, relations, inserted, updated, deleted FROM listed;
SELECT n, relation, change, key FROM listed, zipper_transaction(at);
RESET ROLE;

-- What a prune has cut is refused, and '-infinity' starts after it.
SELECT FROM zipper_prune('orders_history', :'third');
SELECT left(outcome(format(call, :'first')), 36) FROM unnest(ARRAY[
  $$ SELECT zipper_transactions(%L) $$, $$ SELECT zipper_transaction(%L) $$]) call;
SELECT relations, deleted FROM zipper_transactions('-infinity');
DROP TABLE orders, orders_history;

-- A history of local times gives the same instants in every time zone. One of days is left out, with a warning.
SET TimeZone = 'Asia/Tokyo';
CREATE TABLE local (id int PRIMARY KEY);
CREATE TABLE daily (id int PRIMARY KEY);
SELECT zipper_follow('local', grain => 'timestamp'), zipper_follow('daily', grain => 'date');
SET TimeZone = 'America/Lima';
SELECT clock_timestamp() AS later \gset
BEGIN; INSERT INTO local VALUES (1); INSERT INTO daily VALUES (1); INSERT INTO customers VALUES (3); COMMIT;
SELECT relations, inserted, (SELECT count(*) FROM zipper_transaction(at)) FROM zipper_transactions(:'later');

DROP SCHEMA reading CASCADE;
DROP ROLE regress_auditor;
