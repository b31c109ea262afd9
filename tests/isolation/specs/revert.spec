# A revert locks only its rows, and sees what their writers commit while it waits.
setup {
  CREATE TABLE customers (id int PRIMARY KEY, name text, city text);
  CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers ON DELETE CASCADE);
  CREATE TABLE notes (customer int REFERENCES customers ON DELETE CASCADE);
  INSERT INTO customers VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', 'Bern'), (4, 'Di', 'Kiel');
  SELECT FROM zipper_follow('customers') c, zipper_follow('orders') o;
  CREATE FUNCTION revert() RETURNS text LANGUAGE plpgsql AS $$
  BEGIN
    RETURN count(*) || ' changes' FROM zipper_revert((SELECT min(start_date) FROM customers_history WHERE id = 3));
  EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
  END $$;
}
setup {
  UPDATE customers SET city = 'bad' WHERE id = 1;
  INSERT INTO customers VALUES (3, 'Cy', 'bad');
  DELETE FROM customers WHERE id = 4;
}
teardown {
  SET client_min_messages = error;
  DROP TABLE notes, orders, customers, orders_history, customers_history;
  DROP FUNCTION revert;
}

session application
setup { BEGIN; }
step other_row { UPDATE customers SET city = 'new' WHERE id = 2; }
step other_column { UPDATE customers SET name = 'new' WHERE id = 1; }
step same_value { UPDATE customers SET city = 'new' WHERE id = 1; }
step same_key { INSERT INTO customers VALUES (4, 'new', 'new'); }
step new_order { INSERT INTO orders VALUES (1, 3); }
step new_note { INSERT INTO notes VALUES (3); }
step commit { COMMIT; }

session support
step revert { SELECT revert(); }
step look { SELECT string_agg(c::text, ' ' ORDER BY id) AS customers FROM customers c; }

permutation other_row revert commit look
permutation other_column revert commit look
permutation same_value revert commit look
permutation same_key revert commit look
permutation new_order revert commit look
permutation new_note revert commit look
