-- Random transactions with savepoints, reads of the histories and changes of definition. Each adds at most one time, and
-- the histories as of each earlier moment stay what the tables were then.
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
CREATE SCHEMA follow_commit_model;
SET search_path = follow_commit_model, public;

CREATE TABLE a (k int PRIMARY KEY DEFERRABLE, v int, hits int);
CREATE TABLE b (k int PRIMARY KEY, v int, hits int) PARTITION BY HASH (k);
CREATE TABLE b0 PARTITION OF b FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE b1 PARTITION OF b FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT zipper_follow('a', audit => true), zipper_follow('b', ignore => 'hits');

CREATE FUNCTION present() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN concat(string_agg(k || '=' || v, ' ' ORDER BY k), '')
  FROM (SELECT k, v FROM a UNION ALL SELECT k + 100, v FROM b) both_tables;
END $$;
CREATE FUNCTION past(at timestamptz) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  RETURN concat(string_agg(k || '=' || v, ' ' ORDER BY k), '')
  FROM (SELECT k, v FROM a_history h WHERE zipper_asof(h, at)
        UNION ALL SELECT k + 100, v FROM b_history h WHERE zipper_asof(h, at)) both_tables;
END $$;
CREATE FUNCTION dice(sides int) RETURNS int RETURN floor(random() * sides);

CREATE PROCEDURE act(depth int) LANGUAGE plpgsql AS $$
DECLARE
  statements constant text[] := ARRAY[
    'INSERT INTO %s VALUES (%s, %s)', 'INSERT INTO %s VALUES (%s, %s)', 'INSERT INTO %s VALUES (%s, %s)',
    'UPDATE %s SET v = %3$s WHERE k = %2$s', 'UPDATE %s SET v = %3$s WHERE k >= %2$s', 'UPDATE %s SET hits = %s',
    'UPDATE %s SET k = (k + 1) %% 6 WHERE k = %s', 'UPDATE a SET k = 5 - k', 'DELETE FROM %s WHERE k = %s',
    'SET LOCAL zipper.actor = %3$L'];
  rare constant text[] := ARRAY['TRUNCATE %s', 'TRUNCATE b0', 'CLUSTER a USING a_pkey', 'ALTER TABLE %s ALTER v TYPE bigint',
    'ALTER TABLE %s ALTER v TYPE int'];
  kind int;
BEGIN
  FOR step IN 0..dice(6) LOOP
    kind := dice(20);
    IF kind < 4 THEN
      ASSERT past(now()) = present(), 'a transaction sees its own changes';
    ELSIF kind < 7 AND depth < 3 THEN
      BEGIN
        CALL act(depth + 1);
        IF dice(2) = 0 THEN RAISE 'roll back'; END IF;
      EXCEPTION WHEN raise_exception THEN
      END;
    ELSE
      BEGIN
        EXECUTE format(CASE kind WHEN 19 THEN rare[1 + dice(5)] ELSE statements[1 + dice(10)] END,
                       ('{a, b}'::text[])[1 + dice(2)], dice(6), dice(3));
      EXCEPTION WHEN unique_violation THEN
      END;
    END IF;
  END LOOP;
END $$;

-- From `since` to `until`, the tables were in this state. The transaction after that committed before the next `since`.
CREATE TABLE states (since timestamptz, until timestamptz, state text);
SELECT setseed(0.22);
\set ECHO none
SELECT 'INSERT INTO states VALUES (now(), NULL, present())', 'BEGIN', 'CALL act(0)',
  'UPDATE states SET until = clock_timestamp() WHERE until IS NULL', 'COMMIT'
FROM generate_series(1, 250) \gexec
\set ECHO all
SELECT count(*), count(DISTINCT state) > 100, count(*) FILTER (WHERE state <> past(since) OR state <> past(until)) FROM states;
WITH times AS (SELECT unnest(ARRAY[start_date, end_date]) AS at FROM a_history
               UNION SELECT unnest(ARRAY[start_date, end_date]) FROM b_history)
SELECT max((SELECT count(*) FROM times WHERE at > since AND at <= next))
FROM (SELECT since, lead(since) OVER (ORDER BY since) AS next FROM states) gaps;
SELECT count(*) FROM zipper_check('a_history') UNION ALL SELECT count(*) FROM zipper_check('b_history');

DROP SCHEMA follow_commit_model CASCADE;
