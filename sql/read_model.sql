-- For every grain, bounds and open end, each way of reading agrees with a naive look-up in the observations.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

-- A value of NULL is a value; "gone" is a deletion. Each observation becomes a version, equal neighbours too.
CREATE TABLE days AS SELECT date '2020-03-01' + n AS day FROM generate_series(0, 13) n;
CREATE TABLE observations AS
SELECT k, day, (ARRAY['a', 'b', NULL, 'gone'])[1 + dice % 4] AS v
FROM generate_series(1, 25) k, days, get_byte(sha256((k || '/' || day)::bytea), 0) dice
WHERE dice < 100 AND day BETWEEN '2020-03-02' AND '2020-03-12';
CREATE TABLE truth AS
SELECT * FROM (SELECT DISTINCT ON (k, d.day) k, d.day, v FROM days d JOIN observations o ON o.day <= d.day
               ORDER BY k, d.day, o.day DESC) latest
WHERE v IS DISTINCT FROM 'gone';
CREATE TABLE ranges AS SELECT a.day AS first, b.day AS last FROM days a, days b;
CREATE TABLE true_diffs AS
SELECT first, last, c.* FROM ranges, LATERAL (
  SELECT CASE WHEN o.k IS NULL THEN 'insert' WHEN n.k IS NULL THEN 'delete' ELSE 'update' END AS change,
         coalesce(o.k, n.k) AS k, o.v AS old, n.v AS new
  FROM (SELECT * FROM truth WHERE day = first) o FULL JOIN (SELECT * FROM truth WHERE day = last) n ON o.k = n.k
  WHERE (o.k, o.v) IS DISTINCT FROM (n.k, n.v)) c;
SELECT change, count(*) FROM true_diffs WHERE last = first + 1 GROUP BY 1 ORDER BY 1;

-- The clocks go forward on 2020-03-08 in this zone.
SET TimeZone = 'America/New_York';
CREATE TABLE layouts AS
SELECT 't' || row_number() OVER () AS name, grain, bounds, open_end
FROM (VALUES ('date', '[]'), ('date', '[)'), ('timestamptz', '[)'), ('timestamp', '[)')) g(grain, bounds),
     unnest(ARRAY['9999-12-31', 'infinity', 'null']) open_end;
DO $$
DECLARE
  layout layouts;
BEGIN
  FOR layout IN TABLE layouts LOOP
    EXECUTE format('CREATE TABLE %1$s AS SELECT * FROM (
                      SELECT k, v, day::%2$s AS start_date,
                             coalesce((lead(day) OVER (PARTITION BY k ORDER BY day) - %3$s)::%2$s, %4$L) AS end_date
                      FROM observations) o WHERE v IS DISTINCT FROM ''gone''',
                   layout.name, layout.grain, (layout.bounds = '[]')::int, nullif(layout.open_end, 'null'));
    PERFORM zipper_track(layout.name::regclass, 'k', bounds => layout.bounds, open_end => layout.open_end);
    PERFORM zipper_create_views(layout.name::regclass);
  END LOOP;
END $$;

CREATE FUNCTION unknown_to_planner(anyelement) RETURNS anyelement VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE TABLE questions (question text, asked text, expected text);
INSERT INTO questions
SELECT 'as of ' || at, format('SELECT k, day, v FROM days JOIN @ t ON zipper_asof(t, %s)', at), 'TABLE truth'
FROM unnest(ARRAY['day', 'day::timestamptz', 'day::timestamp', $$day + time '23:59:59.999999'$$,
                  $$(day + time '23:59:59')::timestamptz$$, 'unknown_to_planner(day)',
                  $$unknown_to_planner(day + time '23:59')$$]) at
UNION ALL
SELECT 'as of ' || at, format('SELECT k, v FROM @ t WHERE zipper_asof(t, %s)', at),
       format('SELECT k, v FROM truth WHERE day = %L', day)
FROM (VALUES ($$'2020-03-08'$$, '2020-03-08'), ($$date '2020-03-08'$$, '2020-03-08'),
             ($$timestamp '2020-03-08 23:59'$$, '2020-03-08'), ($$'-infinity'$$, '2020-03-01')) c(at, day)
UNION ALL
SELECT 'as of ' || at, format('SELECT k, v FROM @ t WHERE zipper_asof(t, %s)', at),
       $$SELECT k, v FROM truth WHERE day = '2020-03-14'$$
FROM unnest(ARRAY['9999-12-30', '9999-12-31', '12020-01-01', 'infinity']) far,
     unnest(ARRAY['date %L', '(SELECT date %L)', 'unknown_to_planner(date %L)']) form, format(form, far) at
UNION ALL
SELECT 'between ' || range,
       format('SELECT DISTINCT first, last, k, v FROM ranges JOIN @ t ON zipper_between(t, %s)', range),
       'SELECT DISTINCT first, last, k, v FROM ranges JOIN truth ON day BETWEEN first AND last'
FROM unnest(ARRAY['first, last', 'first::timestamptz, last', 'unknown_to_planner(first), last']) range
UNION ALL VALUES
  ('all tables', $$SELECT (data->>'k')::int, day, data->>'v' FROM days, zipper_asof(day)
                   WHERE relation = '@'::regclass$$, 'TABLE truth'),
  ('diff', $$SELECT first, last, change, (key->>'k')::int, old->>'v', new->>'v'
             FROM ranges, zipper_diff('@', first, last) WHERE (last - first) % 5 = 0$$,
           'SELECT * FROM true_diffs WHERE (last - first) % 5 = 0'),
  ('changes', $$SELECT day, at, change, (key->>'k')::int, old->>'v', new->>'v'
                FROM days, zipper_changes('@', day, day + 3)$$,
              $$SELECT day, last::timestamptz, change, k, old, new
                FROM days JOIN true_diffs ON last = first + 1 AND last > day AND last <= day + 3$$),
  ('preview', $$SELECT day, action, (data->>'k')::int, (data->>'start_date')::date
                FROM days, zipper_rollback_preview('@', day)$$,
              $$SELECT d.day, CASE WHEN o.day > d.day THEN 'remove' ELSE 'reopen' END, k, o.day
                FROM days d, (SELECT *, lead(day) OVER (PARTITION BY k ORDER BY day) AS next FROM observations) o
                WHERE v IS DISTINCT FROM 'gone' AND (o.day > d.day OR next > d.day)$$),
  ('status', $$SELECT versions, current, closed, keys, first_date, last_date FROM zipper_status('@')$$,
             $$SELECT count(*), open, count(*) - open, count(DISTINCT k), timestamptz '2020-03-02',
                      timestamptz '2020-03-12'
               FROM observations, (SELECT count(*) AS open FROM truth WHERE day = '2020-03-14') c
               WHERE v IS DISTINCT FROM 'gone' GROUP BY open$$),
  ('current view', 'SELECT k, v FROM @_current', $$SELECT k, v FROM truth WHERE day = '2020-03-14'$$),
  ('as-of view', 'SELECT k, v FROM @_asof', $$SELECT k, v FROM truth WHERE day = '2020-03-09'$$),
  ('daily view', $$SELECT k, as_of, v FROM @_daily WHERE as_of <= '2020-03-14'$$, 'TABLE truth');

SET zipper.asof = '2020-03-09';
SELECT question, count(*) AS layouts,
       string_agg(name, ', ') FILTER (WHERE differences(replace(asked, '@', name), expected) > 0) AS wrong
FROM questions, layouts GROUP BY question ORDER BY question COLLATE "C";

DROP SCHEMA reading CASCADE;
