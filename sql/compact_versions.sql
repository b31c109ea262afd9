-- zipper_compact joins the neighbours that a change of definition has left equal.
\i sql/include/loading.sql
\i sql/include/journal.sql

-- After a dropped column. A gap is no neighbour, and the first version of each run keeps its id.
CALL fresh('k int, v text, w text, id serial');
INSERT INTO t VALUES (1, 'a', 'p', DEFAULT, d(1)), (1, 'a', 'q', DEFAULT, d(3)), (1, 'a', 'r', DEFAULT, d(5)), (1, 'b', 'r', DEFAULT, d(7));
INSERT INTO t VALUES (2, 'a', 'p', DEFAULT, d(1), d(2)), (2, 'a', 'q', DEFAULT, d(4), DEFAULT), (3, 'a', 'p', DEFAULT, d(1), DEFAULT);
ALTER TABLE t DROP w;
SELECT removed, story() FROM zipper_compact('t', dry_run => true);
SELECT removed, story() FROM zipper_compact('t');
SELECT removed FROM zipper_compact('t');
SELECT action, deleted FROM zipper_loads('t');
SELECT feed_gives_table();
-- The boundaries that went still end a late row.
INSERT INTO t (k, v, start_date) VALUES (1, 'late', d(2));
SELECT story();
-- It is undone among later loads, and played again when an earlier one is undone.
SELECT undo(4);
SELECT undo(3);
SELECT undo(7);
SELECT undo(5);

-- After a retype and a new ignore. The joined version has the last ignored values and the last rank.
CALL fresh('k int, price numeric, seen int, n int', $$sequence => 'n'$$);
INSERT INTO t VALUES (1, 1.2, 1, 1, d(1)), (1, 1.4, 2, 2, d(2)), (1, 1.4, 3, 3, d(3)), (1, 2, 4, 4, d(4));
ALTER TABLE t ALTER price TYPE int;
SELECT zipper_track('t', ignore => 'seen');
SELECT removed, story() FROM zipper_compact('t');
INSERT INTO t VALUES (1, 9, 9, 1, d(2));
SELECT story();
SELECT undo((SELECT n FROM journal WHERE action = 'compact'));

-- It keeps who opened the first version and who closed the last, and works across partitions and without a journal.
DROP TABLE t;
CREATE TABLE t (k int, v text, w text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE t_old PARTITION OF t FOR VALUES FROM (MINVALUE) TO (d(2));
CREATE TABLE t_new PARTITION OF t DEFAULT;
SELECT zipper_track('t', 'k', audit => true, journal => false);
SELECT set_config('zipper.actor', actor, false), load(format('SELECT 1 k, %L v, %L w', v, actor), day)
FROM (VALUES ('ann', 'a', 1), ('bob', 'a', 2), ('cy', 'b', 3)) loads (actor, v, day);
RESET zipper.actor;
ALTER TABLE t DROP w;
SELECT removed, story() FROM zipper_compact('t');

-- A version that facts refer to stays, and the dry run says so.
CALL fresh('k int, v text, id serial UNIQUE');
SELECT load($$SELECT 1 k, 'a' v$$, 1), load($$SELECT 1 k, 'b' v$$, 2);
CREATE TABLE facts (id int REFERENCES t (id));
INSERT INTO facts VALUES (2);
ALTER TABLE t DROP v;
SELECT zipper_compact('t', dry_run => true);
SELECT zipper_compact('t');

-- Only the owner compacts, and not a history that follows a table.
CREATE ROLE compact_writer;
GRANT USAGE ON SCHEMA loading TO compact_writer;
GRANT ALL ON t TO compact_writer;
SET ROLE compact_writer;
SELECT zipper_compact('t');
RESET ROLE;
DROP OWNED BY compact_writer;
DROP ROLE compact_writer;
CREATE TABLE live (k int PRIMARY KEY);
SELECT FROM zipper_follow('live');
SELECT refusal($$SELECT zipper_compact('live')$$);
SELECT zipper_compact(NULL);
SELECT zipper_compact('facts');
\i sql/include/loading_end.sql
