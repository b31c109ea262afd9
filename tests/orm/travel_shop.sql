-- A shop with each kind of object through which a query can reach a table.
CREATE EXTENSION zipper;
CREATE DOMAIN cents AS int NOT NULL CHECK (VALUE >= 0);
CREATE TABLE customers (id int PRIMARY KEY, dropped int, name text, region text NOT NULL, spent bigint NOT NULL DEFAULT 0);
ALTER TABLE customers DROP dropped;
CREATE TABLE orders (
  id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customers ON DELETE CASCADE ON UPDATE CASCADE, amount cents,
  tags jsonb, taxed numeric GENERATED ALWAYS AS (amount * 1.25) STORED);
CREATE TABLE stock (item int, shelf int, count int, PRIMARY KEY (item, shelf)) PARTITION BY RANGE (shelf);
CREATE TABLE stock_low PARTITION OF stock FOR VALUES FROM (0) TO (3) PARTITION BY HASH (item);
CREATE TABLE stock_low_0 PARTITION OF stock_low FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE stock_low_1 PARTITION OF stock_low FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE stock_high (count int, shelf int NOT NULL, item int NOT NULL);
ALTER TABLE stock ATTACH PARTITION stock_high DEFAULT;
CREATE TABLE regions (clerk name, region text, PRIMARY KEY (clerk, region));

CREATE FUNCTION keep_total() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE customers SET spent = (SELECT coalesce(sum(amount), 0) FROM orders WHERE customer_id = customers.id)
  WHERE id IN (OLD.customer_id, NEW.customer_id);
  RETURN NULL;
END $$;
CREATE TRIGGER keep_total AFTER INSERT OR UPDATE OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION keep_total();

CREATE VIEW totals AS
  SELECT c.id, c.name, sum(o.amount) AS total FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id;
CREATE VIEW best WITH (security_barrier) AS SELECT * FROM totals WHERE total >= (SELECT avg(amount) FROM orders);
CREATE VIEW own_orders WITH (security_invoker) AS
  SELECT o.* FROM orders o JOIN customers c ON c.id = o.customer_id;
CREATE FUNCTION orders_of(int) RETURNS SETOF orders LANGUAGE sql STABLE AS 'SELECT * FROM orders WHERE customer_id = $1';
CREATE FUNCTION on_shelves() RETURNS bigint LANGUAGE sql STABLE BEGIN ATOMIC SELECT sum(count) FROM stock; END;
CREATE FUNCTION label(customers) RETURNS text LANGUAGE sql STABLE AS $$ SELECT concat($1.name, '/', $1.spent) $$;
CREATE FUNCTION name_of(int) RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog AS $$
BEGIN
  RETURN (SELECT name FROM public.customers WHERE id = $1);
END $$;
CREATE FUNCTION all_of(regclass) RETURNS SETOF jsonb LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  RETURN QUERY EXECUTE format('SELECT to_jsonb(t) FROM %s t', $1);
END $$;

ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
CREATE POLICY of_region ON customers USING (region IN (SELECT region FROM regions WHERE clerk = current_user));
SELECT zipper_follow(name) FROM unnest('{customers, orders, stock, regions}'::regclass[]) name;
CREATE ROLE clerk LOGIN;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO clerk;
GRANT EXECUTE ON FUNCTION zipper_travel TO clerk;
