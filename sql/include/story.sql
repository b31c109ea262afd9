\set ECHO none
-- A key's versions in order, with "-" after each that ended without a successor.
CREATE FUNCTION story(history regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format($sql$
    SELECT k || ': ' || string_agg(coalesce(v::text, 'NULL') || gap, ' ' ORDER BY start_date)
    FROM (SELECT *, CASE WHEN end_date = lead(start_date, 1, '9999-12-31') OVER (PARTITION BY k ORDER BY start_date)
                         THEN '' ELSE ' -' END gap FROM %s) versions
    GROUP BY k ORDER BY k $sql$, history);
END $$;
\set ECHO all
