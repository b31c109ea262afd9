-- A late value lasts until its key was next seen, so each of these asks for another of zipper's records.
SELECT format($$CALL load(%L, '{1, 2, 3, 5, 9}', 'b', '2020-06-03')$$, name) FROM kinds \gexec
INSERT INTO crowd SELECT shop, item, 'b', '2020-06-03' FROM crowd_feed WHERE item % 100 = 0;

DO $$
DECLARE
  kind text;
  days int[];
BEGIN
  FOR kind IN SELECT name FROM kinds LOOP
    EXECUTE format($q$SELECT ARRAY(
      SELECT count(*) FROM %1$s t JOIN %1$s_keys USING (k), generate_series(1, 30) day
      WHERE v = 'b' AND zipper_asof(t, date '2020-05-31' + day) GROUP BY n ORDER BY n)$q$, kind) INTO days;
    ASSERT days = '{2, 3, 5, 1, 1}', format('in %s, the late values last %s days', kind, days);
    BEGIN
      CALL load(kind, '{1}', 'b', '2020-05-31');
      RAISE 'the prune of % was forgotten', kind;
    EXCEPTION WHEN object_not_in_prerequisite_state THEN
    END;
  END LOOP;
  ASSERT (SELECT count(*) FROM crowd WHERE v = 'b' AND end_date = date '2020-06-04' + item % 3) = 90;
END $$;

SELECT my_load('hashed'), my_load('by_end'), my_retract('by_end');
CREATE TABLE newly_tracked (k int, v text);
SELECT my_track('newly_tracked');
SELECT my_load('newly_tracked');
CREATE TABLE newly_followed (k int PRIMARY KEY, v text);
SELECT my_follow('newly_followed');
INSERT INTO newly_followed VALUES (1, 'a');

-- An erased key has no sightings left, and a rollback forgets the later ones of all keys.
SELECT zipper_erase('retyped', '{"k": 1}');
SELECT zipper_erase('planned', '{"k": 2}');
DO $$ BEGIN ASSERT NOT EXISTS (TABLE planned_rejected); END $$;
CALL load('retyped', '{1}', 'c', '2020-06-02');
SELECT zipper_rollback('uuid_key', '2020-06-04');
CALL load('uuid_key', '{1, 2, 3}', 'c', '2020-06-04');
