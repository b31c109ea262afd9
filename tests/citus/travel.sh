#!/usr/bin/env bash
# A traveller sees a distributed table's views at the travel time, also when they are joined to a followed table.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"

start_citus
create_distributed rates 'id int, rate int' id "grain => 'timestamptz'"
sql "SELECT FROM zipper_create_views('rates');
  CREATE TABLE orders (id int PRIMARY KEY, amount int); SELECT FROM zipper_follow('orders');
  CREATE TABLE plain (id int); SELECT FROM create_distributed_table('plain', 'id');
  INSERT INTO rates SELECT id, id FROM generate_series(1, 8) id;
  INSERT INTO orders VALUES (1, 100), (2, 200);
  INSERT INTO plain VALUES (1)"
at=$(sql 'SELECT now()')
sql 'UPDATE rates SET rate = 0; DELETE FROM rates WHERE id = 2; DELETE FROM orders'
travel="SELECT FROM zipper_travel('$at');"

for view in rates_current rates_asof; do
  expect "$travel SELECT sum(rate) FROM $view" 36
  expect "$travel SELECT rate FROM $view WHERE id = 2" 2
  expect "$travel SELECT sum(rate * amount) FROM $view JOIN orders USING (id)" 500
  expect "$travel WITH top AS MATERIALIZED (SELECT * FROM $view ORDER BY rate DESC LIMIT 7)
    SELECT sum(amount) FROM orders WHERE id IN (SELECT id FROM top)" 200
done
expect "$travel SELECT count(*) FROM rates" 16
expect "$travel SELECT count(*) FROM zipper_diff('rates', '$at', now())" 8
expect "$travel SELECT max(in_force) FROM zipper_counts('rates', '$at', now())" 8
expect "$travel SELECT count(*) FROM zipper_known(NULL::rates, '$at')" 8
expect "$travel SELECT deleted FROM zipper_transactions('$at')" 2

refused "$travel TABLE plain" 55000
refused "$travel COPY plain TO STDOUT" 55000
expect "SELECT FROM zipper_travel('$at', unfollowed => 'present'); SELECT amount FROM plain JOIN orders USING (id)" 100
refused "$travel INSERT INTO rates VALUES (9, 9)" 25006
refused "$travel COPY plain FROM '/dev/null'" 25006
