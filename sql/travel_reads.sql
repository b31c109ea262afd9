-- While travelling, every way of reading a followed table sees the travel time.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
\set ECHO none
\i sql/include/reading.sql
\set ECHO all

CREATE DOMAIN amount AS int NOT NULL;
CREATE TABLE items (id int PRIMARY KEY, gone int, name text COLLATE "C", price amount, twice int GENERATED ALWAYS AS (price * 2) STORED);
ALTER TABLE items DROP gone;
CREATE TABLE sales (id int, region text, item int, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
CREATE TABLE sales_north PARTITION OF sales FOR VALUES IN ('north');
CREATE TABLE sales_rest (item int, region text NOT NULL, id int NOT NULL);
ALTER TABLE sales ATTACH PARTITION sales_rest DEFAULT;
CREATE TABLE rates (id int PRIMARY KEY, rate int);
SELECT zipper_follow('items'), zipper_follow('sales'), zipper_track('rates', grain => 'timestamptz');
SELECT zipper_create_views('rates'), zipper_create_views('items_history');
CREATE VIEW whole AS SELECT i, i.name FROM items i;
CREATE FUNCTION inlined() RETURNS SETOF items LANGUAGE sql STABLE AS 'SELECT * FROM items';
CREATE FUNCTION atomic() RETURNS bigint LANGUAGE sql STABLE BEGIN ATOMIC SELECT sum(price) FROM items; END;
CREATE FUNCTION folded() RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN (SELECT sum(price) FROM items); END';
CREATE FUNCTION label(items) RETURNS text LANGUAGE sql AS $$ SELECT $1.name || $1.price $$;
PREPARE total AS SELECT sum(price), folded() FROM items;

INSERT INTO items VALUES (1, 'rye', 0), (2, 'tea', 20);
INSERT INTO sales VALUES (1, 'north', 1), (2, 'south', 2);
INSERT INTO rates VALUES (1, 7);
SELECT clock_timestamp() AS morning \gset
UPDATE items SET price = 5 WHERE id = 1;
DELETE FROM items WHERE id = 2;
INSERT INTO items VALUES (3, 'oat', 300);
UPDATE sales SET region = 'north';
UPDATE rates SET rate = 8;
SELECT clock_timestamp() AS noon \gset
TRUNCATE sales;
ALTER DOMAIN amount ADD CHECK (VALUE > 0);
EXECUTE total;

SELECT zipper_travel_time() IS NULL;
SELECT zipper_travel(:'morning');
SELECT zipper_travel_time() = :'morning';
SELECT * FROM items ORDER BY id;
SELECT * FROM whole ORDER BY name;
SELECT i.label, to_jsonb(i), pg_typeof(price) FROM reading.items i (key) ORDER BY key;
SELECT (SELECT sum(price) FROM inlined()), atomic(), folded();
EXECUTE total;
SELECT i.name, count(s.id), i FROM sales s FULL JOIN items i ON s.item = i.id AND s.id = 1 GROUP BY i.id ORDER BY 1;
WITH RECURSIVE next AS (SELECT min(id) AS id FROM items UNION SELECT i.id FROM next, items i WHERE i.id = next.id + 1)
  SELECT id FROM next UNION ALL SELECT id FROM sales WHERE EXISTS (SELECT FROM items WHERE id = item AND price > 0);
COPY items TO STDOUT;
COPY items (price, id) TO STDOUT (FORMAT csv, HEADER);
COPY items (twice) TO STDOUT;
SELECT in_plan('SELECT * FROM items WHERE id = 1', 'Relation Name');

-- A partition shows its part, and a partitioned table has no rows of its own.
TABLE sales_north;
COPY sales_rest TO STDOUT;
SELECT count(*) FROM ONLY sales;

-- Tracked tables and histories stay as they are, but their views of one time travel.
SET zipper.asof = '2000-01-01';
SELECT (SELECT count(*) FROM rates), (SELECT rate FROM rates_current), (SELECT rate FROM rates_asof);
SELECT (SELECT count(*) FROM items_history), (SELECT sum(price) FROM items_history_current);
SELECT rate FROM rates r WHERE zipper_asof(r, timestamptz 'infinity');
SELECT count(*) FROM zipper_check('items_history');
RESET zipper.asof;

-- Another time, and the ways back: the end of a local journey, a rollback, and NULL.
BEGIN;
SELECT zipper_travel(:'noon', local => true);
EXECUTE total;
SELECT count(*) FROM sales;
COMMIT;
EXECUTE total;
SELECT zipper_travel(NULL);
BEGIN;
SELECT zipper_travel(:'morning');
ROLLBACK;
EXECUTE total;
SELECT zipper_travel(:'morning', local => true);

-- A cursor keeps its time. It is refused where a function would bring in another.
CREATE FUNCTION price_of(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT price FROM items WHERE id = $1); END';
BEGIN;
SELECT zipper_travel(:'morning', true);
DECLARE plain CURSOR FOR SELECT id FROM items ORDER BY id;
DECLARE calling CURSOR FOR SELECT price_of(id) FROM items;
SELECT zipper_travel(NULL, true);
FETCH ALL plain;
FETCH ALL calling;
ROLLBACK;

-- A function may travel from time to time, and write once it is back.
CREATE TABLE marks (at timestamptz);
INSERT INTO marks VALUES (:'morning'), (:'noon');
DO $$
DECLARE
  mark timestamptz;
  totals bigint[];
BEGIN
  FOR mark IN SELECT at FROM marks ORDER BY at LOOP
    PERFORM zipper_travel(mark, local => true);
    totals := totals || (SELECT sum(price) FROM items);
  END LOOP;
  PERFORM zipper_travel(NULL, local => true);
  DELETE FROM marks;
  RAISE WARNING '%', totals;
END $$;

-- Some releases plan all of an SQL function before they run any of it. The result is the past or an error.
CREATE FUNCTION sum_at(timestamptz) RETURNS bigint LANGUAGE sql AS
  'SELECT zipper_travel($1, true); SELECT sum(price) FROM items';
SELECT left(outcome(format('SELECT 1 / (sum_at(%L) = 20)::int', :'morning')), 5) IN ('ok', '55000');

-- Columns that the past does not have are NULL, also in the rows of a view that is older than they are.
CREATE TABLE notes (id int PRIMARY KEY, secret text, seen int);
SELECT zipper_follow('notes', exclude => 'secret', ignore => 'seen');
CREATE VIEW whole_notes AS SELECT n FROM notes n;
INSERT INTO notes VALUES (1, 'x', 0);
SELECT clock_timestamp() AS before \gset
ALTER TABLE notes ADD weight amount DEFAULT 3, ADD number serial;
SELECT clock_timestamp() AS after \gset
ALTER TABLE notes RENAME number TO rank;
SET client_min_messages = notice;
SELECT zipper_travel(:'before');
SELECT id FROM notes;
TABLE notes;
SELECT zipper_travel(:'after');
TABLE whole_notes;
SELECT zipper_travel(NULL);
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY heavy ON notes USING (EXISTS (SELECT WHERE weight > 1));
CREATE ROLE regress_reader;
GRANT SELECT ON notes, notes_history TO regress_reader;
SELECT zipper_travel(:'before');
SET ROLE regress_reader;
SELECT id FROM notes;
RESET ROLE;
SELECT zipper_travel(NULL);
SET client_min_messages = warning;

-- A retyped column is cast to today's type, unless the change gave it other values.
CREATE TABLE parts (id int PRIMARY KEY, size numeric, label text, price numeric);
SELECT zipper_follow('parts');
INSERT INTO parts VALUES (1, 1.4, 'longer', 2.5), (2, 7, 'gone', 1);
SELECT clock_timestamp() AS old \gset
DELETE FROM parts WHERE id = 2;
ALTER TABLE parts ALTER id TYPE bigint, ALTER size TYPE int, ALTER label TYPE varchar(4) USING left(label, 4),
  ALTER price TYPE int USING price * 100;
SELECT clock_timestamp() AS new \gset
UPDATE parts SET price = 0;
SELECT zipper_travel(:'old');
SELECT id, size, label FROM parts ORDER BY label;
SELECT price FROM parts;
SELECT zipper_travel(:'new');
TABLE parts;
SELECT zipper_travel(NULL);

DROP SCHEMA reading CASCADE;
DROP ROLE regress_reader;
