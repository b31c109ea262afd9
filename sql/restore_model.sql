-- Random transactions, migrations, reverts and restores, checked against copies of the tables.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\i :source/sql/include/restoring.sql
\set ECHO all
SET client_min_messages = error;
SET synchronous_commit = off;

CREATE TABLE customers (id serial PRIMARY KEY, mail text NOT NULL UNIQUE, city text, total int NOT NULL DEFAULT 0,
  sponsor int REFERENCES customers ON DELETE SET NULL, favourite int);
CREATE TABLE orders (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, customer int NOT NULL REFERENCES customers ON DELETE CASCADE,
  total int NOT NULL DEFAULT 0, fee numeric);
CREATE TABLE lines (id serial PRIMARY KEY, "order" int NOT NULL REFERENCES orders ON DELETE CASCADE, total int NOT NULL)
  PARTITION BY HASH (id);
CREATE TABLE lines_0 PARTITION OF lines FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE lines_1 PARTITION OF lines FOR VALUES WITH (MODULUS 2, REMAINDER 1);
ALTER TABLE customers ADD FOREIGN KEY (favourite) REFERENCES orders ON DELETE SET NULL;
CREATE FUNCTION add_up() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_TABLE_NAME = 'orders' THEN
    UPDATE customers SET total = total - OLD.total WHERE id = OLD.customer;
    UPDATE customers SET total = total + NEW.total WHERE id = NEW.customer;
  ELSE
    UPDATE orders SET total = total - OLD.total WHERE id = OLD."order";
    UPDATE orders SET total = total + NEW.total WHERE id = NEW."order";
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER add_up AFTER INSERT OR UPDATE OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION add_up();
CREATE TRIGGER add_up AFTER INSERT OR UPDATE OR DELETE ON lines FOR EACH ROW EXECUTE FUNCTION add_up();
CREATE TABLE tables AS SELECT unnest('{customers,orders,lines}'::regclass[]) AS relation;
SELECT count(zipper_follow(relation)) FROM tables;

-- The same numbers on every server, which random() does not promise.
CREATE SEQUENCE draws;
CREATE FUNCTION draw(below int) RETURNS int LANGUAGE sql AS $$
  SELECT ('x' || left(md5(nextval('draws')::text), 7))::bit(28)::int % below
$$;
CREATE FUNCTION any_id(relation regclass, OUT id int) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SELECT id FROM %s ORDER BY md5(id::text || $1) LIMIT 1', relation) INTO id USING draw(1000);
END $$;

-- A copy has a cell for each value. A column's number outlasts its name and type, and column 1 stands for the row.
CREATE TABLE cells (step int, relation regclass, id int, number int, value jsonb, PRIMARY KEY (step, relation, id, number));
CREATE TABLE steps (step int PRIMARY KEY, kind text, at timestamptz);
CREATE TABLE columns (step int, relation regclass, number int);
CREATE FUNCTION live() RETURNS TABLE (relation regclass, id int, number int, value jsonb) LANGUAGE sql AS $$
  SELECT relation, (content ->> 'id')::int, attnum, content -> attname
  FROM (SELECT 'customers'::regclass, to_jsonb(t) FROM customers t UNION ALL SELECT 'orders', to_jsonb(t) FROM orders t
        UNION ALL SELECT 'lines', to_jsonb(t) FROM lines t) rows (relation, content)
    JOIN pg_attribute ON attrelid = relation AND attnum > 0 AND NOT attisdropped
$$;
CREATE FUNCTION last_step() RETURNS int LANGUAGE sql AS 'SELECT coalesce(max(step), 0) FROM steps';
CREATE TABLE changes (step int, relation regclass, id int, number int, old jsonb);
CREATE PROCEDURE end_step(kind text) LANGUAGE plpgsql AS $$
DECLARE
  this int := last_step() + 1;
BEGIN
  COMMIT;
  INSERT INTO cells SELECT this, * FROM live();
  INSERT INTO columns SELECT this, relation, attnum FROM tables JOIN pg_attribute ON attrelid = relation AND NOT attisdropped;
  INSERT INTO changes SELECT this, relation, id, number, o.value
  FROM (SELECT * FROM cells WHERE step = this - 1) o FULL JOIN (SELECT * FROM cells WHERE step = this) n USING (relation, id, number)
  WHERE o.value IS DISTINCT FROM n.value AND kind <> 'migration';
  IF this % 20 = 1 THEN ANALYZE cells, changes, columns, steps, tables; END IF;
  INSERT INTO steps VALUES (this, kind, CASE WHEN EXISTS (SELECT FROM changes WHERE step = this) THEN last_transaction() ELSE clock_timestamp() END);
  COMMIT;
END $$;

CREATE PROCEDURE write_something() LANGUAGE plpgsql AS $$
DECLARE
  one int := any_id('customers');
  other int := any_id('customers');
  bill int := any_id('orders');
  line int := any_id('lines');
  n int := draw(20);
  mails text[];
  added name := (SELECT max(attname) FROM pg_attribute WHERE attrelid = 'customers'::regclass AND attname LIKE 'extra%');
BEGIN
  CASE draw(18)
    WHEN 0, 1 THEN INSERT INTO customers (mail, sponsor) VALUES (n || '@x', other) ON CONFLICT DO NOTHING;
    WHEN 2, 3, 4 THEN INSERT INTO orders (customer, fee) SELECT one, n / 4.0 WHERE one > 0;
    WHEN 5, 6, 7 THEN INSERT INTO lines ("order", total) SELECT bill, n WHERE bill > 0;
    WHEN 8 THEN UPDATE customers SET city = n, sponsor = other WHERE id = one;
    WHEN 9 THEN UPDATE customers SET favourite = bill WHERE id = one;
    WHEN 10 THEN UPDATE orders SET customer = one WHERE id = bill;
    WHEN 11 THEN UPDATE orders SET fee = n / 8.0 WHERE id % 2 = n % 2;
    WHEN 12 THEN UPDATE lines SET total = n, "order" = bill WHERE id = line;
    WHEN 13 THEN DELETE FROM lines WHERE id = line;
    WHEN 14 THEN DELETE FROM orders WHERE id = bill;
    WHEN 15 THEN DELETE FROM customers WHERE id = one AND n < 12;
    WHEN 16 THEN IF added IS NOT NULL THEN EXECUTE format('UPDATE customers SET %I = $1 WHERE id = $2', added) USING n, one; END IF;
    ELSE
      mails := ARRAY(SELECT mail FROM customers WHERE id IN (one, other) ORDER BY id DESC);
      UPDATE customers SET mail = id WHERE id IN (one, other);
      UPDATE customers SET mail = mails[CASE id WHEN least(one, other) THEN 1 ELSE 2 END] WHERE id IN (one, other);
  END CASE;
-- A total's trigger may meet a row whose reference the same statement has yet to set to NULL.
EXCEPTION WHEN foreign_key_violation THEN NULL;
END $$;

CREATE PROCEDURE migrate() LANGUAGE plpgsql AS $$
DECLARE
  added name := (SELECT min(attname) FROM pg_attribute WHERE attrelid = 'customers'::regclass AND attname LIKE 'extra%');
  fresh name := 'extra_' || last_step();
BEGIN
  CASE draw(5) * num_nonnulls(added)
    WHEN 0 THEN EXECUTE format('ALTER TABLE customers ADD %I int %s', fresh, CASE draw(2) WHEN 0 THEN 'NOT NULL DEFAULT 7' END);
    WHEN 1 THEN EXECUTE format('ALTER TABLE customers DROP %I', added);
    WHEN 2 THEN EXECUTE format('ALTER TABLE customers RENAME %I TO %I', added, fresh);
    WHEN 3 THEN EXECUTE format('ALTER TABLE customers ALTER %I TYPE bigint', added);
    ELSE
      ALTER TABLE orders ALTER fee TYPE int;
      COMMIT;
      ALTER TABLE orders ALTER fee TYPE numeric;
  END CASE;
  CALL end_step('migration');
END $$;

-- The cells that are expected. One that is NULL may have any value.
CREATE TABLE wanted (relation regclass, id int, number int, value jsonb);
CREATE FUNCTION faults() RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(format('%s %s, column %s: %s for %s', relation, id, number, l.value, w.value), '; ')
  FROM wanted w FULL JOIN live() l USING (relation, id, number)
  WHERE CASE number WHEN 1 THEN l.value IS DISTINCT FROM w.value ELSE l.value <> w.value END
$$;
CREATE FUNCTION breaks_constraints() RETURNS boolean LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM wanted WHERE (relation, number) = ('customers'::regclass, 2) GROUP BY value HAVING count(*) > 1)
    OR EXISTS (SELECT FROM wanted c JOIN pg_constraint ON (conrelid, conkey[1]) = (relation, number) AND contype = 'f'
               WHERE value <> 'null' AND NOT EXISTS (SELECT FROM wanted p WHERE (p.relation, p.number, p.value) = (confrelid, 1, c.value)))
$$;

CREATE TABLE tally (result text);
CREATE PROCEDURE restore_something() LANGUAGE plpgsql AS $$
DECLARE
  past int := greatest(1, last_step() - draw(25));
  moment timestamptz := (SELECT at FROM steps WHERE step = past);
BEGIN
  DELETE FROM wanted;
  INSERT INTO wanted SELECT relation, id, number, value FROM cells WHERE step = past;
  INSERT INTO wanted SELECT * FROM live() l WHERE (relation, id) IN (SELECT relation, id FROM wanted)
    AND (relation, number) NOT IN (SELECT relation, number FROM columns WHERE step = past);
  PERFORM zipper_restore_all(moment, ARRAY(TABLE tables));
  ASSERT faults() IS NULL, format('restore to step %s after %s: %s', past, last_step(), faults());
  INSERT INTO tally VALUES ('restored');
  CALL end_step('restore');
END $$;

CREATE PROCEDURE revert_something() LANGUAGE plpgsql AS $$
DECLARE
  back int := draw(6);
  bad int := (SELECT DISTINCT step FROM changes ORDER BY step DESC OFFSET back LIMIT 1);
  before text := rows_of('customers', 'orders', 'lines');
  is_conflict boolean;
  result text;
BEGIN
  IF bad IS NULL THEN RETURN; END IF;
  CREATE TEMP TABLE own ON COMMIT DROP AS SELECT * FROM changes WHERE step = bad;
  -- The history still has the values of a dropped column, but nothing can be written there.
  DELETE FROM own WHERE (relation, number) NOT IN (SELECT relation, number FROM columns WHERE step = last_step());
  is_conflict := EXISTS (SELECT FROM own JOIN changes later USING (relation, id) WHERE later.step > bad
    AND (later.number IN (1, own.number) OR own.number = 1));
  DELETE FROM wanted;
  INSERT INTO wanted SELECT * FROM live() WHERE (relation, id, number) NOT IN (SELECT relation, id, number FROM own)
    AND (relation, id) NOT IN (SELECT relation, id FROM own WHERE number = 1);
  -- Triggers decide on the totals that the transaction did not change.
  UPDATE wanted SET value = NULL FROM pg_attribute WHERE (attrelid, attnum, attname) = (relation, number, 'total') AND relation <> 'lines'::regclass;
  INSERT INTO wanted SELECT relation, id, number, old FROM own WHERE old IS NOT NULL;

  result := try(format('zipper_revert(%L, %%s)', (SELECT at FROM steps WHERE step = bad)));
  IF is_conflict OR breaks_constraints() THEN
    ASSERT result ~ CASE WHEN is_conflict THEN '^55000: the later' ELSE '^(55000: the later|23503|23505)' END,
      format('revert of step %s after %s: %s', bad, last_step(), result);
    ASSERT rows_of('customers', 'orders', 'lines') = before;
    INSERT INTO tally VALUES (CASE WHEN is_conflict THEN 'met a later change' ELSE 'met a constraint' END);
    COMMIT;
    RETURN;
  END IF;
  ASSERT result = 'ok' AND faults() IS NULL, format('revert of step %s after %s: %s, %s', bad, last_step(), result, faults());
  INSERT INTO tally VALUES ('reverted');
  CALL end_step('revert');
  IF draw(2) = 0 AND EXISTS (SELECT FROM changes WHERE step = last_step()) THEN
    PERFORM zipper_revert(last_transaction());
    DELETE FROM wanted;
    INSERT INTO wanted SELECT relation, id, number, value FROM cells WHERE step = last_step() - 1;
    ASSERT faults() IS NULL, format('revert of the revert in step %s: %s', last_step(), faults());
    INSERT INTO tally VALUES ('reverted a revert');
    CALL end_step('revert');
  END IF;
END $$;

CREATE PROCEDURE play(seed int, rounds int) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM setval('draws', seed * 1000000);
  CALL end_step('migration');
  FOR round IN 1..rounds LOOP
    CASE draw(10)
      WHEN 0 THEN CALL migrate();
      WHEN 1 THEN CALL restore_something();
      WHEN 2, 3, 4 THEN CALL revert_something();
      ELSE
        FOR statement IN 0..draw(5) LOOP CALL write_something(); END LOOP;
        CALL end_step('write');
    END CASE;
  END LOOP;
END $$;
\set seed 2
\getenv seed ZIPPER_TEST_SEED
CALL play(:seed, 150);
SELECT DISTINCT result FROM tally ORDER BY 1;
SELECT count(*) FROM tables, zipper_check(relation);

DROP SCHEMA reading CASCADE;
