-- zipper_restore on a followed table.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

-- Identity and generated columns, a foreign key to the table itself, and unique values that pass between rows.
CREATE TABLE staff (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, boss int REFERENCES staff ON DELETE CASCADE,
  mail text NOT NULL UNIQUE CHECK (mail LIKE '%@%'), shout text GENERATED ALWAYS AS (upper(mail)) STORED);
INSERT INTO staff (boss, mail) VALUES (3, 'a@x'), (1, 'b@x'), (NULL, 'c@x'), (3, 'd@x');
SELECT now() AS before_following \gset
SELECT zipper_follow('staff');
SELECT now() AS good \gset
CREATE TABLE saved AS TABLE staff;
INSERT INTO staff (mail) VALUES ('e@x');
UPDATE staff SET boss = 5 WHERE id IN (2, 4);
DELETE FROM staff WHERE id = 3;
UPDATE staff SET mail = 'a@x' WHERE id = 2;
UPDATE staff SET mail = 'b@x' WHERE id = 5;
SELECT now() AS bad \gset
SELECT * FROM zipper_restore('staff', :'good', dry_run => true);
SELECT left(outcome(format($$SELECT zipper_restore('staff', %L, '{"id": 1}')$$, :'good')), 5) AS one_key_alone;
SELECT * FROM zipper_restore('staff', :'good');
SELECT differences('TABLE staff', 'TABLE saved');
SELECT change, columns FROM zipper_history('staff', '{"id": 2}');
SELECT * FROM zipper_restore('staff', :'good');
SELECT * FROM zipper_restore('staff', :'bad', '{"id": 3}');
SELECT action, inserted, updated, deleted FROM zipper_loads('staff_history') WHERE action = 'restore';

-- What the history cannot answer for
SELECT left(outcome(format('SELECT zipper_restore(%L, %L)', relation, at)), 44)
FROM (VALUES ('staff', :'before_following'), ('staff_history', :'good')) calls (relation, at);
SELECT FROM zipper_prune('staff_history', :'bad');
SELECT left(outcome(format($$SELECT zipper_restore('staff', %L)$$, :'good')), 5) AS pruned;

-- A table that was empty when following began can go back to that. A row that was erased from the history stays.
CREATE TABLE tags (tag text PRIMARY KEY);
SELECT zipper_follow('tags');
SELECT now() AS good \gset
INSERT INTO tags VALUES ('new'), ('erased');
SELECT FROM zipper_erase('tags_history', '{"tag": "erased"}');
SELECT * FROM zipper_restore('tags', :'good');
TABLE tags;
-- Once it is written again it has a version, but is still no new row.
UPDATE tags SET tag = tag;
SELECT * FROM zipper_restore('tags', :'good', dry_run => true);

-- Rows swap the values of every kind of unique index. The history shows no value that they had on the way.
CREATE TABLE lists (id int PRIMARY KEY);
INSERT INTO lists VALUES (1);
CREATE TABLE items (id int PRIMARY KEY, list int NOT NULL REFERENCES lists, place smallint NOT NULL CHECK (place > 0),
  name varchar(20) NOT NULL, code text UNIQUE, token uuid NOT NULL UNIQUE, day date NOT NULL UNIQUE DEFERRABLE,
  UNIQUE (place, list));
CREATE UNIQUE INDEX ON items (lower(name));
CREATE FUNCTION fill(shift int) RETURNS void LANGUAGE sql AS $$
  DELETE FROM items;
  INSERT INTO items SELECT id, 1, n, 'name ' || n, n, md5(n::text)::uuid, date '2020-01-01' + n
  FROM generate_series(1, 5) id, LATERAL (SELECT (id + shift) % 5 + 1) shifted (n)
$$;
SELECT fill(0), zipper_follow('items');
SELECT zipper_track('items_history', journal => true);
SELECT now() AS good \gset
CREATE TABLE saved_items AS TABLE items;
SELECT fill(2);
SELECT * FROM zipper_restore('items', :'good');
SELECT differences('TABLE items', 'TABLE saved_items'), count(*) AS versions FROM items_history;
SELECT action, count(*) FILTER (WHERE change = 'insert') - count(*) FILTER (WHERE change = 'delete') AS versions_added
FROM zipper_journal('items_history') JOIN zipper_feed('items_history') f USING (load_id) GROUP BY action, f.seq ORDER BY f.seq;
-- Where the table allows no value to step aside to, nothing changes.
SELECT fill(1);
ALTER TABLE items ADD CHECK (place <= 5);
SELECT left(outcome(format($$SELECT zipper_restore('items', %L)$$, :'good')), 5);
SELECT array_agg(place ORDER BY id) FROM items;

-- Columns that came, went or were retyped since. The table's triggers fire, under the caller's search_path.
CREATE DOMAIN needed AS text NOT NULL DEFAULT 'none';
CREATE TABLE goods (id int PRIMARY KEY, name text, dropped int, size text, touched int);
INSERT INTO goods VALUES (1, 'rye', 1, 'big', 0), (2, 'tea', 2, 'small', 0), (3, 'oat', 3, NULL, 0);
SELECT zipper_follow('goods', on_alter => 'version', ignore => 'touched');
SELECT now() AS good \gset
CREATE TABLE fired (event text);
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO fired VALUES (TG_OP || ' ' || NEW.id);
  NEW.touched := 1;
  RETURN NEW;
END $$;
DELETE FROM goods WHERE id = 2;
ALTER TABLE goods DROP dropped, ADD optional int, ADD stock int NOT NULL DEFAULT 7, ADD origin needed,
  ADD number int GENERATED ALWAYS AS IDENTITY, ALTER size TYPE int USING length(size);
UPDATE goods SET name = 'spoilt', optional = 1, stock = 8, origin = 'far' WHERE id = 1;
CREATE TRIGGER touch BEFORE INSERT OR UPDATE ON goods FOR EACH ROW EXECUTE FUNCTION touch();
SELECT * FROM zipper_restore('goods', :'good');
SELECT * FROM goods ORDER BY id;
SELECT * FROM zipper_restore('goods', :'good');
TABLE fired;

-- Excluded columns keep their values or take their defaults, also under the name of one of the history's own.
CREATE TABLE logins (id int PRIMARY KEY, mail text, hash text NOT NULL DEFAULT 'locked', closed_by text, cents int, old int);
INSERT INTO logins VALUES (1, 'a', 'x', 'me', 1, 1), (2, 'b', 'y', 'me', 2, 2);
SELECT zipper_follow('logins', exclude => 'hash, closed_by', audit => true, on_alter => 'in_place');
ALTER TABLE logins ALTER cents TYPE bigint USING cents * 10;
UPDATE logins SET mail = upper(mail);
SELECT now() AS good \gset
UPDATE logins SET mail = 'spoilt', hash = 'z', closed_by = 'you';
DELETE FROM logins WHERE id = 2;
ALTER TABLE logins DROP old, ADD plan text DEFAULT 'free', ALTER cents TYPE numeric USING cents * 10;
SET zipper.actor = 'support';
SELECT * FROM zipper_restore('logins', :'good');
RESET zipper.actor;
SELECT * FROM logins ORDER BY id;
SELECT change, actor FROM zipper_history('logins', '{"id": 2}') ORDER BY at DESC LIMIT 1;
SELECT count(*) FROM zipper_check('logins_history');

-- Partitions, a key of two columns, and names that need quotes
CREATE TABLE "Parted" ("K k" int, p text, s json, PRIMARY KEY ("K k", p)) PARTITION BY LIST (p);
CREATE TABLE part_a PARTITION OF "Parted" FOR VALUES IN ('a');
CREATE TABLE part_b PARTITION OF "Parted" DEFAULT;
INSERT INTO "Parted" VALUES (1, 'a', '1'), (2, 'a', '2'), (1, 'b', '3');
SELECT zipper_follow('"Parted"');
SELECT now() AS good \gset
UPDATE "Parted" SET p = 'c' WHERE "K k" = 2;
UPDATE "Parted" SET s = '0';
SELECT * FROM zipper_restore('"Parted"', :'good', '{"K k": 1, "p": "b"}');
SELECT left(outcome(format($$SELECT zipper_restore('part_a', %L)$$, :'good')), 5) AS a_partition;

-- The caller needs to read the history, and to write to the table.
CREATE ROLE regress_reverter;
GRANT SELECT, INSERT, UPDATE ON "Parted" TO regress_reverter;
SELECT format($$SELECT zipper_restore('"Parted"', %L)$$, :'good') AS call \gset
\set try 'SET ROLE regress_reverter; SELECT outcome(:''call''); RESET ROLE;'
:try
GRANT SELECT ON "Parted_history" TO regress_reverter;
:try
GRANT DELETE ON "Parted" TO regress_reverter;
ALTER TABLE "Parted_history" ENABLE ROW LEVEL SECURITY;
:try
ALTER TABLE "Parted_history" DISABLE ROW LEVEL SECURITY;
:try
SELECT * FROM "Parted" ORDER BY 1, 2;

DROP SCHEMA reading CASCADE;
DROP ROLE regress_reverter;
