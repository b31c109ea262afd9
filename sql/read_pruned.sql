-- A time that was pruned, or that left with a partition, is refused rather than answered in part.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
SELECT create_users('u');
SELECT zipper_create_views('u');
PREPARE early AS SELECT count(*) FROM u WHERE zipper_asof(u, date '2020-06-21');
PREPARE any_day(date) AS SELECT count(*) FROM u WHERE zipper_asof(u, $1);
SET plan_cache_mode = force_generic_plan;
EXECUTE early;
EXECUTE any_day('2020-06-21');
SELECT * FROM zipper_prune('u', '2020-06-22');

-- Every way to ask, also where no row would have reached the condition.
SET zipper.asof = '2020-06-21';
SELECT left(outcome(query), 60), query FROM unnest(ARRAY[
  $$EXECUTE early$$,
  $$EXECUTE any_day('2020-06-21')$$,
  $$SELECT FROM u WHERE zipper_asof(u, timestamptz '2020-06-21 23:59') AND id = 'none'$$,
  $$SELECT FROM u WHERE zipper_asof(u, (SELECT min(start_date) FROM u))$$,
  $$SELECT zipper_asof(u, current_date - 100000) FROM u$$,
  $$SELECT FROM (VALUES (1)) v LEFT JOIN u ON zipper_between(u, date '2020-06-21', date '2020-06-25')$$,
  $$SELECT FROM u WHERE zipper_between(u, date '-infinity', date '2020-06-21')$$,
  $$SELECT FROM zipper_asof(date '2020-06-21')$$,
  $$SELECT FROM zipper_diff('u', '2020-06-25', '2020-06-21')$$,
  $$SELECT FROM zipper_changes('u', '2020-06-21', '2020-06-25')$$,
  $$SELECT FROM zipper_counts('u', '2020-06-21', '2020-06-25')$$,
  $$SELECT FROM u_asof$$,
  $$SELECT FROM u_daily WHERE as_of = '2020-06-21'$$,
  $$SELECT FROM u_daily WHERE as_of IN ('2020-06-23', '2020-06-21')$$,
  $$SELECT FROM u_daily WHERE as_of BETWEEN '2020-06-21' AND '2020-06-23'$$]) query;
RESET zipper.asof;

-- The first complete day answers, and -infinity stands for it.
EXECUTE any_day('2020-06-22');
EXECUTE any_day('-infinity');
SELECT differences($$SELECT * FROM zipper_diff('u', '-infinity', '2020-06-25')$$,
                   $$SELECT * FROM zipper_diff('u', '2020-06-22', '2020-06-25')$$);
SELECT at::date, change, key FROM zipper_changes('u', '-infinity', '2020-06-25');
-- What changed since the day before is not known.
SELECT at::date, in_force, inserted, updated, deleted FROM zipper_counts('u', '-infinity', '2020-06-24');
SELECT min(as_of) FROM u_daily WHERE id = '001';
SELECT count(*) FROM u_daily WHERE as_of > '2020-06-21' AND as_of < '2020-06-23' AND as_of <> '2020-06-20';
-- Facts have their own times, and one that is too old fails no other.
SELECT day, (SELECT count(*) FROM u WHERE zipper_asof(u, day)) FROM unnest('{2020-06-01, 2020-06-23}'::date[]) day;

-- Partitions by the end.
CREATE TABLE p (id int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE p_old PARTITION OF p FOR VALUES FROM (MINVALUE) TO ('2020-02-01');
CREATE TABLE p_empty PARTITION OF p FOR VALUES FROM ('2020-02-01') TO ('2020-03-01');
CREATE TABLE p_rest PARTITION OF p DEFAULT;
SELECT zipper_track('p', 'id');
INSERT INTO p VALUES (1, 'a', '2020-01-01'), (1, 'b', '2020-01-10'), (2, 'x', '2020-01-01');
PREPARE of_day(date) AS SELECT string_agg(v, ' ' ORDER BY id) FROM p WHERE zipper_asof(p, $1);
DROP TABLE p_empty;
EXECUTE of_day('2020-01-09');
ALTER TABLE p DETACH PARTITION p_old;
SELECT outcome($$EXECUTE of_day('2020-01-09')$$);
EXECUTE of_day('2020-01-10');
ALTER TABLE p ATTACH PARTITION p_old FOR VALUES FROM (MINVALUE) TO ('2020-02-01');
EXECUTE of_day('2020-01-09');
DROP TABLE p_old;
SELECT outcome($$EXECUTE of_day('2020-01-09')$$);
DROP SCHEMA reading CASCADE;
