# A revert of a recent transaction must not slow down with the size of the tables that it changed.

script shop <<'SQL'
-- Parent: none
CREATE EXTENSION zipper;
CREATE TABLE customers (id int PRIMARY KEY, city text);
CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers ON DELETE CASCADE, total int);
INSERT INTO customers SELECT k, 'Oslo' FROM generate_series(1, :variant) k;
INSERT INTO orders SELECT k, k, 1 FROM generate_series(1, :variant) k;
CREATE INDEX ON orders (customer);
SELECT zipper_follow('customers'), zipper_follow('orders');
UPDATE orders SET total = 2 WHERE id % 10 = 0;
SQL

# Twenty transactions of 10 rows each, and then one that must stay.
script spoil <<'SQL'
SELECT now() AS before \gset
SELECT format($$UPDATE customers SET city = 'bad' WHERE id BETWEEN %1$s AND %1$s + 1;
                DELETE FROM customers WHERE id BETWEEN %1$s + 2 AND %1$s + 4;
                INSERT INTO customers VALUES (-%1$s, 'bad'), (-%1$s - 1, 'bad')$$, 5 * n + 1)
FROM generate_series(0, 19) n \gexec
CREATE TABLE bad AS SELECT at FROM zipper_transactions(:'before');
UPDATE orders SET total = 3 WHERE id = 1;
SQL
script revert <<<"SELECT format('SELECT count(*) FROM zipper_revert(%L)', at) FROM bad \gexec"

large=$((keys * 2))
work "Revert of 20 recent transactions of 10 rows, in tables of $large rows" setup=spoil \
  "expect=SELECT count(*) = (SELECT count(*) FROM customers) AND sum(total) FILTER (WHERE id = 1) = 3
                 AND NOT EXISTS (SELECT FROM customers WHERE city = 'bad') FROM orders"
method zipper - "shop:$large" revert
method "zipper, $((large / 100)) rows" cost:1.5 "shop:$((large / 100))" revert
measure
