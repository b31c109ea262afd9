-- A cached plan asks for a time in the connection's present time zone.
\i sql/include/loading.sql
CALL fresh();
INSERT INTO t VALUES (1, 'first', d(1)), (1, 'second', d(2));
CREATE TABLE instants (k int, v text);
SELECT FROM zipper_track('instants', 'k', grain => 'timestamptz');
INSERT INTO instants VALUES (1, 'first', '2020-01-01 00:00+00'), (1, 'second', '2020-01-01 20:00+00');

PREPARE asked AS SELECT (SELECT v FROM t WHERE zipper_asof(t, timestamptz '2020-01-01 23:00+00')),
  (SELECT count(*) FROM t WHERE zipper_between(t, timestamptz '2020-01-01 01:00+00', timestamptz '2020-01-01 23:00+00')),
  (SELECT v FROM instants i WHERE zipper_asof(i, date '2020-01-02'));
CREATE FUNCTION asked() RETURNS text LANGUAGE plpgsql AS
  $$BEGIN RETURN (SELECT v FROM t WHERE zipper_asof(t, timestamptz '2020-01-01 23:00+00')); END$$;
CREATE FUNCTION asked_in_tokyo() RETURNS text LANGUAGE sql SET TimeZone = 'Asia/Tokyo' AS 'SELECT asked()';

SET TimeZone = 'UTC';
EXECUTE asked;
BEGIN;
SET TimeZone = 'Asia/Tokyo';
EXECUTE asked;
ROLLBACK;
EXECUTE asked;
SELECT asked(), asked_in_tokyo(), asked();

\i sql/include/loading_end.sql
