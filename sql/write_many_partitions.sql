-- A write opens only the partitions whose bounds let them hold a version of its time, and leaves what it would in one heap.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA write_many_partitions;
SET search_path = write_many_partitions, public;

-- Ends from day 0 to day 24 get partitions, with holes that fall to the default one.
CREATE FUNCTION make(name text, layout text, options text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  day date;
  parent text := name || CASE WHEN layout = 'below a hash' THEN '_0' ELSE '' END;
BEGIN
  EXECUTE format('CREATE TABLE %s (k int, v int, start_date date, end_date date) %s', name, 'PARTITION BY ' || CASE layout
    WHEN 'range' THEN 'RANGE (end_date)' WHEN 'list' THEN 'LIST (end_date)' WHEN 'two columns' THEN 'RANGE (end_date, k)'
    WHEN 'below a hash' THEN 'HASH (k)' END);
  IF parent <> name THEN
    EXECUTE format('CREATE TABLE %1$s_0 PARTITION OF %1$s FOR VALUES WITH (MODULUS 2, REMAINDER 0) PARTITION BY RANGE (end_date);
                    CREATE TABLE %1$s_1 PARTITION OF %1$s FOR VALUES WITH (MODULUS 2, REMAINDER 1)', name);
  END IF;
  FOR day IN SELECT date '2020-01-01' + n FROM generate_series(0, 22, 2) n WHERE layout <> 'heap' AND n <> 10 LOOP
    EXECUTE format('CREATE TABLE %I PARTITION OF %s FOR VALUES %s', name || day, parent, format(CASE layout
      WHEN 'list' THEN 'IN (%L, %3$L)' WHEN 'two columns' THEN 'FROM (%L, 20) TO (%L, 20)' ELSE 'FROM (%L) TO (%L)' END,
      day, day + 2, day - 3));
  END LOOP;
  IF layout <> 'heap' THEN EXECUTE format('CREATE TABLE %s_rest PARTITION OF %s DEFAULT', name, parent); END IF;
  EXECUTE format('SELECT zipper_track(%L, ''k'', max_deleted => 1 %s)', name, options);
END $$;

CREATE TABLE source (k int, v int, gone boolean);
CREATE FUNCTION play(name text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  day date;
  kind float;
  state text;
BEGIN
  PERFORM setseed(0.26);
  FOR step IN 1..120 LOOP
    day := date '2020-01-01' + least(step / 5, (random() * 40)::int);
    kind := random();
    DELETE FROM source;
    INSERT INTO source SELECT k, random() * 2, random() < 0.5 FROM generate_series(1, 10 + step / 3) k WHERE random() < 0.2 + 0 * k;
    IF kind < 0.5 THEN
      EXECUTE format('INSERT INTO %s SELECT k, v, $1 FROM source', name) USING day;
    ELSIF kind < 0.9 THEN
      PERFORM zipper_merge(name::regclass, 'source', day, deleted_column => 'gone', force => true);
    ELSIF kind < 0.95 THEN
      PERFORM zipper_merge(name::regclass, 'source', day, 'snapshot', deleted_column => 'gone', force => true);
    ELSE
      PERFORM zipper_rollback(name::regclass, day, force => true);
    END IF;
    EXECUTE format('SELECT md5(concat($1, string_agg(t::text, '''' ORDER BY k, start_date))) FROM %s t', name) INTO state USING state;
  END LOOP;
  RETURN state;
END $$;

CREATE FUNCTION outcome(layout text, options text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  state text;
BEGIN
  PERFORM make('t', layout, options);
  state := play('t');
  RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN RETURN state;
END $$;

SELECT options, layout, outcome(layout, options) = expected
FROM unnest(ARRAY['', ', bounds => ''[)'', open_end => ''null''']) options, outcome('heap', options) expected,
     unnest('{range, list, two columns, below a hash}'::text[]) layout;

-- A timely row of a new or a deleted key needs only the last partitions. A late one goes through all.
SELECT make('t', 'range', '');
INSERT INTO t VALUES (1, 1, '2020-01-01', '2020-01-03'), (2, 1, '2020-01-01', '2020-01-03');
CREATE VIEW opened AS
SELECT count(DISTINCT relation) FROM pg_locks JOIN pg_inherits ON inhrelid = relation WHERE inhparent = 't'::regclass AND pid = pg_backend_pid();
BEGIN;
INSERT INTO t VALUES (1, 2), (3, 2);
TABLE opened;
INSERT INTO t VALUES (4, 2, '2020-01-22');
TABLE opened;
INSERT INTO t VALUES (2, 2, '2020-01-02');
TABLE opened;
COMMIT;
SELECT k, v, nullif(start_date, current_date), end_date FROM t ORDER BY k, start_date;

DROP SCHEMA write_many_partitions CASCADE;
