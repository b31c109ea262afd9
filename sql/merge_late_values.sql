-- With a journal, values that a row leaves out or that open no version do not depend on the order of arrival.
\i sql/include/loading.sql
\i sql/include/journal.sql

-- A value is filled in when its row arrives, also where that row loses by its rank.
CALL fresh('k int, v text, w text, n int', $$sequence => 'n'$$);
\set marked '$$unchanged_marker => ''?''$$'
SELECT load($$SELECT 1 k, 'c' v, '?' w, 30 n$$, 3, :marked), story();
SELECT load($$SELECT 1 k, 'a' v, 'first' w, 10 n$$, 1), story();
INSERT INTO t VALUES (1, 'b', 'second', 20, d(3));
INSERT INTO t VALUES (1, 'b', 'lower', 15, d(3));
SELECT story();
SELECT load($$SELECT 1 k, NULL v, NULL w, 25 n, true gone$$, 3, $$deleted_column => 'gone', dry_run => true$$), story();
SELECT load($$SELECT 1 k, NULL v, NULL w, 25 n, true gone$$, 3, $$deleted_column => 'gone'$$), story();
SELECT undo(5), undo(3);

-- Through the unchanged rows of scoped snapshots, and up to a correction, which is not passed on.
DROP TABLE t;
CREATE TABLE t (shop text, k int, v text, w text);
SELECT zipper_track('t', 'shop, k');
INSERT INTO t VALUES ('n', 1, 'a', 'old', d(1)), ('s', 1, 'a', 'old', d(1));
SELECT load($$SELECT 'n' shop, 1 k, 'a' v$$, 4, $$'snapshot', scope => 'shop', partial => true$$);
SELECT load($$SELECT shop, 1 k, 'b' v FROM unnest('{n,s}'::text[]) shop$$, 7, 'partial => true');
SELECT versions_changed FROM zipper_correct('t', '{"shop": "s", "k": 1}', '{"w": "fixed"}', d(5), d(6));
INSERT INTO t VALUES ('n', 1, 'a', 'new', d(2)), ('s', 1, 'a', 'new', d(2));
SELECT story();

-- A row that now keeps a NULL must meet its column's domain.
CREATE DOMAIN required AS text NOT NULL;
CALL fresh('k int, v text, w required');
INSERT INTO t VALUES (1, 'a', 'p', d(1));
SELECT load($$SELECT 1 k, 'b' v, NULL w$$, 3, 'ignore_nulls => true');
SELECT load($$SELECT 1 k, NULL v, 'p' w, true gone$$, 2, $$deleted_column => 'gone'$$);

-- What a trigger works out from a kept value is worked out anew, and a default is not drawn again.
CREATE SEQUENCE ticket;
CALL fresh($$k int, amount int, price int, total int, ticket int DEFAULT nextval('ticket')$$, $$ignore => 'ticket'$$);
CREATE FUNCTION add_up() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.total := NEW.amount * NEW.price; RETURN NEW; END $$;
CREATE TRIGGER add_up BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION add_up();
SELECT load('SELECT 1 k, 1 amount, 10 price', 1, 'partial => true'), load('SELECT 1 k, 3 amount', 7, 'partial => true');
SELECT load('SELECT 1 k, 20 price', 3, 'partial => true'), story();
INSERT INTO t (k, amount, price, start_date) VALUES (1, 2, 30, d(5));
SELECT story();
SELECT undo(4);
SELECT undo(1);

-- Each part of a split version has the ignored values of its own last observation, whatever splits it.
CALL fresh('k int, v text, visits int', $$ignore => 'visits'$$);
SELECT load(format($$SELECT k, 'a' v, %s visits FROM generate_series(1, 6) k$$, day), day, $$'snapshot'$$)
FROM unnest('{1,2,8}'::int[]) day;
INSERT INTO t VALUES (1, 'b', 5, d(5)), (2, 'b', 9, d(8));
SELECT load($$SELECT 3 k, NULL v, 0 visits, true gone$$, 5, $$deleted_column => 'gone'$$);
SELECT load($$SELECT 4 k, 'b' v, 5 visits, d(5) a, d(6) b$$, NULL, $$date_column => 'a', end_column => 'b'$$);
SELECT versions_changed FROM zipper_correct('t', '{"k": 5}', '{"v": "b"}', d(5), d(6));
-- A late row that is the last of a closed version counts too.
INSERT INTO t VALUES (6, 'b', 9, d(9)), (6, 'a', 0, d(8));
SELECT story();

-- missing_columns empties the columns that open no version as well, but for an ignored one with a default.
CALL fresh($$k int, v text, visits int, name text, batch int DEFAULT 7$$, $$ignore => 'visits, batch', overwrite => 'name'$$);
INSERT INTO t VALUES (1, 'a', 1, 'Ann', 1, d(1));
SELECT load($$SELECT 1 k, 'b' v$$, 2), story();
SELECT load($$SELECT 1 k, 'c' v$$, 3, $$missing_columns => 'null'$$), story();

-- A rejected row lends no value, with an end or without, and the next duplicate stands in for it.
CALL fresh($$k int, v text CHECK (v <> 'bad'), w text$$);
INSERT INTO t SELECT k, 'a', 'stored', d(1) FROM generate_series(1, 4) k;
\set keeping 'date_column => ''a'', sequence_column => ''n'', ignore_nulls => true, max_rejected => 9'
SELECT load($$SELECT * FROM (VALUES (1, 'bad', 'lent', d(2), 1), (1, 'b', NULL, d(2), 2)) r (k, v, w, a, n)$$, NULL, :'keeping');
SELECT load($$SELECT * FROM (VALUES (2, 'bad', 'lent', d(2), d(6), 1), (2, 'b', NULL, d(2), d(3), 2)) r (k, v, w, a, b, n)$$, NULL,
            :'keeping' || $$, end_column => 'b'$$);
SELECT load(format($$SELECT %s k, unnest('{bad,b,c,bad}'::text[]) v, 'given' w$$, k), 2, format('duplicates => %L, max_rejected => 9', which))
FROM (VALUES (3, 'first'), (4, 'last')) loads (k, which);
SELECT story(), (SELECT count(*) FROM zipper_rejects('t'));

-- A snapshot that rejected a key's row does not end a late change, deletion or new key.
CALL fresh('k int, v int');
INSERT INTO t VALUES (1, 1, d(1)), (2, 1, d(1));
SELECT load($$SELECT k, 'bad' v FROM generate_series(1, 3) k$$, 5, $$'snapshot', max_rejected => 3$$);
INSERT INTO t VALUES (1, 2, d(3)), (3, 2, d(3));
SELECT load('SELECT 2 k, 0 v, true gone', 3, $$deleted_column => 'gone'$$), story();

-- Nor does it stand for the rank before it, so the mended row counts.
CALL fresh('k int, v int, r int', $$sequence => 'r'$$);
INSERT INTO t VALUES (1, 1, 5, d(1));
SELECT load($$SELECT 1 k, 'bad' v, 4 r$$, 2, $$'snapshot', max_rejected => 1$$);
SELECT load($$SELECT 1 k, 2 v, 4 r$$, 2, $$'snapshot'$$), story();

-- A row still keeps its values after a snapshot with a scope has closed its key and was retracted.
DROP TABLE t;
CREATE TABLE t (shop int, k int, v text NOT NULL, w text, PRIMARY KEY (shop, k));
SELECT FROM zipper_track('t');
SELECT load($$SELECT 1 shop, 1 k, 'b' v$$, 3, 'partial => true');
SELECT load($$SELECT 1 shop, 2 k, 'c' v, 'c' w$$, 5, $$'snapshot', scope => 'shop'$$);
SELECT FROM zipper_retract('t', d(5));
INSERT INTO t VALUES (1, 1, 'a', 'kept', d(1));
SELECT v, w FROM t ORDER BY start_date;
-- Undoing a retraction brings back such a snapshot, which then ends a late row in spite of a rejected one.
SELECT load($$SELECT 2 shop, 2 k, 'c' v, 'c' w$$, 7, $$'snapshot', scope => 'shop'$$);
SELECT FROM zipper_retract('t', d(7));
SELECT load($$SELECT * FROM (VALUES (2, 1, NULL, 'x'), (2, 3, 'e', 'x')) r (shop, k, v, w)$$, 7, $$'snapshot', max_rejected => 1$$);
INSERT INTO t VALUES (2, 1, 'a', 'a', d(6));
SELECT FROM zipper_undo('t', (SELECT max(load_id) FROM zipper_journal('t') WHERE action = 'retract'));
SELECT story();

-- A snapshot that closes a key leaves the rank of that day's row, even if that only repeated an earlier one.
CALL fresh('k int, v int, r int', $$sequence => 'r'$$);
INSERT INTO t VALUES (1, 1, 5, d(1)), (1, 1, 5, d(3));
SELECT load($$SELECT 2 k, 2 v, 1 r$$, 3, $$'snapshot'$$);
SELECT load($$SELECT 1 k, 2 v, 4 r$$, 3), story();

-- What a row left out is still known after a prune, an erase and changes of the columns, and within one transaction.
CALL fresh('k int, v text, w int, x text');
SELECT load($$SELECT k, 'a' v, 1 w, 'x' x FROM generate_series(1, 2) k$$, 1), load($$SELECT k, 'b' v FROM generate_series(1, 2) k$$, 2, 'partial => true');
SELECT load($$SELECT k, 'c' v FROM generate_series(1, 2) k$$, 9, 'partial => true');
SELECT removed FROM zipper_prune('t', d(3));
SELECT removed FROM zipper_erase('t', '{"k": 2}');
ALTER TABLE t DROP x, ALTER w TYPE text USING w || '!', ALTER k TYPE bigint USING k + 10;
ALTER TABLE t RENAME w TO renamed;
BEGIN;
INSERT INTO t VALUES (11, 'b', 'early', d(4)), (12, 'b', 'new', d(4));
SELECT story();
SELECT load($$SELECT 11 k, 'd' v$$, 7, 'partial => true');
INSERT INTO t VALUES (11, 'b', 'late', d(6)), (11, 'b', 'earlier', d(5));
COMMIT;
SELECT story();

-- A late extract has a row and its deletion dated ahead, and only the deletion lies beyond the next extract.
CALL fresh();
SELECT load($$SELECT 1 k, 'b' v, d(3) dt$$, NULL, $$date_column => 'dt', missing_at => d(3)$$);
SELECT load($$SELECT * FROM (VALUES (1, 'a', d(2), false), (1, 'a', d(5), true)) r (k, v, dt, gone)$$, NULL,
            $$date_column => 'dt', deleted_column => 'gone', missing_at => d(1)$$), story();

-- An extract of every key also replaces the deletion of a key that has no version yet.
CALL fresh();
SELECT load($$SELECT 1 k, 'a' v, d(5) dt, true gone$$, NULL, $$date_column => 'dt', deleted_column => 'gone', extracted_at => d(7)$$);
SELECT load($$SELECT 2 k, 'b' v, d(7) dt$$, NULL, $$date_column => 'dt', missing_at => d(7)$$);
SELECT load($$SELECT 1 k, 'a' v$$, 3), story();
-- So does a retraction.
SELECT load($$SELECT 3 k, 'a' v, d(8) dt, true gone$$, NULL, $$date_column => 'dt', deleted_column => 'gone', extracted_at => d(9)$$);
SELECT FROM zipper_retract('t', d(9));
SELECT load($$SELECT 3 k, 'a' v$$, 7), story();

-- A repeat does not bring back a key whose first row was deleted on its own day.
CALL fresh();
SELECT load($$SELECT 1 k, 'a' v, d(1) dt$$, NULL, $$date_column => 'dt', extracted_at => d(1)$$);
SELECT load($$SELECT 1 k, 'a' v, true gone$$, 1, $$deleted_column => 'gone'$$);
SELECT load($$SELECT 1 k, 'a' v, d(1) dt$$, NULL, $$date_column => 'dt', extracted_at => d(5)$$), story();
\i sql/include/loading_end.sql
