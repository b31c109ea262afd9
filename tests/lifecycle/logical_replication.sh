#!/usr/bin/env bash
# A logical replication subscriber ends up identical, although its own tables are tracked too. It can also follow a table
# that the publisher does not.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server subscriber
sql -c 'CREATE ROLE loader'
new_server publisher -c wal_level=logical -c track_commit_timestamp=on
load_fixture

await_subscriber() {
  local position
  position=$(sql -c "SELECT pg_logical_emit_message(true, 'test', '')")
  wait_until "SELECT replay_lsn >= '$position' FROM pg_stat_replication WHERE application_name = 'everything'"
}

expect_identical() {
  await_subscriber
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

on_subscriber() { sql -p "$(server_port subscriber)" "$@"; }

visits='CREATE TABLE visits (k int PRIMARY KEY, v text)'
sql -c "$visits" -c "INSERT INTO visits VALUES (1, 'copied'), (2, 'copied')"
quietly on_subscriber -c "$visits" -c "SELECT zipper_follow('visits', audit => true)" \
  -c 'ALTER SUBSCRIPTION everything REFRESH PUBLICATION'
PGPORT=$(server_port subscriber) wait_until "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"
sql <<'SQL'
BEGIN;
UPDATE visits SET v = 'passing' WHERE k = 1;
UPDATE visits SET v = 'updated' WHERE k = 1;
COMMIT;
DELETE FROM visits WHERE k = 2;
TRUNCATE visits;
INSERT INTO visits VALUES (3, 'inserted');
SQL
await_subscriber
expect "a subscriber follows the first copy and every write" \
  $'1|copied|f|t\n1|updated|f|t\n2|copied|f|t\n3|inserted|t|t' on_subscriber -c \
  "SELECT k, v, end_date = '9999-12-31', opened_by = current_user FROM visits_history ORDER BY k, start_date"

quietly on_subscriber -c "SELECT zipper_unfollow('visits')" -c "SELECT zipper_follow('visits')" \
  -c 'ALTER SUBSCRIPTION everything DISABLE'
sql -c "INSERT INTO visits VALUES (4, 'late')" -c "UPDATE visits SET v = 'later' WHERE k = 3"
on_subscriber -c "INSERT INTO visits VALUES (5, 'local')" -c 'ALTER SUBSCRIPTION everything ENABLE'
await_subscriber
expect "a subscriber that is behind records the publisher's commit times" \
  "$(sql -c 'SELECT k, pg_xact_commit_timestamp(xmin) FROM visits ORDER BY k')" on_subscriber -c \
  "SELECT k, start_date FROM visits_history WHERE end_date = '9999-12-31' AND k < 5 ORDER BY k"
