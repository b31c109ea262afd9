-- What a restore or a revert does where the history does not know the past.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\i :source/sql/include/restoring.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

-- The same migrations, under each value of on_alter
CREATE TABLE modes AS SELECT unnest('{in_place,version}'::text[]) AS name;
CREATE PROCEDURE on_both(statement text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format(statement, 'in_place');
  EXECUTE format(statement, 'version');
END $$;
\set restore 'SELECT try(format(''zipper_restore(%L, %L, %%s)'', name, :''good'')), rows_of(name::regclass) FROM modes;'
CALL on_both('CREATE TABLE %I (id int PRIMARY KEY, plan text, amount int, hidden text, price numeric, cents int)');
CALL on_both($$INSERT INTO %I VALUES (1, 'a', 10, 'x', 9.99, 1), (2, 'b', 20, 'y', 5, 2), (3, 'c', 30, 'z', NULL, 3)$$);
SELECT zipper_follow(name::regclass, exclude => 'hidden', on_alter => name) FROM modes;
SELECT now() AS good \gset
CALL on_both($$UPDATE %I SET plan = 'spoilt', price = 77.5, cents = 8$$);

-- A column was added, swapped in, or excluded at the time. A row that comes back has its last values there.
CALL on_both('ALTER TABLE %I ADD account text, ADD wider bigint');
CALL on_both($$UPDATE %I SET account = 'n' || id, wider = amount$$);
CALL on_both('ALTER TABLE %I RENAME amount TO legacy');
CALL on_both('ALTER TABLE %I RENAME wider TO amount');
CALL on_both('ALTER TABLE %I DROP legacy');
SELECT zipper_follow(name::regclass, exclude => '') FROM modes;
CALL on_both('DELETE FROM %I WHERE id = 3');
SET client_min_messages = notice;
SELECT * FROM zipper_restore('in_place', :'good', dry_run => true);
SET client_min_messages = warning;
:restore

-- After a retype with loss, only the values that fit come back, and none whose meaning has changed.
CALL on_both($$UPDATE %I SET price = 77.5, cents = 8$$);
CALL on_both('ALTER TABLE %I ALTER price TYPE int, ALTER cents TYPE bigint USING cents * 100');
SELECT * FROM zipper_restore('in_place', :'good', dry_run => true);
SET client_min_messages = error;
:restore
CALL on_both('ALTER TABLE %I ALTER price TYPE numeric(6, 2)');
:restore
SET client_min_messages = warning;

-- A revert sees through a retype, and leaves a later transaction's new column alone.
CREATE TABLE fees (id int PRIMARY KEY, fee numeric, note text);
INSERT INTO fees VALUES (1, 1.25, 'a'), (2, 2.25, 'b');
SELECT zipper_follow('fees');
UPDATE fees SET fee = 9.5 WHERE id = 1;
SELECT FROM mark('first');
UPDATE fees SET fee = 9.5 WHERE id = 2;
SELECT FROM mark('second');
ALTER TABLE fees ALTER fee TYPE int, ADD extra int;
ALTER TABLE fees ALTER fee TYPE numeric;
UPDATE fees SET note = 'later', extra = 1, fee = fee + id - 1;
SELECT FROM mark('later');
SELECT try($$zipper_revert(at('first'), %s)$$), try($$zipper_revert(at('second'), %s)$$), rows_of('fees');

-- Also where neither version lasted until the retype.
UPDATE fees SET fee = 0.5 WHERE id = 1;
SELECT FROM mark('third');
UPDATE fees SET note = 'last';
ALTER TABLE fees ALTER fee TYPE numeric(9, 0);
ALTER TABLE fees ALTER fee TYPE numeric;
SELECT key, columns FROM zipper_transaction(at('third'));
SELECT try($$zipper_revert(at('third'), %s)$$), rows_of('fees');

-- The version that a new column opens is no later edit of a row that is to go.
INSERT INTO version (id) VALUES (4);
SELECT FROM mark('bad');
ALTER TABLE version ADD stock int DEFAULT 7;
SELECT change, key FROM zipper_revert(at('bad'));

SELECT zipper_internal.fit(9.99, NULL::int), zipper_internal.fit(9.00, NULL::int), zipper_internal.fit('012'::text, NULL::int),
  zipper_internal.fit('long'::text, NULL::varchar(2)), zipper_internal.fit(1e10, NULL::int), zipper_internal.fit(true, NULL::date);

-- An erased row stays, however it gets a version again. Rows that are really new go.
CREATE TABLE people (id int PRIMARY KEY, name text);
INSERT INTO people SELECT n, 'anonymous' FROM generate_series(1, 4) n;
SELECT zipper_follow('people', on_alter => 'version');
SELECT now() AS good \gset
SELECT sum(removed) FROM generate_series(1, 4) n, zipper_erase('people_history', jsonb_build_object('id', n));
BEGIN;
UPDATE people SET name = 'written' WHERE id = 1;
INSERT INTO people VALUES (5, 'new');
UPDATE people SET name = 'newer' WHERE id = 5;
COMMIT;
SELECT FROM mark('bad');
SELECT try($$zipper_revert(at('bad'), %s)$$), rows_of('people');
SELECT now() AS known \gset
UPDATE people SET name = 'again' WHERE id = 1;
SELECT * FROM zipper_restore('people', :'known');
BEGIN;
UPDATE people SET name = 'read early' WHERE id = 2;
SELECT count(*) FROM people_history WHERE id = 2;
COMMIT;
ALTER TABLE people ADD token uuid DEFAULT gen_random_uuid();
ALTER TABLE people DROP token;
INSERT INTO people VALUES (6, 'new');
SELECT * FROM zipper_restore('people', :'good');
SELECT rows_of('people');
SELECT FROM zipper_erase('people_history', '{"id": 4}');
SELECT count(*) FROM zipper_repair('people_history');
SELECT * FROM zipper_restore('people', :'good');

-- A cascade must not take a row that an erase has left without a version.
CREATE TABLE clubs (id int PRIMARY KEY);
CREATE TABLE members (id int PRIMARY KEY, club int REFERENCES clubs ON DELETE CASCADE);
SELECT zipper_follow('clubs'), zipper_follow('members');
SELECT now() AS no_clubs \gset
INSERT INTO clubs VALUES (1);
INSERT INTO members VALUES (1, 1), (2, 1);
SELECT zipper_erase('members', '{"id": 1}');
SELECT try(format($$zipper_restore_all(%L, '{clubs,members}', %%s)$$, :'no_clubs')), rows_of('clubs', 'members');
SELECT count(*) FROM zipper_repair('members');
SELECT try(format($$zipper_restore('clubs', %L, %%s)$$, :'no_clubs')), rows_of('clubs', 'members');

-- A change of key is not taken back at the cost of a value that the history lacks.
CREATE TABLE logins (id int PRIMARY KEY, name text, seen timestamptz, password text DEFAULT 'none');
INSERT INTO logins VALUES (1, 'a', NULL, 'first'), (2, 'b', NULL, 'second');
SELECT zipper_follow('logins', exclude => 'password');
SELECT now() AS good \gset
UPDATE logins SET id = 9, seen = now() WHERE id = 1;
SELECT FROM mark('bad');
SELECT try($$zipper_revert(at('bad'), %s)$$), try(format($$zipper_restore('logins', %L, %%s)$$, :'good'));
SELECT id, password FROM logins ORDER BY id;
SELECT change, key FROM zipper_revert(at('bad'), dry_run => true, force => true);
UPDATE logins SET id = 1 WHERE id = 9;
SELECT try(format($$zipper_restore('logins', %L, %%s)$$, :'good')), rows_of('logins');

-- A row that was really deleted comes back, with a warning.
BEGIN;
DELETE FROM logins WHERE id = 2;
INSERT INTO logins VALUES (3, 'c', NULL, 'third');
COMMIT;
SELECT FROM mark('bad');
SELECT change, key FROM zipper_revert(at('bad'));
SELECT rows_of('logins');

-- The prune of a history that began later hides nothing of a transaction.
UPDATE logins SET name = 'spoilt';
SELECT FROM mark('bad');
CREATE TABLE late (id int PRIMARY KEY);
SELECT zipper_follow('late');
SELECT FROM zipper_prune('late', now());
SELECT try($$zipper_revert(at('bad'), %s)$$), rows_of('logins');
DROP TABLE late, late_history;

-- A column that was added at an unknown time is blanked only where the history shows that it existed.
CREATE TABLE sites (id int PRIMARY KEY, name text, email text);
CREATE TABLE sites_history (id int, name text);
SELECT zipper_track('sites_history', 'id', grain => 'timestamptz');
ALTER TABLE sites_history ADD email text;
INSERT INTO sites VALUES (1, 'a'), (2, 'b');
SELECT zipper_follow('sites', on_alter => 'version');
SELECT now() AS good \gset
UPDATE sites SET email = 'one' WHERE id = 1;
SELECT now() AS known \gset
UPDATE sites SET name = 'spoilt', email = 'all';
SELECT try(format($$zipper_restore('sites', %L, %%s)$$, :'good')), rows_of('sites');
SELECT try(format($$zipper_restore('sites', %L, columns => 'name', %%s)$$, :'good')), rows_of('sites');
SELECT try(format($$zipper_restore('sites', %L, %%s)$$, :'known')), rows_of('sites');
SELECT try(format($$zipper_restore('sites', %L, force => true, %%s)$$, :'good')), rows_of('sites');

-- A time in a gap is refused, and so is any restore while writes are not recorded.
SELECT now() AS good \gset
SELECT zipper_unfollow('people');
INSERT INTO people VALUES (7, 'in the gap');
SELECT now() AS unseen \gset
UPDATE fees SET note = 'meanwhile';
SELECT FROM mark('bad');
SELECT zipper_follow('people');
SELECT try(format($$zipper_restore('people', %L, %%s)$$, :'unseen'));
SELECT try($$zipper_revert(at('bad'), %s)$$);
ALTER TABLE fees DISABLE TRIGGER USER;
SELECT try(format($$zipper_restore('fees', %L, %%s)$$, :'good'));

-- Release 0.2.0 left no mark on a key that it erased and that was written again, as 2 may be. Its dump has this record.
CREATE TABLE forgotten (k int PRIMARY KEY);
SELECT zipper_follow('forgotten');
SELECT now() AS empty \gset
INSERT INTO forgotten VALUES (1);
SELECT now() AS erased_at \gset
INSERT INTO forgotten VALUES (2);
INSERT INTO zipper_internal.loads (load_id, relation, action, dated, inserted, updated, deleted, unchanged, role,
                                   started_at, duration, undone)
SELECT max(load_id) + 1, 'forgotten_history', 'erase', false, 0, 0, 1, 0, 'someone', :'erased_at', '0', false
FROM zipper_loads('forgotten');
INSERT INTO forgotten VALUES (3);
SELECT at IS NULL FROM zipper_loads('forgotten') WHERE action = 'erase';
SELECT try(format($$zipper_restore('forgotten', %L, %%s)$$, :'empty'));
SELECT deleted FROM zipper_restore('forgotten', :'empty', '{"k": 1}');
SELECT deleted FROM zipper_restore('forgotten', :'empty', '{"k": 3}');
TABLE forgotten;
SELECT deleted FROM zipper_restore('forgotten', :'empty', force => true);

DROP SCHEMA reading CASCADE;
