-- What every restore does about foreign keys, unique values, sequences and triggers.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\i :source/sql/include/restoring.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\set all 'SELECT try(format(''zipper_restore_all(%L, %L, %%s)'', :''good'', :''tables''));'

-- Tables that refer to each other, both by NOT NULL, come back and go together.
CREATE TABLE stores (id int PRIMARY KEY, manager int NOT NULL);
CREATE TABLE staff (id int PRIMARY KEY, store int NOT NULL REFERENCES stores ON DELETE RESTRICT);
CREATE TABLE shifts (id int PRIMARY KEY, who int NOT NULL REFERENCES staff);
INSERT INTO stores VALUES (1, 1);
INSERT INTO staff VALUES (1, 1);
INSERT INTO shifts VALUES (1, 1);
ALTER TABLE stores ADD FOREIGN KEY (manager) REFERENCES staff;
SELECT zipper_follow('stores'), zipper_follow('staff'), zipper_follow('shifts');
SELECT now() AS good \gset
TRUNCATE stores, staff, shifts;
WITH store AS (INSERT INTO stores VALUES (2, 2)) INSERT INTO staff VALUES (2, 2);
SELECT substring(try(format($$zipper_restore('stores', %L, %%s)$$, :'good')) FROM 'foreign key constraint .*');
SELECT * FROM zipper_restore_all(:'good', dry_run => true);
SELECT * FROM zipper_restore_all(:'good');
SELECT rows_of('stores', 'staff', 'shifts');
SELECT * FROM zipper_restore_all(:'good', '{staff,shifts,staff}');
SELECT count(*) FROM zipper_restore_all(:'good', '{}');
SELECT try(format('zipper_restore_all(%s, %%s)', arguments)) FROM unnest(ARRAY[
  'NULL', $$'2000-01-01'$$, $$now(), '{staff,NULL}'$$, $$now(), '{times}'$$, $$now(), '{staff_history}'$$, $$now(), '{0}'$$]) arguments;

-- A user was made anew with the same address. The post, whose excluded column would be lost with it, only moves.
CREATE TABLE users (id int PRIMARY KEY, mail text NOT NULL UNIQUE);
CREATE TABLE posts (id int PRIMARY KEY, author int NOT NULL REFERENCES users ON DELETE CASCADE, draft text);
INSERT INTO users VALUES (1, 'a@x');
INSERT INTO posts VALUES (1, 1, 'kept');
SELECT zipper_follow('users'), zipper_follow('posts', exclude => 'draft');
SELECT now() AS good, '{users,posts}' AS tables \gset
INSERT INTO users VALUES (2, 'new');
UPDATE posts SET author = 2;
DELETE FROM users WHERE id = 1;
UPDATE users SET mail = 'a@x';
:all
SELECT rows_of('users', 'posts');

-- A cascade must not reach a table without a history, also through one with a history, or past row security.
CREATE TABLE likes (post int REFERENCES posts ON DELETE CASCADE, mail text REFERENCES users (mail) ON UPDATE SET NULL);
ALTER TABLE likes ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE ROLE regress_support;
GRANT ALL ON users, users_history TO regress_support;
INSERT INTO users VALUES (3, 'c@x');
INSERT INTO posts VALUES (3, 3);
INSERT INTO likes VALUES (3, NULL), (1, NULL);
SET ROLE regress_support;
SELECT try(format($$zipper_restore('users', %L, %%s)$$, :'good'));
RESET ROLE;
:all
SELECT try(format($$zipper_restore('users', %L, %%s, force => true)$$, :'good')), rows_of('users', 'posts', 'likes');
UPDATE users SET mail = 'b@x';
UPDATE likes SET mail = 'b@x';
:all
DELETE FROM likes;
:all

-- A dry run also meets a deferred constraint, and an excluded column that cannot be NULL.
CREATE TABLE badges (owner int REFERENCES users DEFERRABLE INITIALLY DEFERRED);
INSERT INTO users VALUES (4, 'd@x');
INSERT INTO badges VALUES (4);
SELECT outcome(format($$SELECT zipper_restore('users', %L, dry_run => true)$$, :'good'));
CREATE TABLE logins (id int PRIMARY KEY, hash text NOT NULL);
INSERT INTO logins VALUES (1, 'x');
SELECT zipper_follow('logins', exclude => 'hash');
SELECT now() AS good, '{logins}' AS tables \gset
DELETE FROM logins;
:all

-- Values pass along a chain in a partial index, in an exclusion constraint and between bounds. Dates pass round a ring.
CREATE TABLE rooms (id int PRIMARY KEY, is_main boolean NOT NULL, booked int4range NOT NULL, EXCLUDE USING gist (booked WITH &&),
  place int NOT NULL UNIQUE CHECK (place BETWEEN 1 AND 7), day date NOT NULL UNIQUE);
CREATE UNIQUE INDEX ON rooms ((true)) WHERE is_main;
INSERT INTO rooms SELECT n, n = 1, int4range(n, n + 1), n * 3 % 7 + 1, date '2020-01-01' + n FROM generate_series(1, 6) n;
SELECT zipper_follow('rooms');
SELECT now() AS good, '{rooms}' AS tables, rows_of('rooms') AS saved \gset
SELECT format('WITH gone AS (DELETE FROM rooms RETURNING *) INSERT INTO rooms SELECT id, %s FROM (TABLE gone ORDER BY id) sorted', columns),
  format($f$SELECT try($$zipper_restore('rooms', %L, %%s)$$)$f$, :'good'), format($$SELECT rows_of('rooms') = %L$$, :'saved')
FROM unnest(ARRAY['id = 6, booked, place, day', 'is_main, int4range(id - 1, id), place, day', 'is_main, booked, place - 1, day',
  $$is_main, booked, place, date '2020-01-08' - id$$]) columns \set ECHO none
\gexec
\set ECHO all

-- Sequences move past the ids that come back, in their own direction, but not in a dry run and never backwards.
CREATE SEQUENCE countdown INCREMENT -1;
CREATE TABLE tickets (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, number serial, rank bigint DEFAULT nextval('countdown'));
INSERT INTO tickets SELECT FROM generate_series(1, 3);
SELECT zipper_follow('tickets');
GRANT ALL ON tickets, tickets_history TO regress_support;
SELECT now() AS good \gset
TRUNCATE tickets RESTART IDENTITY;
ALTER SEQUENCE countdown RESTART;
ALTER SEQUENCE tickets_number_seq RESTART 50;
SELECT * FROM zipper_restore('tickets', :'good', dry_run => true);
SELECT last_value, is_called FROM tickets_id_seq;
SET ROLE regress_support;
SELECT * FROM zipper_restore('tickets', :'good');
RESET ROLE;
INSERT INTO tickets DEFAULT VALUES RETURNING *;

-- Triggers keep totals at two levels, and give each new account a row of settings.
CREATE TABLE accounts (id int PRIMARY KEY, total int NOT NULL DEFAULT 0 CHECK (total >= 0));
CREATE TABLE settings (id serial PRIMARY KEY, account int NOT NULL UNIQUE REFERENCES accounts ON DELETE CASCADE, theme text);
CREATE TABLE bills (id int PRIMARY KEY, account int REFERENCES accounts ON DELETE CASCADE, amount int NOT NULL DEFAULT 0);
CREATE TABLE lines (id int PRIMARY KEY, bill int REFERENCES bills ON DELETE CASCADE, amount int NOT NULL);
CREATE FUNCTION add_up() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_TABLE_NAME = 'accounts' THEN
    INSERT INTO settings (account) VALUES (NEW.id);
  ELSIF TG_TABLE_NAME = 'bills' THEN
    UPDATE accounts SET total = total + coalesce(NEW.amount, 0) - coalesce(OLD.amount, 0) WHERE id = coalesce(NEW.account, OLD.account);
  ELSE
    UPDATE bills SET amount = amount + coalesce(NEW.amount, 0) - coalesce(OLD.amount, 0) WHERE id = coalesce(NEW.bill, OLD.bill);
  END IF;
  RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER add_up AFTER INSERT ON accounts FOR EACH ROW EXECUTE FUNCTION add_up();
CREATE TRIGGER add_up AFTER INSERT OR UPDATE OR DELETE ON bills FOR EACH ROW EXECUTE FUNCTION add_up();
CREATE TRIGGER add_up BEFORE INSERT OR UPDATE OR DELETE ON lines FOR EACH ROW EXECUTE FUNCTION add_up();
INSERT INTO accounts VALUES (1), (2);
UPDATE settings SET theme = 'dark';
INSERT INTO bills VALUES (1, 1), (2, 1), (3, 2);
INSERT INTO lines VALUES (1, 1, 5), (2, 1, 10), (3, 2, 20), (4, 3, 40);
SELECT zipper_follow(name) FROM unnest('{accounts,settings,bills,lines}'::regclass[]) name;
\set shop 'rows_of(''accounts'', ''settings'', ''bills'', ''lines'')'
SELECT now() AS good, '{accounts,settings,bills,lines}' AS tables, :shop AS saved \gset
DELETE FROM accounts WHERE id = 1;
UPDATE lines SET amount = 400;
:all
SELECT :shop = :'saved', :shop;

-- They also come out right when the tables are restored one by one, but only in rows that were restored.
DELETE FROM accounts;
SELECT * FROM zipper_restore('accounts', :'good');
SELECT * FROM zipper_restore('bills', :'good');
SELECT * FROM zipper_restore('lines', :'good');
SELECT * FROM zipper_restore('settings', :'good');
SELECT :shop = :'saved';
DELETE FROM accounts;
SELECT sum(inserted) FROM unnest('{accounts,bills,lines,settings}'::regclass[]) name, zipper_restore(name, :'good');
SELECT :shop = :'saved';
SELECT now() AS good \gset
DELETE FROM lines WHERE id = 4;
INSERT INTO lines VALUES (5, 3, 40);
SELECT * FROM zipper_restore('lines', :'good', '{"id": 4}');
SELECT rows_of('accounts', 'bills');

-- related brings back one account with its rows. Other accounts, and rows that came since, stay as they are.
SELECT now() AS good \gset
DELETE FROM accounts WHERE id = 1;
INSERT INTO bills VALUES (4, 2);
UPDATE settings SET theme = 'light';
SELECT * FROM zipper_restore('accounts', :'good', '{"id": 1}', related => true);
SELECT :shop;
-- So does a revert, and its own revert gives the first state again.
SELECT :shop AS saved \gset
DELETE FROM accounts WHERE id = 1;
SELECT :shop AS spoilt \gset
SELECT count(*) FROM zipper_revert(last_transaction());
SELECT :shop = :'saved';
SELECT count(*) FROM zipper_revert(last_transaction());
SELECT :shop = :'spoilt';
-- A deferred trigger would add to the totals at the commit. Another one checks them, which it cannot do earlier.
SELECT count(*) FROM zipper_revert(last_transaction());
DROP TRIGGER add_up ON lines;
CREATE CONSTRAINT TRIGGER add_up AFTER INSERT OR UPDATE OR DELETE ON lines INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION add_up();
CREATE FUNCTION balance() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT sum(total) FROM accounts) <> (SELECT sum(amount) FROM lines) THEN RAISE 'out of balance'; END IF;
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER balance AFTER UPDATE ON accounts INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION balance();
DELETE FROM accounts WHERE id = 1;
SELECT FROM mark('bad');
SELECT try($$zipper_revert(at('bad'), %s)$$);
SELECT :shop = :'saved';

-- Rows may refer to each other in a ring. A table without a history is named.
CREATE TABLE folders (id int PRIMARY KEY, parent int REFERENCES folders ON DELETE CASCADE);
CREATE TABLE pins (folder int REFERENCES folders);
INSERT INTO folders VALUES (1, 3), (2, 1), (3, 2), (4, 3), (5, NULL);
SELECT zipper_follow('folders');
SELECT now() AS good \gset
DELETE FROM folders;
SELECT * FROM zipper_restore('folders', :'good', '{"id": 2}', related => true);
SELECT rows_of('folders');

-- columns sets only those, and no row comes or goes.
CREATE TABLE goods (id int PRIMARY KEY, name text, "Price" int, seen int, twice int GENERATED ALWAYS AS ("Price" * 2) STORED, changed int);
INSERT INTO goods VALUES (1, 'rye', 5, 0), (2, 'tea', 6, 0);
SELECT zipper_follow('goods');
SELECT now() AS good, '{goods}' AS tables \gset
UPDATE goods SET name = upper(name), "Price" = 0, seen = 1;
UPDATE goods SET id = 3 WHERE id = 2;
SELECT * FROM zipper_restore('goods', :'good', columns => '"Price", seen');
SELECT rows_of('goods');
SELECT try(format($$zipper_restore('goods', now(), %%s, %s)$$, arguments)) FROM unnest(ARRAY[
  $$columns => ''$$, $$columns => 'id'$$, $$columns => 'twice'$$, $$columns => 'start_date'$$, $$columns => 'name; --'$$,
  'related => true', 'related => NULL', 'force => NULL']) arguments;

-- A trigger may overrule a value of its own row, and runs once for that. One that keeps a row from going is an error.
CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.changed := coalesce(OLD.changed, 0) + 1;
  RETURN CASE WHEN TG_OP = 'UPDATE' THEN NEW END;
END $$;
UPDATE goods SET changed = 10;
CREATE TRIGGER guard BEFORE UPDATE OR DELETE ON goods FOR EACH ROW EXECUTE FUNCTION guard();
SELECT * FROM zipper_restore('goods', :'good', '{"id": 1}');
:all
SELECT * FROM zipper_restore_all(:'good', '{goods}', force => true);
SELECT rows_of('goods');

-- Rows that spill to disk, from a parallel plan
CREATE TABLE many (id int PRIMARY KEY, code int NOT NULL UNIQUE, filler text);
INSERT INTO many SELECT n, n, repeat('x', 200) FROM generate_series(1, 1000) n;
SELECT zipper_follow('many');
SELECT now() AS good, md5(rows_of('many')) AS saved \gset
WITH gone AS (DELETE FROM many RETURNING *) INSERT INTO many SELECT id + 400, 1001 - code FROM (TABLE gone ORDER BY id) sorted;
SET work_mem = '64kB';
SELECT count(*) FROM zipper_revert(last_transaction(), dry_run => true);
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT * FROM zipper_restore('many', :'good');
SELECT md5(rows_of('many')) = :'saved';

DROP SCHEMA reading CASCADE;
DROP ROLE regress_support;
