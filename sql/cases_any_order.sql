\i sql/include/loading.sql
-- Each case must give its history in every layout. Where the order is free, it must do so in every order.
CREATE TABLE cases (any_order boolean, script text, history text);
INSERT INTO cases VALUES
  (true, 'changes 1 1=a; changes 2 1=b; changes 3 1=a', '1: a 1-1, b 2-2, a 3-'),
  (true, 'insert 1 1=a; insert 3 1=a; insert 2 1=b', '1: a 1-1, b 2-2, a 3-'),
  (true, 'full 1 1=a 2=x; fulls 2=x@2 2=x@3; full 4 1=a 2=x', '1: a 1-1, a 4-; 2: x 1-'),
  (true, 'changes 3 1=c; changes 1 1=a', '1: a 1-2, c 3-'),
  (true, 'log 1=c@3 1=a@1 1=b@2', '1: a 1-1, b 2-2, c 3-'),
  (true, 'full 1 1=a 2=x; full 3 1=a 2=x; full 2 1=b', '1: a 1-1, b 2-2, a 3-; 2: x 1-1, x 3-'),
  (true, 'changes 2 1=b; changes 4 1=b; changes 3 1', '1: b 2-2, b 4-'),
  (true, 'changes 5 1; insert 3 1=a', '1: a 3-4'),
  (true, 'changes 4 1=b; insert 1 1=b; changes 2 1=a', '1: b 1-1, a 2-3, b 4-'),
  (true, 'insert 1 1=a; changes 2 1', '1: a 1-1'),
  (true, 'full 3 2=x; insert 1 1=a', '1: a 1-2; 2: x 3-'),
  (false, 'changes 1 1=a; changes 2 1=b; changes 2 1=c', '1: a 1-1, c 2-'),
  (false, 'insert 1 1=a; insert 2 1=b; insert 2 1=a', '1: a 1-'),
  (false, 'changes 1 1=a; changes 2 1; changes 2 1=a', '1: a 1-'),
  (false, 'changes 1 1=a; changes 1 1', 'empty'),
  (false, 'changes 2 1=a; full 2 2=x; changes 1 1=b', '1: b 1-1; 2: x 2-'),
  (false, 'log 1=a@1 1=b@2 1=a@3; insert 2 1=a; changes 2 1=c', '1: a 1-1, c 2-2, a 3-'),
  (false, 'fulls 1=a@1 2=x@1 1=b@2 1=c@3 3=z@3; rollback 1', '1: a 1-; 2: x 1-'),
  (false, 'full 1 1=a; full 3 1=a; changes 4 1=a; rollback 1; changes 2 1=b', '1: a 1-1, b 2-'),
  (false, 'full 1 1=a 2=x; full 2 1=b; full 3 1=a 2=x; retract 2', '1: a 1-; 2: x 1-'),
  (false, 'log 1=a@1 1=b@2 1=b@3; retract 2', '1: a 1-2, b 3-'),
  (false, 'full 1 1=a 2=x; full 2 2=x; full 3 2=x; retract 2', '1: a 1-2; 2: x 1-'),
  (false, 'log 1=a@1 1=b@2 1=a@3; retract 2; insert 2 1=c', '1: a 1-1, c 2-2, a 3-'),
  (false, 'log 1=a@1 1=a@3; retract 3; insert 2 1=b', '1: a 1-1, b 2-');

CREATE VIEW runs AS
  WITH RECURSIVE orders AS (
    SELECT '{}'::text[] AS done, string_to_array(script, '; ') AS rest, history FROM cases WHERE any_order
    UNION ALL
    SELECT done || step, array_remove(rest, step), history FROM orders, unnest(rest) step)
  SELECT array_to_string(done, '; ') AS script, history FROM orders WHERE rest = '{}'
  UNION ALL
  SELECT script, history FROM cases WHERE NOT any_order;

CREATE FUNCTION outcome(script text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  PERFORM play(script);
  RAISE '%', story();
EXCEPTION WHEN OTHERS THEN
  RETURN SQLERRM;
END $$;
CREATE VIEW verdict AS
  SELECT count(*) FILTER (WHERE got = history) || ' right',
    string_agg(script || ' gave ' || got, E'\n') FILTER (WHERE got <> history)
  FROM runs, outcome(script) got;

CALL fresh();
TABLE verdict;
CALL fresh('k int, v text, is_current boolean', $$bounds => '[)', open_end => 'null'$$);
TABLE verdict;
CALL fresh('k bigint, v varchar(5), is_current smallint', $$grain => 'timestamptz', open_end => 'infinity'$$);
TABLE verdict;
CALL fresh('k text, v text', $$grain => 'timestamp', open_end => '2999-01-01'$$);
TABLE verdict;

-- Triggers take the writes off the fast path.
CALL fresh();
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RETURN coalesce(NEW, OLD); END$$;
CREATE TRIGGER early BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION pass();
CREATE TRIGGER late AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION pass();
TABLE verdict;

DROP TABLE t;
CREATE TABLE t (k int, v text) PARTITION BY HASH (k);
CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT zipper_track('t', 'k');
TABLE verdict;

DROP TABLE t;
CREATE TABLE t (k int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE t_old PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2020-01-02');
CREATE TABLE t_recent PARTITION OF t FOR VALUES FROM ('2020-01-02') TO ('9999-12-31');
CREATE TABLE t_current PARTITION OF t FOR VALUES FROM ('9999-12-31') TO (MAXVALUE);
SELECT zipper_track('t', 'k');
TABLE verdict;
\i sql/include/loading_end.sql
