#!/usr/bin/env bash
# A standby answers every question, refuses every write, and carries on once it is promoted.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server primary
server_create standby
rm -r "$(server_data standby)"
server_as_owner pg_basebackup --pgdata="$(server_data standby)" --write-recovery-conf --checkpoint=fast --no-sync
server_start standby

# Loaded only now, so that all of it has to arrive through WAL.
load_fixture
# The one change that zipper logs by itself is the mark on a key that is deleted and inserted again.
sql -c 'SET wal_consistency_checking = "all"' -c "BEGIN; DELETE FROM price WHERE sku = 2;
  INSERT INTO price (sku, cents) VALUES (2, 1); ROLLBACK; CHECKPOINT"
position=$(sql -c 'SELECT pg_current_wal_lsn()')
questions="SELECT count(*) FROM stock s WHERE zipper_asof(s, date '2020-06-02');
           SELECT * FROM zipper_diff('\"Sales\".\"Customer\"', '2020-06-01', '2020-06-03');
           SELECT * FROM zipper_changes('price', '2020-05-01', '2020-06-03');
           SELECT * FROM zipper_rollback_preview('price', '2020-05-01');
           SET zipper.asof = '2020-06-02';
           SELECT * FROM \"Sales\".\"Customer_asof\" ORDER BY 1"
answers=$(sql -c "$questions")
server_use standby
wait_until "SELECT pg_last_wal_replay_lsn() >= '$position'"

expect "a standby reports what its primary does" "$BEFORE" run_script report
expect "a standby answers as its primary does" "$answers" sql -c "$questions"
while read -r write; do
  expect "a standby refuses $write" 25006 sqlstate -c "$write"
done <<'SQL'
INSERT INTO price (sku, cents) VALUES (1, 1)
UPDATE price SET cents = 1
DELETE FROM price
SELECT zipper_merge('stock', 'stock_extract', '2020-06-09')
SELECT zipper_rollback('stock', '2020-06-02')
SELECT zipper_retract('stock', '2020-06-03')
SELECT zipper_prune('stock', '2020-06-02')
SELECT zipper_erase('price', '{"sku": 1}')
SELECT zipper_repair('price')
SELECT zipper_track('stock_extract', 'region, item')
SELECT zipper_untrack('price')
SELECT zipper_follow('sale')
SELECT zipper_unfollow('app.account')
SELECT zipper_create_views('price')
SELECT zipper_drop_views('"Sales"."Customer"')
SELECT zipper_log_view('derived', 'customer_extract', '"Customer ID"', 'dt')
SQL

server_ctl standby promote
expect_undisturbed "a promotion"
