# Makes the functions that the other specs share, so it must run before them:
#
#   scripts/with-server make installcheck REGRESS= ISOLATION='common new_key'
#
# In those specs, session "a" gets there first, and session "b" races it at the level that its first step names.

setup
{
  -- Key 1 is current, key 2 was deleted long ago, and key 3 has never been seen.
  CREATE FUNCTION create_table() RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    CREATE TABLE t (k int, v text);
    PERFORM zipper_track('t', 'k', grain => 'timestamptz');
    INSERT INTO t (k, v, start_date) VALUES (1, 'old', '2020-06-01');
    INSERT INTO t VALUES (2, 'old', '2020-06-01', '2020-06-02');
  END $$;

  -- What the interface promises of a statement: its count, or its SQLSTATE.
  CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE
    affected bigint;
  BEGIN
    EXECUTE statement;
    GET DIAGNOSTICS affected = ROW_COUNT;
    RETURN 'count ' || affected;
  EXCEPTION WHEN OTHERS THEN
    RETURN 'error ' || SQLSTATE;
  END $$;

  -- A key's values in order. "@5" is a start on 2020-06-05; a time from the clock is not shown.
  CREATE FUNCTION history(key int) RETURNS text LANGUAGE plpgsql AS $$
  BEGIN
    RETURN (SELECT string_agg(concat(v, CASE WHEN start_date < '2021-01-01' THEN to_char(start_date, '@FMDD') END,
                                     CASE WHEN end_date > next OR end_date <= start_date THEN ' BROKEN'
                                          WHEN end_date < next THEN ', deleted' END), ', ' ORDER BY start_date)
            FROM (SELECT *, lead(start_date, 1, '9999-12-31') OVER (ORDER BY start_date) AS next
                  FROM t WHERE k = key) versions);
  END $$;
}

teardown { DROP TABLE t; }

session a
step create_table { DO 'BEGIN PERFORM create_table(); END'; }
step null_key { SELECT outcome($$INSERT INTO t VALUES (NULL, 'a')$$); }
step history { SELECT history(1) AS current, history(2) AS deleted, history(3) AS unseen; }

permutation create_table null_key history
