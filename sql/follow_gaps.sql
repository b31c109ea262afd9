-- Each stretch in which a history missed writes is a gap: it is listed, zipper_health shows it, and nothing goes back to it.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_gaps;
SET search_path = follow_gaps, public;
CREATE FUNCTION gaps(regclass) RETURNS SETOF text LANGUAGE sql
  RETURN (SELECT string_agg(reason || CASE WHEN until IS NULL THEN ' (open)' ELSE '' END, '; ') FROM zipper_gaps($1));
CREATE VIEW health AS
SELECT relation, follows, complete_since IS NOT NULL AS is_complete, problem FROM zipper_health
WHERE relation IN (SELECT oid FROM pg_class WHERE relnamespace = 'follow_gaps'::regnamespace);

CREATE TABLE t (k int PRIMARY KEY, v text);
INSERT INTO t VALUES (1, 'a'), (2, 'a');
SELECT now() AS before_start \gset
SELECT zipper_follow('t');
SELECT now() AS complete \gset
TABLE health;
SELECT complete_since = (SELECT min(start_date) FROM t_history), last_load IS NOT NULL FROM zipper_health WHERE follows = 't'::regclass;
SELECT count(*) FROM zipper_gaps('t');

-- Triggers go off, and come on again.
ALTER TABLE t DISABLE TRIGGER ALL;
UPDATE t SET v = 'b' WHERE k = 1;
DELETE FROM t WHERE k = 2;
INSERT INTO t VALUES (3, 'b');
SELECT now() AS in_gap \gset
TABLE health;
SELECT gaps('t');
SELECT * FROM zipper_restore('t', :'in_gap', dry_run => true);
-- Catching up does not end the gap while they are off.
SELECT count(*) FROM zipper_repair('t');
SELECT gaps('t');
UPDATE t SET v = 'c' WHERE k = 3;
ALTER TABLE t ENABLE TRIGGER ALL;
TABLE health;
SELECT gaps('t_history');
SELECT k, v FROM t_history h WHERE zipper_asof(h, now()) ORDER BY k;
-- The gap ends just where the versions that catch up start.
SELECT until = (SELECT max(start_date) FROM t_history), until = complete_since, :'in_gap' BETWEEN since AND until
FROM zipper_gaps('t'), zipper_health WHERE follows = 't'::regclass;
SELECT * FROM zipper_restore('t', :'in_gap', dry_run => true);
SELECT * FROM zipper_restore('t', :'before_start', dry_run => true);
SELECT * FROM zipper_restore('t', :'complete', dry_run => true);

-- The application's own triggers, and a switch that is rolled back, leave none.
CREATE TRIGGER own BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
ALTER TABLE t DISABLE TRIGGER own;
ALTER TABLE t ENABLE TRIGGER own;
BEGIN;
SAVEPOINT s;
ALTER TABLE t DISABLE TRIGGER USER;
ROLLBACK TO s;
COMMIT;
SELECT count(*) FROM zipper_gaps('t');

-- A session that passes for a replica opens one with its first write, also after ENABLE TRIGGER ALL.
SET session_replication_role = replica;
UPDATE t SET v = 'none' WHERE false;
SELECT count(*) FROM zipper_gaps('t');
UPDATE t SET v = 'd';
RESET session_replication_role;
TABLE health;
SELECT count(*) FROM zipper_repair('t');
TABLE health;
SET session_replication_role = replica;
TRUNCATE t;
RESET session_replication_role;
SELECT count(*), count(until) FROM zipper_gaps('t');
SELECT zipper_follow('t');
SELECT count(*), count(until) FROM zipper_gaps('t');

-- Between unfollow and follow.
CREATE TABLE u (k int PRIMARY KEY);
SELECT zipper_follow('u');
SELECT zipper_unfollow('u');
INSERT INTO u VALUES (1);
SELECT now() AS unfollowed \gset
SELECT gaps('u_history'), h.* FROM health h WHERE relation = 'u_history'::regclass;
SELECT zipper_follow('u');
SELECT gaps('u');
SELECT * FROM zipper_restore('u', :'unfollowed', dry_run => true);

-- One partition's triggers count too, and so does a write straight to a partition that came later.
CREATE TABLE p (k int PRIMARY KEY) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
SELECT zipper_follow('p');
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
ALTER TABLE p1 DISABLE TRIGGER USER;
ALTER TABLE p2 DISABLE TRIGGER USER;
INSERT INTO p VALUES (1);
ALTER TABLE p1 ENABLE TRIGGER USER;
SELECT gaps('p'), problem FROM health WHERE follows = 'p'::regclass;
ALTER TABLE p2 ENABLE TRIGGER USER;
SELECT gaps('p'), (SELECT count(*) FROM p_history);
CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3);
SET session_replication_role = replica;
INSERT INTO p3 VALUES (3);
RESET session_replication_role;
SELECT gaps('p');

-- A test suite empties every table, the history too.
CREATE TABLE e (k int PRIMARY KEY);
SELECT zipper_follow('e');
INSERT INTO e VALUES (1);
SELECT now() AS lost \gset
ALTER TABLE e DISABLE TRIGGER ALL;
ALTER TABLE e_history DISABLE TRIGGER ALL;
SELECT problem FROM health WHERE follows = 'e'::regclass;
TRUNCATE e, e_history;
INSERT INTO e VALUES (2);
ALTER TABLE e ENABLE TRIGGER ALL;
ALTER TABLE e_history ENABLE TRIGGER ALL;
SELECT gaps('e'), (SELECT array_agg(k) FROM e_history), problem FROM health WHERE follows = 'e'::regclass;
SELECT * FROM zipper_restore('e', :'lost', dry_run => true);

-- What would make the application's later writes fail is refused.
CREATE TABLE n (k int UNIQUE);
SELECT zipper_follow('n', key => 'k');
ALTER TABLE n ALTER k SET NOT NULL;
SELECT zipper_follow('n', key => 'k');
ALTER TABLE n ALTER k DROP NOT NULL;

CREATE TABLE q (k int PRIMARY KEY);
CREATE TABLE q_history (k int, start_date timestamptz, end_date timestamptz) PARTITION BY RANGE (end_date);
CREATE TABLE q_past PARTITION OF q_history FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE q_current PARTITION OF q_history FOR VALUES FROM ('9000-01-01') TO (MAXVALUE);
SELECT zipper_track('q_history', 'k');
SELECT zipper_follow('q');
CREATE TABLE q_soon PARTITION OF q_history FOR VALUES FROM ('2020-01-01') TO (now() + interval '2 days');
SELECT zipper_follow('q');
SELECT problem LIKE 'a partition for versions that end at % is missing' FROM health WHERE follows = 'q'::regclass;
CREATE TABLE q_rest PARTITION OF q_history DEFAULT;
SELECT problem IS NULL FROM health WHERE follows = 'q'::regclass;

-- A tracked table is listed too.
CREATE TABLE tracked (k int PRIMARY KEY) PARTITION BY HASH (k);
CREATE TABLE tracked0 PARTITION OF tracked FOR VALUES WITH (MODULUS 2, REMAINDER 0);
SELECT zipper_track('tracked');
ALTER TABLE tracked DISABLE TRIGGER USER;
SELECT * FROM health WHERE relation = 'tracked'::regclass;

-- A followed table's name stands for its history.
SELECT (SELECT count(*) FROM zipper_changes('u', '-infinity', now())), (SELECT count(*) FROM zipper_diff('u', :'unfollowed', now())),
       (SELECT versions FROM zipper_status('u')), (SELECT count(*) FROM zipper_loads('u')), (SELECT count(*) FROM zipper_check('u')),
       (SELECT count(*) FROM zipper_counts('u', now(), now())), (SELECT count(*) FROM zipper_rejects('u')),
       (SELECT count(*) FROM zipper_uncovered('u', 'k', 'u'));
SELECT zipper_create_views('u');
SELECT k FROM u_history_current;
SELECT zipper_drop_views('u');
SELECT * FROM zipper_prune('u', now());
SELECT * FROM zipper_erase('u', '{"k": 1}');
SELECT (SELECT count(*) FROM u), (SELECT count(*) FROM u_history), to_regclass('u_history_current');
SELECT * FROM zipper_status('p1');

-- A crash would empty an unlogged source without a gap, so that is a problem for as long as it is unlogged.
\set VERBOSITY terse
CREATE UNLOGGED TABLE fleeting (k int PRIMARY KEY);
SELECT zipper_follow('fleeting');
SELECT problem FROM zipper_health WHERE follows = 'fleeting'::regclass;
ALTER TABLE fleeting SET LOGGED;
SELECT problem IS NULL FROM zipper_health WHERE follows = 'fleeting'::regclass;
ALTER TABLE fleeting SET UNLOGGED;
SELECT problem FROM zipper_health WHERE follows = 'fleeting'::regclass;

DROP SCHEMA follow_gaps CASCADE;
