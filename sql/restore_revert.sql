-- zipper_revert.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\i :source/sql/include/restoring.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\set changes 'relation, change, key, columns, old - ''{start_date,end_date}''::text[], new - ''{start_date,end_date}''::text[]'

CREATE TABLE customers (id int PRIMARY KEY, name text, city text, seen int);
CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers ON DELETE CASCADE, item text);
INSERT INTO customers VALUES (1, 'Ada', 'Oslo', 0), (2, 'Bo', 'Bern', 0);
INSERT INTO orders VALUES (10, 1, 'rye'), (20, 2, 'tea');
SELECT zipper_follow('customers', ignore => 'seen'), zipper_follow('orders');

-- Later edits of other columns and rows stay. The result is the revert's own changes, and a dry run writes nothing.
BEGIN;
UPDATE customers SET city = 'nowhere' WHERE id = 1;
DELETE FROM customers WHERE id = 2;
INSERT INTO customers VALUES (3, 'Cy', 'Lima', 0);
COMMIT;
SELECT FROM mark('bad');
UPDATE customers SET name = 'Ada L.', seen = 7 WHERE id = 1;
INSERT INTO orders VALUES (11, 1, 'oat');
SELECT rows_of('customers', 'orders') AS spoilt, last_transaction() AS latest \gset
SELECT :changes FROM zipper_revert(at('bad'), dry_run => true);
SELECT rows_of('customers', 'orders') = :'spoilt', last_transaction() = :'latest';
CREATE TABLE listed AS SELECT * FROM zipper_revert(at('bad'));
SELECT FROM mark('revert');
SELECT rows_of('customers', 'orders');
SELECT differences($$SELECT relation, change, key, columns, old - '{start_date,end_date}'::text[], new - 'start_date' FROM listed$$,
  $$SELECT relation, change, key, columns, old - '{start_date,end_date}'::text[], new - 'start_date' FROM zipper_transaction(at('revert'))$$);
SELECT action, at = at('bad'), inserted, updated, deleted FROM zipper_loads('customers_history') WHERE action = 'revert';

-- It cannot be done twice, and reverting the revert gives the first state again.
SELECT try($$zipper_revert(at('bad'), %s)$$);
SELECT try($$zipper_revert(at('revert'), %s)$$), rows_of('customers', 'orders') = :'spoilt';

-- Each kind of conflict names the first transaction that caused it, and force goes on.
CREATE TABLE cases (name text, bad text, later text);
INSERT INTO cases VALUES
  ('same value', $$UPDATE customers SET city = 'x' WHERE id = 1$$, $$UPDATE customers SET city = 'y', name = 'A' WHERE id = 1$$),
  ('updated, then deleted', $$UPDATE orders SET item = 'x' WHERE id = 10$$, 'DELETE FROM orders WHERE id = 10'),
  ('inserted, then updated', $$INSERT INTO orders VALUES (12, 1, 'x')$$, $$UPDATE orders SET item = 'y' WHERE id = 12$$),
  ('deleted, then inserted', 'DELETE FROM orders WHERE id = 11', $$INSERT INTO orders VALUES (11, 3, 'y')$$),
  ('inserted, then referred to', $$INSERT INTO customers VALUES (4, 'Di', 'Kiel', 0)$$, $$INSERT INTO orders VALUES (40, 4, 'y')$$);
SELECT bad, $$SELECT FROM mark('bad')$$, later, $$SELECT FROM mark('later')$$, $$UPDATE orders SET item = 'z' WHERE id = 40$$,
  format($f$SELECT %L, try($$zipper_revert(at('bad'), %%s)$$)$f$, name),
  $f$SELECT try($$zipper_revert(at('bad'), %s, force => true)$$), rows_of('customers', 'orders')$f$ FROM cases \set ECHO none
\gexec
\set ECHO all

-- A forced revert lists what it cascades to, and leaves out what its transaction wrote before.
INSERT INTO customers VALUES (5, 'Ed', 'Rome', 0);
SELECT FROM mark('bad');
INSERT INTO orders VALUES (50, 5, 'fig');
BEGIN;
UPDATE orders SET item = 'earlier';
INSERT INTO orders VALUES (51, 5, 'unseen');
SELECT :changes FROM zipper_revert(at('bad'), force => true);
COMMIT;

-- A change of key, which cascades
CREATE TABLE shelves (code text PRIMARY KEY);
CREATE TABLE boxes (id int PRIMARY KEY, shelf text NOT NULL REFERENCES shelves ON UPDATE CASCADE ON DELETE CASCADE, secret text);
INSERT INTO shelves VALUES ('a');
INSERT INTO boxes VALUES (1, 'a', 'kept');
SELECT zipper_follow('shelves'), zipper_follow('boxes', exclude => 'secret');
UPDATE shelves SET code = 'b';
SELECT FROM mark('bad');
SELECT try($$zipper_revert(at('bad'), %s)$$), rows_of('shelves', 'boxes');

-- A table without a history
CREATE TABLE notes (box int REFERENCES boxes ON DELETE SET NULL);
INSERT INTO boxes VALUES (2, 'a');
SELECT FROM mark('bad');
INSERT INTO notes VALUES (2);
SELECT try($$zipper_revert(at('bad'), %s)$$);
SELECT try($$zipper_revert(at('bad'), %s, force => true)$$), rows_of('boxes', 'notes');

-- Rows that swapped places in two columns of one unique index, with different columns changed in each
CREATE TABLE seats (id int PRIMARY KEY, line int NOT NULL, place int NOT NULL, UNIQUE (line, place));
INSERT INTO seats VALUES (1, 1, 1), (2, 1, 2), (3, 2, 2), (4, 2, 1);
SELECT zipper_follow('seats');
BEGIN;
UPDATE seats SET line = 9 WHERE id = 1;
UPDATE seats SET line = 1 WHERE id = 4;
UPDATE seats SET place = 1 WHERE id = 3;
UPDATE seats SET line = 2 WHERE id = 2;
UPDATE seats SET line = 1, place = 2 WHERE id = 1;
COMMIT;
SELECT FROM mark('bad');
SELECT try($$zipper_revert(at('bad'), %s)$$), rows_of('seats');

-- Times that are no transaction's, or whose past is not known
SELECT try(format('zipper_revert(%s, %%s)', at)) FROM unnest(ARRAY[
  'NULL', $$'infinity'$$, $$at('bad') + '1 us'$$, $$'2000-01-01'$$, '(SELECT min(start_date) FROM seats_history)']) at;

-- The caller needs the rights on every table that the transaction changed.
CREATE ROLE regress_clerk;
GRANT ALL ON customers, customers_history, orders TO regress_clerk;
BEGIN;
UPDATE customers SET city = 'x';
UPDATE orders SET item = 'x';
COMMIT;
SELECT FROM mark('bad');
\set as_clerk 'SET ROLE regress_clerk; SELECT try($$zipper_revert(at(''bad''), %s)$$); RESET ROLE;'
:as_clerk
GRANT SELECT ON orders_history TO regress_clerk;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
:as_clerk
ALTER TABLE orders DISABLE ROW LEVEL SECURITY;
ALTER TABLE orders_history DISABLE ROW LEVEL SECURITY;
BEGIN READ ONLY;
:as_clerk
COMMIT;
:as_clerk

-- Another table's history may have lost what the transaction did to it.
BEGIN;
UPDATE customers SET city = 'x';
DELETE FROM seats WHERE id = 1;
COMMIT;
SELECT FROM mark('bad');
SELECT FROM zipper_prune('seats_history', now());
SELECT try($$zipper_revert(at('bad'), %s)$$);
SELECT try($$zipper_revert(at('bad'), %s, force => true)$$), rows_of('customers');

DROP SCHEMA reading CASCADE;
DROP ROLE regress_clerk;
