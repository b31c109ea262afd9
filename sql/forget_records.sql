-- What is pruned, erased or dropped stays in none of zipper's records.
\i sql/include/loading.sql
\i sql/include/journal.sql
CREATE FUNCTION is_kept(words text) RETURNS boolean LANGUAGE sql STABLE
  RETURN EXISTS (SELECT FROM zipper_internal.record_store WHERE relation = to_regclass('t'::text) AND records::text ~ words);

-- The feed lists a pruned version by its key and period. A new reader starts after the prune.
CALL journaled('full 1 1=secret0 2=x; full 1 1=secret1 2=x; full 3 1=b 2=x; full 9 1=b 2=y');
SELECT max(seq) AS position FROM zipper_feed('t') \gset
SELECT is_kept('secret');
SELECT * FROM zipper_prune('t', d(5));
SELECT is_kept('secret'), feed_gives_table();
SELECT change, old, new FROM zipper_feed('t', :position);
SELECT story_after(1);
SELECT undo(1);
-- A prune of what an earlier one has pruned costs its readers nothing.
CALL journaled('full 1 1=a; full 3 1=b');
SELECT max(seq) AS position FROM zipper_feed('t') \gset
SELECT * FROM zipper_prune('t', d(5));
SELECT * FROM zipper_prune('t', d(6));
SELECT change FROM zipper_feed('t', :position);
-- Loads of the prune's own transaction go too.
CALL fresh();
BEGIN;
SELECT play('full 1 1=secret0; full 1 1=secret1; full 3 1=b');
SELECT * FROM zipper_prune('t', d(5));
COMMIT;
SELECT is_kept('secret'), feed_gives_table();
-- Dropping a partition of closed versions is a prune.
DROP TABLE t;
CREATE TABLE t (k int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE t_old PARTITION OF t FOR VALUES FROM (MINVALUE) TO (d(5));
CREATE TABLE t_new PARTITION OF t DEFAULT;
SELECT zipper_track('t', 'k');
SELECT play('full 1 1=secret0; full 1 1=secret1; full 3 1=b');
SELECT max(seq) AS position FROM zipper_feed('t') \gset
DROP TABLE t_old;
SELECT is_kept('secret'), feed_gives_table(), change, old FROM zipper_feed('t', :position);
-- A prune also takes the rows that a repair has set aside.
DROP TABLE t;
CREATE TABLE t (k, v, start_date, end_date) AS
VALUES (1, 'old', d(1), d(2)), (1, 'old', d(1), d(2)), (1, 'new', d(3), d(9)), (1, 'new', d(3), d(9));
SELECT zipper_track('t', 'k', repair => true);
SELECT * FROM zipper_prune('t', d(3));
SELECT v FROM t_rejected;
DROP TABLE t_rejected;

-- A position beyond the journal's end is refused, but not one that was trimmed and had nothing to feed.
CALL journaled('full 1 1=a; full 2 1=a');
SELECT max(seq) AS position FROM zipper_journal('t') \gset
SELECT count(*) FROM zipper_feed('t', :position + 1);
SELECT * FROM zipper_trim_journal('t', now());
SELECT count(*) FROM zipper_feed('t', :position);

-- An erase takes the rejected rows whose key could not be read and looks like its own.
CALL fresh('k int, v text, n int');
SELECT load($$SELECT * FROM (VALUES ('47', 'a', '1'), ('47.0', 'secret', '1'), ('x', 'other', '1'), ('5', 'b', 'hidden')) v (k, v, n)$$,
            1, 'max_rejected => 5');
SELECT * FROM zipper_erase('t', '{"k": 47}');
SELECT is_kept('secret'), array_agg(data ->> 'v' ORDER BY data ->> 'v') FROM zipper_rejects('t');
-- Rejected rows follow a column's name, and lose its value with it.
ALTER TABLE t RENAME n TO m;
SELECT reason, data FROM zipper_rejects('t') WHERE data ->> 'k' = '5';
ALTER TABLE t DROP m;
SELECT is_kept('hidden'), reason, data FROM zipper_rejects('t') WHERE data ->> 'k' = '5';
\i sql/include/loading_end.sql
