#!/usr/bin/env bash
# Under 8 clients, the command is killed 20 times and each server crashes once. The histories must equal those of a
# stream that nothing disturbed, and the accounts must balance at every instant.
# shellcheck source=tests/stream/pair.bash
source "$(dirname "$0")/pair.bash"
start_pair
RANDOM=${ZIPPER_TEST_SEED:-1}

quietly pgbench "$SOURCE" --initialize --init-steps=dtp
on_source <<'SQL'
INSERT INTO pgbench_branches SELECT generate_series(1, 4), 0;
INSERT INTO pgbench_tellers SELECT generate_series(1, 40), 1, 0;
INSERT INTO pgbench_accounts SELECT generate_series(1, 2000), 1, 0;
ALTER TABLE pgbench_history ADD id bigserial PRIMARY KEY;
ALTER TABLE pgbench_history RENAME TO pgbench_payments;
SQL
cat >"$SERVER_TMP/payment.sql" <<'SQL'
\set aid random(1, 2000)
\set tid random(1, 40)
\set bid random(1, 4)
\set delta random(1, 5000)
BEGIN;
SELECT FROM pg_logical_emit_message(true, 'zipper', json_build_object('actor', :tid)::text);
UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;
UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;
UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = :bid;
INSERT INTO pgbench_payments (tid, bid, aid, delta) VALUES (:tid, :bid, :aid, :delta);
COMMIT;
SQL
PAYERS=
start_payments() {
  pgbench "$SOURCE" --no-vacuum --client=8 --rate=200 --time=600 --file="$SERVER_TMP/payment.sql" >/dev/null 2>&1 &
  PAYERS=$!
}
stop_payments() {
  kill "$PAYERS" 2>/dev/null || true
  wait "$PAYERS" || true
}

start_payments
init s --schema public --audit
init calm --schema public --audit
begun=$(sql -c "SELECT complete_until FROM zipper_streams WHERE name = 'calm'")

for kill in {1..20}; do
  reached=$(sql -c "SELECT lsn FROM zipper_streams WHERE name = 's'")
  start_reader s
  if ((kill % 4 != 0)); then wait_until "SELECT lsn > '$reached' FROM zipper_streams WHERE name = 's'"; fi
  if ((kill == 7)); then
    server_crash source
    stop_payments
    server_start source
    start_payments
  elif ((kill == 14)); then
    server_crash target
    server_start target
  fi
  sleep "0.$((RANDOM % 3))$((RANDOM % 10))"
  kill -KILL "$READER"
  wait "$READER" 2>/dev/null || true
done
start_reader s
expect_equal 'verify finds no difference amid the writes'
stop_payments
stop_reader
wait_on_source "SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'pgbench'"
catch_up s
catch_up calm

# The two were copied at different times. What committed around the second copy has been dated after it.
settled="'$begun'::timestamptz + '1 second'"
for table in accounts tellers branches payments; do
  digest() { sql -c "SELECT count(*) > 20, md5(string_agg(h::text, '' ORDER BY h::text)) FROM $1.pgbench_${table}_history h WHERE start_date > $settled"; }
  expect "the $table equal those of the undisturbed stream" "t|$(digest calm | cut -d'|' -f2)" digest s
done
expect 'each payment is there once' "$(on_source -c 'SELECT count(*) FROM pgbench_payments')" \
  sql -c 'SELECT count(*) FROM s.pgbench_payments_history'
expect 'and has its actor' 0 \
  sql -c "SELECT count(*) FROM s.pgbench_payments_history WHERE start_date > '$begun' AND opened_by IS DISTINCT FROM tid::text"
expect 'at every instant, all four tables have changed by the same sum' 't|0' sql <<'SQL'
WITH versions(kind, amount, start_date, end_date) AS (
  SELECT 1, abalance, start_date, end_date FROM s.pgbench_accounts_history
  UNION ALL SELECT 2, tbalance, start_date, end_date FROM s.pgbench_tellers_history
  UNION ALL SELECT 3, bbalance, start_date, end_date FROM s.pgbench_branches_history
  UNION ALL SELECT 4, delta, start_date, end_date FROM s.pgbench_payments_history
), instants AS (
  SELECT ARRAY[sum(step) FILTER (WHERE kind = 1), sum(step) FILTER (WHERE kind = 2), sum(step) FILTER (WHERE kind = 3)] AS sums,
    coalesce(sum(step) FILTER (WHERE kind = 4), 0) AS paid
  FROM versions, LATERAL (VALUES (start_date, amount), (end_date, -amount)) steps(at, step)
  WHERE at < '9000-01-01' GROUP BY at)
SELECT count(*) > 100, count(*) FILTER (WHERE (paid = ALL (sums)) IS NOT TRUE) FROM instants;
SQL
expect 'there is no gap' 0 sql -c 'SELECT count(*) FROM zipper_tables, zipper_gaps(relation)'
