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

-- The prune of a history that began later cuts nothing from earlier times.
CREATE TABLE late (id int PRIMARY KEY);
INSERT INTO late VALUES (1);
SELECT zipper_follow('late');
SELECT FROM zipper_prune('late', :'third');
SELECT relations FROM zipper_transactions(:'first') WHERE 'late'::regclass = ANY (relations);
SELECT FROM zipper_prune('late', now());
SELECT count(*) > 0 FROM zipper_transactions(:'first', :'third');
SELECT count(*) > 0 FROM zipper_transactions('-infinity', :'third');
SELECT count(*) > 0 FROM zipper_transaction(:'first');
SELECT left(outcome(format('SELECT zipper_transactions(%L)', :'first')), 34);
DROP TABLE late, late_history;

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

DROP TABLE daily, daily_history;

-- A gap is told of, and what changed in it is listed at its end.
SELECT clock_timestamp() AS later \gset
ALTER TABLE local DISABLE TRIGGER USER;
INSERT INTO local VALUES (2);
INSERT INTO local VALUES (3);
ALTER TABLE local ENABLE TRIGGER USER;
SELECT relations, inserted FROM zipper_transactions(:'later');

-- A recent transaction is found without reading the history, with statistics or without.
CREATE TABLE large (id int PRIMARY KEY, v int);
INSERT INTO large SELECT id, 0 FROM generate_series(1, 100000) id;
SELECT zipper_follow('large');
CREATE FUNCTION pages_read() RETURNS bigint LANGUAGE sql AS $$
  SELECT sum(pg_stat_get_xact_blocks_fetched(oid))
  FROM pg_class WHERE relname LIKE 'large\_history%' $$;
CREATE FUNCTION list_recent(since timestamptz, OUT changes bigint, OUT reads_little boolean) LANGUAGE plpgsql AS $$
DECLARE
  before bigint := pages_read();
BEGIN
  changes := count(*) FROM zipper_transactions(since), zipper_transaction(at);
  reads_little := pages_read() - before BETWEEN 10 AND 80;
END $$;
UPDATE large SET v = 1 WHERE id % 50 = 0;
SELECT clock_timestamp() AS later \gset
UPDATE large SET v = 2 WHERE id % 10000 = 0;
SELECT * FROM list_recent(:'later');
ANALYZE large_history;
SELECT * FROM list_recent(:'later');

-- Columns that are added or retyped later are no part of a transaction.
CREATE TABLE fees (id int PRIMARY KEY, fee numeric, note text);
INSERT INTO fees VALUES (1, 1.5, 'a'), (2, 1.5, 'a'), (3, 1.5, 'a');
SELECT zipper_follow('fees');
SELECT now() AS before \gset
UPDATE fees SET fee = (ARRAY[2.5, NULL, fee])[id], note = (ARRAY[note, note, 'b'])[id];
SELECT at FROM zipper_transactions(:'before') \gset
ALTER TABLE fees ADD token uuid DEFAULT gen_random_uuid(), ADD tier int DEFAULT 1;
SELECT key, columns FROM zipper_transaction(:'at');
SELECT key, columns FROM zipper_diff('fees', :'before', :'at');
SELECT key, columns FROM zipper_diff('fees', :'before', now());
ALTER TABLE fees ALTER fee TYPE int;
SELECT key, columns FROM zipper_transaction(:'at');
-- The filling of a column shows, also once that has taken over another's name.
ALTER TABLE fees ADD remark text;
UPDATE fees SET remark = note WHERE id = 1;
SELECT max(at) AS at FROM zipper_transactions(:'before') \gset
ALTER TABLE fees DROP note;
ALTER TABLE fees RENAME remark TO note;
SELECT key, columns FROM zipper_transaction(:'at');

DROP SCHEMA reading CASCADE;
DROP ROLE regress_auditor;
