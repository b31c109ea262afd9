#!/usr/bin/env bash
# A logical replication subscriber ends up identical, although its own tables are tracked too.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server subscriber
sql -c 'CREATE ROLE loader'
new_server publisher -c wal_level=logical
load_fixture

expect_identical() {
  local position
  position=$(sql -c "SELECT pg_logical_emit_message(true, 'test', '')")
  wait_until "SELECT replay_lsn >= '$position' FROM pg_stat_replication WHERE application_name = 'everything'"
  expect "$1" "$(run_script report)" run_script report -p "$(server_port subscriber)"
}

pg_dump --schema-only | quietly server_psql subscriber
sql -c 'CREATE PUBLICATION everything FOR ALL TABLES'
quietly server_psql subscriber -c "CREATE SUBSCRIPTION everything
  CONNECTION 'host=$PGHOST port=$PGPORT user=$PGUSER dbname=$PGDATABASE' PUBLICATION everything"
PGPORT=$(server_port subscriber) wait_until "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
expect_identical "the first copy is identical"

# Replication carries no DDL.
server_psql subscriber -c 'ALTER TABLE app.account ADD seats int DEFAULT 1'
quietly run_script late_loads
expect "a published table takes late loads as any other" "$AFTER" run_script report
expect_identical "merges, late INSERTs, a retract and a followed table are replicated"

quietly sql <<'SQL'
UPDATE "Sales"."Customer" SET city = 'Turin' WHERE "Customer ID" = 'bob';
DELETE FROM "Sales"."Customer" WHERE "Customer ID" = 'ann';
INSERT INTO stock VALUES ('north', 1, 8);
SELECT zipper_erase('"Sales"."Customer"', '{"Customer ID": "cy"}');
SELECT zipper_rollback('price', '2020-06-04');
SQL
expect_identical "UPDATE, DELETE, erase and rollback are replicated"
