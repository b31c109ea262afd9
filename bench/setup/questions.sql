CREATE TABLE facts AS
SELECT 1 + dice(k, 11, :keys)::bigint AS id, date '2020-01-01' + dice(k, 12, 1095) AS day FROM lots;
VACUUM (FREEZE, ANALYZE) facts;

-- EXECUTE plans the query each time, as a client's would be: the rewriting of zipper_asof is part of its cost.
CREATE FUNCTION ask(query text, times int, OUT total numeric) LANGUAGE plpgsql AS $$
DECLARE
  answer numeric;
BEGIN
  total := 0;
  FOR n IN 1..times LOOP
    EXECUTE query INTO answer USING n::bigint;
    total := total + answer;
  END LOOP;
END $$;

CREATE FUNCTION plan_nodes(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  plan text;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan USING 1::bigint;
  RETURN (SELECT string_agg(node[1], ', ')
          FROM regexp_matches(plan, '"(?:Node Type|Index Name)": "([^"]+)', 'g') node);
END $$;
