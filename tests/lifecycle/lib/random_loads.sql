-- Seeded random loads of every kind, which can be played on one table or split by key over two.
CREATE TYPE region AS ENUM ('north', 'south');

CREATE FUNCTION draw(choices int, VARIADIC about int[]) RETURNS int LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(about::text), 7))::bit(28)::int % choices;

-- The rows of one load. Keys 0 and 1 are always there, so that both parts have each scope and both of its days.
CREATE FUNCTION load_rows(step int, part int) RETURNS TABLE (region region, n int, v text, w int, rank int, dt date)
LANGUAGE sql AS $$
  SELECT region, n, CASE draw(5, step, n, r) WHEN 0 THEN long ELSE draw(2, n, step, r)::text END, n,
         draw(50, step, r, n), date '2020-01-01' + draw(30, step, -1) + (r - 1)
  FROM unnest(enum_range(NULL::region)) WITH ORDINALITY e (region, place), CAST(place AS int) r,
    generate_series(0, 11) n, (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 400) i) l (long)
  WHERE (n < 2 OR draw(3, step, n, r, 0) > 0) AND n % 2 = coalesce(part, n % 2)
$$;

-- With a part of 0 or 1, it plays only the even or the odd keys. Loads with extracted_at need the setting play.extracts,
-- as older releases lack that argument.
CREATE PROCEDURE play(t regclass, first int, last int, part int DEFAULT NULL) LANGUAGE plpgsql AS $$
DECLARE
  feed text;
  day date;
  kind int;
BEGIN
  SET LOCAL client_min_messages = warning;
  FOR step IN first..last LOOP
    feed := 'feed_' || step;
    day := date '2020-01-01' + draw(30, step, -1);
    kind := draw(16, step, -2);
    EXECUTE format('CREATE TABLE %I AS SELECT * FROM load_rows($1, $2)', feed) USING step, part;
    IF kind < 3 THEN
      EXECUTE format('ALTER TABLE %I DROP dt', feed);
      PERFORM zipper_merge(t, feed::regclass, day, 'snapshot', force => true);
    ELSIF kind < 6 THEN
      EXECUTE format('DELETE FROM %1$I WHERE region = $1; ALTER TABLE %1$I DROP dt', feed)
        USING (enum_range(NULL::region))[1 + draw(2, step, -3)];
      PERFORM zipper_merge(t, feed::regclass, day, 'snapshot', scope => 'region', force => true);
    ELSIF kind < 7 THEN
      EXECUTE format('ALTER TABLE %I DROP w', feed);
      PERFORM zipper_merge(t, feed::regclass, date_column => 'dt', missing_columns => 'null', force => true);
    ELSIF kind < 10 AND draw(2, step, -4) = 0 AND current_setting('play.extracts', true) = 'on' THEN
      PERFORM zipper_merge(t, feed::regclass, date_column => 'dt', extracted_at => day + 2 + draw(4, step, -5));
    ELSIF kind < 10 THEN
      PERFORM zipper_merge(t, feed::regclass, date_column => 'dt');
    ELSIF kind < 11 THEN
      PERFORM zipper_merge(t, feed::regclass, date_column => 'dt', missing_at => day + 2, force => true);
    ELSIF kind < 14 THEN
      EXECUTE format('INSERT INTO %s (region, n, v, w, rank, start_date) SELECT * FROM %I WHERE n %% 3 = 0', t, feed);
    ELSIF kind < 15 THEN
      PERFORM zipper_retract(t, day);
    ELSE
      PERFORM zipper_rollback(t, greatest(day, '2020-01-20'), force => true);
    END IF;
    EXECUTE format('DROP TABLE %I', feed);
  END LOOP;
END $$;

-- Undoes the merges of those steps, and tells of each whether that was refused.
CREATE FUNCTION undo_steps(t regclass, steps int[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  load record;
BEGIN
  SET LOCAL client_min_messages = warning;
  FOR load IN SELECT * FROM zipper_loads(t), unnest(steps) step WHERE source = 'public.feed_' || step ORDER BY step LOOP
    BEGIN
      RETURN NEXT format('undid %s: %s keys', load.source, (SELECT keys_changed FROM zipper_undo(t, load.load_id)));
    EXCEPTION WHEN object_not_in_prerequisite_state THEN
      RETURN NEXT 'refused ' || load.source;
    END;
  END LOOP;
END $$;

CREATE FUNCTION history(t regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format('SELECT concat_ws('' '', region, n, md5(v), w, rank, start_date, end_date) FROM %s ORDER BY 1', t);
END $$;
