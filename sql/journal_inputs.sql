-- The journal keeps the inputs that the versions do not show, so an undo can play later loads again.
\i sql/include/loading.sql
\i sql/include/journal.sql

-- Rows that lost by their rank, in a merge, an INSERT and an UPDATE, win once the higher one is undone.
CALL fresh('k int, v text, n int', $$journal => true, sequence => 'n'$$);
INSERT INTO t SELECT k, 'a', 1, d(1) FROM generate_series(1, 4) k;
INSERT INTO t SELECT k, 'bad', 99, d(2) FROM generate_series(1, 4) k;
SELECT load($$SELECT * FROM (VALUES (1, 'merged', 5, false), (2, NULL, 5, true)) r (k, v, n, gone)$$, 2, $$deleted_column => 'gone'$$);
INSERT INTO t VALUES (3, 'inserted', 5, d(2));
UPDATE t SET v = 'updated', n = 5 WHERE k = 4;
SELECT undo(2);
SELECT feed_gives_table();
-- Their ranks are stored, that of the deletion too, and go again with the undo.
INSERT INTO t VALUES (1, 'loses', 4, d(2)), (2, 'loses', 4, d(2)), (3, 'wins', 6, d(2));
SELECT story();
SELECT undo(6);
-- A row that changed only the rank, and an UPDATE that has none.
CALL fresh('k int, v text, n int', $$journal => true, sequence => 'n'$$);
INSERT INTO t VALUES (1, 'a', 1, d(1));
INSERT INTO t VALUES (1, 'a', 9, d(1));
INSERT INTO t VALUES (1, 'b', 5, d(1));
SELECT undo(2);
UPDATE t SET v = 'edited';
INSERT INTO t VALUES (1, 'c', 7, d(2));
SELECT undo(1);
-- A load from before the sequence can be undone, but is not played again.
CALL fresh('k int, v text, n int', 'journal => true');
INSERT INTO t VALUES (1, 'a', 1, d(1));
INSERT INTO t VALUES (1, 'b', 2, d(2));
SELECT zipper_track('t', sequence => 'n');
INSERT INTO t VALUES (1, 'c', 3, d(3));
SELECT undo(1);
SELECT undo(2);

-- A kept value is taken anew. An unchanged row of a partial snapshot keeps values too.
CALL fresh($$k int, v text, w text DEFAULT 'default'$$, 'journal => true');
INSERT INTO t SELECT k, 'a', 'good', d(1) FROM generate_series(1, 3) k;
INSERT INTO t SELECT k, 'a', 'bad', d(2) FROM generate_series(1, 4) k;
SELECT load($$SELECT k, CASE k WHEN 1 THEN 'a' ELSE 'b' END v FROM generate_series(1, 4) k$$, 3, $$'snapshot', partial => true$$);
SELECT load($$SELECT * FROM (VALUES (2, 'c', NULL), (3, NULL, 'bad')) r (k, v, w)$$, 4, 'ignore_nulls => true');
SELECT load($$SELECT 1 k, 'e' v, '?' w$$, 5, $$unchanged_marker => '?'$$);
SELECT undo(2);
SELECT undo(6);
-- It is still known which columns were left out once those are renamed or dropped, and an added column has its default.
ALTER TABLE t RENAME w TO renamed;
ALTER TABLE t DROP v, ADD added int DEFAULT 7;
SELECT undo(2);
-- An undo fails where the later load would have failed alone.
CREATE DOMAIN required AS text NOT NULL;
CALL fresh('k int, v text, w required', 'journal => true');
INSERT INTO t VALUES (1, 'a', 'p', d(1));
SELECT load($$SELECT 1 k, 'b' v, NULL w$$, 2, 'ignore_nulls => true');
SELECT undo(1);

-- A default is not drawn again, and a trigger does not run again.
CREATE SEQUENCE ticket;
CALL fresh($$k int, v text, w text, ticket int DEFAULT nextval('ticket')$$, $$journal => true, ignore => 'ticket'$$);
SELECT load($$SELECT 1 k, 'a' v, 'p' w$$, 1), load($$SELECT 1 k, 'b' v, 'q' w$$, 2), load($$SELECT 1 k, 'c' v, 'q' w$$, 3);
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.v := NEW.v || '!'; RETURN NEW; END $$;
CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shout();
SELECT load($$SELECT 1 k, 'r' w$$, 4, 'partial => true'), story();
SELECT undo(2);

-- A key whose row a snapshot rejected stays as the other loads leave it. Rejects go and come with their load.
CALL fresh('k int, v int', 'journal => true');
SELECT load('SELECT 1 k, 1 v', 1), load('SELECT 1 k, 99 v', 2);
SELECT load($$SELECT * FROM (VALUES (1, 'bad'), (2, '2')) r (k, v)$$, 3, $$'snapshot', max_rejected => 1$$);
SELECT undo(2), (SELECT count(*) FROM zipper_rejects('t'));
SELECT undo(3);
SELECT count(*) FROM zipper_rejects('t');
SELECT undo(5), play('rollback 2');
SELECT count(*) FROM zipper_rejects('t');
SELECT undo(7);
SELECT count(*) FROM zipper_rejects('t');

-- Each extract closes the keys that it lacks, and reopens those that it lists, as the other loads then call for.
CALL fresh(arguments => 'journal => true');
SELECT load(format($$SELECT k, 'a' AS v, d(1) AS dt FROM generate_series(1, %s) k$$, keys), NULL,
            format($$date_column => 'dt', missing_at => d(%s)$$, day))
FROM (VALUES (2, 2), (1, 3), (2, 4), (2, 5), (1, 6)) extracts (keys, day);
SELECT story();
SELECT undo(3);
SELECT undo(2);

-- A late row's ignored and overwritten values count once it is no longer late, as do those of a period or a correction.
CALL fresh('k int, v text, seen text, name text', $$journal => true, ignore => 'seen', overwrite => 'name'$$);
INSERT INTO t SELECT k, 'a', 'first', 'first', d(1) FROM generate_series(1, 3) k;
INSERT INTO t SELECT k, 'a', 'bad', 'bad', d(5) FROM generate_series(1, 3) k;
INSERT INTO t VALUES (1, 'a', 'late', 'late', d(3));
SELECT load($$SELECT 2 k, 'b' v, 'period' seen, 'period' AS name, d(2) a, d(3) b$$, NULL, $$date_column => 'a', end_column => 'b'$$);
SELECT versions_changed FROM zipper_correct('t', '{"k": 3}', '{"v": "c", "seen": "fixed"}', d(2), d(3));
SELECT undo(2);
SELECT (SELECT count(*) FROM zipper_known(NULL::t, load_id => id(2))), feed_gives_table();

-- A late row passes its values on to the later rows that kept theirs, up to one that gave its own.
CALL fresh('k int, v text, w text', 'journal => true');
INSERT INTO t VALUES (1, 'a', 'old', d(1)), (2, 'a', 'old', d(1));
SELECT load($$SELECT k, 'b' v FROM generate_series(1, 3) k$$, 4, 'partial => true');
SELECT load($$SELECT * FROM (VALUES (1, 'b', NULL), (2, 'c', 'old')) r (k, v, w)$$, 6, 'ignore_nulls => true');
INSERT INTO t VALUES (1, 'a', 'new', d(2));
SELECT load($$SELECT k, 'a' v, 'new' w FROM generate_series(2, 3) k$$, 2), story();
-- Either can be undone, and the result is that of the other loads.
SELECT undo(2);
SELECT undo(6);
SELECT undo(4);
-- A whole row or a snapshot of the same time has given the value, so it stays.
CALL fresh('k int, v text, w text', 'journal => true');
INSERT INTO t SELECT k, 'a', 'old', d(1) FROM generate_series(1, 3) k;
INSERT INTO t VALUES (1, 'a', 'old', d(4));
SELECT load($$SELECT k, 'b' v, d(4 + k / 3) dt FROM generate_series(1, 3) k$$, NULL, $$partial => true, date_column => 'dt'$$);
SELECT load($$SELECT k, 'b' v, 'old' w FROM generate_series(1, 3) k$$, 5, $$'snapshot'$$);
INSERT INTO t VALUES (2, 'b', 'old', d(4)), (1, 'a', 'new', d(2)), (2, 'a', 'new', d(2)), (3, 'a', 'new', d(2));
SELECT story();

-- A row that loses must pass the policies, as an undo may yet store it.
CALL fresh('k int, v text, n int', $$journal => true, sequence => 'n'$$);
INSERT INTO t VALUES (1, 'a', 9, d(1));
CREATE ROLE journal_inputs_writer;
GRANT USAGE ON SCHEMA loading TO journal_inputs_writer;
GRANT ALL ON t TO journal_inputs_writer;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY short ON t USING (true) WITH CHECK (length(v) = 1);
SET ROLE journal_inputs_writer;
INSERT INTO t VALUES (1, 'b', 5, d(1));
INSERT INTO t VALUES (1, 'long', 5, d(1));
UPDATE t SET v = 'long', n = 5;
RESET ROLE;
DROP OWNED BY journal_inputs_writer;
DROP ROLE journal_inputs_writer;
\i sql/include/loading_end.sql
