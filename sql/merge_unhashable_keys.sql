-- Late loads of keys whose type has an order but no hash function.
\i sql/include/loading.sql

CREATE EXTENSION ltree SCHEMA loading;

-- Such a type, whose equal values need not have equal bytes, and which counts its comparisons.
CREATE TYPE boxed AS (n numeric, price money);
CREATE TYPE counted;
CREATE FUNCTION counted_in(cstring) RETURNS counted LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION counted_out(counted) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE counted (INPUT = counted_in, OUTPUT = counted_out, LIKE = int);
CREATE CAST (counted AS int) WITHOUT FUNCTION;
CREATE SEQUENCE comparisons;
CREATE FUNCTION compare(a counted, b counted) RETURNS int LANGUAGE plpgsql IMMUTABLE AS
  $$BEGIN RETURN btint4cmp(abs(a::int), abs(b::int)) + 0 * nextval('loading.comparisons'); END$$;
CREATE FUNCTION is_less(a counted, b counted) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN compare(a, b) < 0;
CREATE FUNCTION is_equal(a counted, b counted) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN compare(a, b) = 0;
CREATE OPERATOR < (LEFTARG = counted, RIGHTARG = counted, FUNCTION = is_less);
CREATE OPERATOR = (LEFTARG = counted, RIGHTARG = counted, FUNCTION = is_equal);
CREATE OPERATOR CLASS counted_order DEFAULT FOR TYPE counted USING btree AS
  OPERATOR 1 <, OPERATOR 3 =, FUNCTION 1 compare(counted, counted);

-- Every second key is seen again on day 10, so its late row of day 5 must end there. Gives the number of keys for which
-- that is so, and of those for which it is not.
CREATE FUNCTION late(type text, key text, late_key text, keys int, by_insert boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  rows text := format('SELECT (%%s)::text::%s k, n, %%L v FROM generate_series(1, %s) n', type, keys);
  result text;
BEGIN
  CALL fresh(format('k %s, n int, v text', type));
  PERFORM load(format(rows, key, 'a'), 1), load(format(rows, key, 'a') || ' WHERE n % 2 = 0', 10);
  PERFORM setval('comparisons', 1);
  IF by_insert THEN
    EXECUTE format('INSERT INTO t SELECT *, d(5) FROM (%s) late', format(rows, late_key, 'b'));
  ELSE
    PERFORM load(format(rows, late_key, 'b'), 5);
  END IF;
  EXECUTE $q$SELECT count(*) FILTER (WHERE (end_date = d(9)) = (n % 2 = 0)) || ' right, '
               || count(*) FILTER (WHERE (end_date = d(9)) <> (n % 2 = 0)) || ' wrong' FROM t WHERE v = 'b'$q$ INTO result;
  RETURN result;
END $$;

SELECT type, late(type, key, late_key, 300, false), late(type, key, late_key, 300, true) FROM (VALUES
  ('money', 'n', 'n'), ('ltree', $$'a.' || n$$, $$ltree 'a' || n::text$$),
  ('varbit', 'n::bit(12)', 'n::bit(12)'), ('tsvector', 'n', 'n'), ('money[]', 'ARRAY[n]', 'ARRAY[n]'),
  ('boxed', 'ROW(n, 1)', 'ROW(n * 1.0, 1)'), ('counted', 'n', '-n')) types (type, key, late_key);

-- Four times the keys take less than six times the comparisons.
SELECT late('counted', 'n', '-n', 250, false), currval('comparisons') AS few \gset
SELECT late('counted', 'n', '-n', 1000, false), currval('comparisons') < 6 * :few;
SELECT late('counted', 'n', '-n', 250, true), currval('comparisons') AS few \gset
SELECT late('counted', 'n', '-n', 1000, true), currval('comparisons') < 6 * :few;

-- Sightings that the same statement has just made, between its look-ups.
CALL fresh('k counted, v text');
INSERT INTO t SELECT n::text::counted, 'a', d(1) FROM generate_series(1, 100) n;
INSERT INTO t SELECT (n * sign)::text::counted, v, d(day)
FROM generate_series(1, 100) n, (VALUES (1, 'a', 10), (-1, 'b', 5)) r (sign, v, day) ORDER BY n + 7 * (day = 5)::int, day DESC;
SELECT v, start_date, count(*) FROM t GROUP BY 1, 2 ORDER BY 2;

-- A composite key's hash changes with its attributes.
CREATE TYPE code AS (n int);
CALL fresh('k code, v text');
INSERT INTO t SELECT ROW(n)::code, 'a', d(day) FROM generate_series(1, 3) n, (VALUES (1), (10)) r (day) ORDER BY day;
ALTER TYPE code ADD ATTRIBUTE added int;
INSERT INTO t VALUES (ROW(2, NULL), 'b', d(5));
SELECT story();

\i sql/include/loading_end.sql
