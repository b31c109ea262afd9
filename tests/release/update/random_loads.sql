-- Tables of several kinds, and the same random turns for them whichever release plays them.
SET client_min_messages = warning;
CREATE TABLE tables (relation regclass, seed int);
CREATE TABLE loads (relation regclass, turn int, load_id bigint);
CREATE TABLE feed (shop text, item int, v text, u int, gone boolean, day date);

SELECT format('CREATE TABLE t%s (shop text, item int, v text, u int)', n),
       format($$SELECT zipper_track('t%s', 'shop, item', journal => true%s)$$, n,
              (ARRAY['', ', bounds => ''[)'', open_end => ''null''', ', ignore => ''u''', ', sequence => ''u'''])[n % 4 + 1]),
       format($$INSERT INTO tables VALUES ('t%s', %s)$$, n, :seed * 100 + n)
FROM generate_series(1, 16) n \gexec

CREATE FUNCTION dice(sides int) RETURNS int RETURN floor(random() * sides);

CREATE PROCEDURE play_turn(t regclass, turn int) LANGUAGE plpgsql AS $$
DECLARE
  at date := date '2020-06-01' + dice(8);
  key jsonb := jsonb_build_object('shop', 'a', 'item', dice(3));
  way int := dice(CASE WHEN turn < 4 THEN 5 ELSE 12 END);
BEGIN
  DELETE FROM feed;
  INSERT INTO feed SELECT shop, item, dice(2), dice(3), dice(6) = 0, at - dice(2)
  FROM unnest('{a, b}'::text[]) shop, generate_series(0, 2) item WHERE dice(3 + item * 0) > 0;
  CASE way
  WHEN 0, 1 THEN PERFORM zipper_merge(t, 'feed', at, 'snapshot', scope => (ARRAY[NULL, 'shop'])[way + 1], extra_columns => 'skip', force => true);
  WHEN 2, 3 THEN PERFORM zipper_merge(t, 'feed', date_column => 'day', deleted_column => 'gone', force => true);
  WHEN 4, 5 THEN EXECUTE format('INSERT INTO %s SELECT shop, item, v, u, day FROM feed', t);
  WHEN 6 THEN PERFORM zipper_rollback(t, at + 2, force => true);
  WHEN 7 THEN PERFORM zipper_retract(t, at, key => (ARRAY[NULL, key])[dice(2) + 1]);
  WHEN 8 THEN PERFORM zipper_correct(t, key, (ARRAY[NULL, '{"v": "fixed"}'::jsonb])[dice(2) + 1], at, at + 2);
  -- Seldom, as the release undoes nothing that came before one. It alone plays them, as their rules have changed.
  WHEN 9 THEN PERFORM zipper_merge(t, 'feed', date_column => 'day', missing_at => at + 1, extra_columns => 'skip', force => true)
              WHERE dice(3) = 0 AND play_turn.turn < 15;
  -- The releases differ in which undos they refuse, so only the old one plays them.
  ELSE PERFORM zipper_undo(t, load_id) FROM loads WHERE relation = t AND loads.turn = play_turn.turn - way + 9 AND play_turn.turn < 15;
  END CASE;
EXCEPTION WHEN object_not_in_prerequisite_state OR feature_not_supported THEN
END $$;

CREATE PROCEDURE play(first int, last int) LANGUAGE plpgsql AS $$
DECLARE
  t tables;
BEGIN
  FOR t IN TABLE tables LOOP
    FOR turn IN first..last LOOP
      PERFORM setseed((t.seed * 100 + turn) / 1e9);
      CALL play_turn(t.relation, turn);
      COMMIT;
      INSERT INTO loads SELECT t.relation, turn, load_id FROM zipper_journal(t.relation) WHERE load_id NOT IN (SELECT load_id FROM loads);
    END LOOP;
  END LOOP;
END $$;

-- The versions, and what the list of loads makes of them.
-- Release 0.2.0 left a closed version with whichever ignored value it happened to have.
CREATE FUNCTION state_of(relation regclass, OUT state text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($q$SELECT string_agg((to_jsonb(t) - CASE WHEN $1 AND end_date < '9999-12-31' THEN 'u' ELSE '' END)::text, ''
                                      ORDER BY shop, item, start_date) FROM %s t$q$, relation)
  INTO state USING (SELECT ignore = 'u' FROM zipper_tables z WHERE z.relation = state_of.relation);
  state := concat(state, (zipper_status(relation)).missing_days, ARRAY(SELECT undone FROM zipper_loads(relation) ORDER BY load_id));
END $$;

-- NULL if it is refused.
CREATE FUNCTION after_undo(relation regclass, load bigint, OUT state text) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM zipper_undo(relation, load);
  state := state_of(relation);
  RAISE division_by_zero;
EXCEPTION WHEN division_by_zero OR object_not_in_prerequisite_state THEN
END $$;
