#!/usr/bin/env bash
# Each cell of docs/features.md is true of distributed tables.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
# shellcheck source=tests/docs/features.bash
source "$(dirname "$0")/../docs/features.bash"
build_command
start_citus

create_tables() {
  local name
  for name; do
    echo "CREATE TABLE $name ($COLUMNS_SQL); SELECT FROM zipper_track('$name', 'id', grain => 'timestamptz');
      SELECT FROM zipper_distribute('$name');"
  done | ask
}
damage() {
  ask -c 'BEGIN' -c "SET LOCAL citus.propagate_set_commands = 'local'" \
    -c 'SET LOCAL session_replication_role = replica' -c "$1" -c 'COMMIT'
}
run_column Citus

# A repair gathers what it takes out on the coordinator, whatever the columns.
create_distributed days 'gone int, k int, v text[], parent int' k
alike days "ALTER TABLE @ DROP gone;
  INSERT INTO @ SELECT k, ARRAY['a \"b\"', NULL, day::text], k % 5 + 10, date '2020-03-01' + day
  FROM generate_series(1, 12) k, generate_series(0, k) day"
for table in days days_one; do
  damage "UPDATE $table SET end_date = end_date - 900 WHERE start_date = '2020-03-02'"
done
problems='SELECT problem, key, detail FROM zipper_repair'
alike days "$problems('@', dry_run => true) ORDER BY 2"
alike days "$problems('@') ORDER BY 2; SELECT * FROM @_rejected ORDER BY k"
expect 'SELECT count(*) FROM days_rejected' 11
alike days "SELECT versions_removed FROM zipper_journal('@') WHERE action = 'repair'"
alike days "SELECT FROM zipper_erase('@', '{\"k\": 5}'); SELECT count(*) FROM @_rejected"

# Days begin in the caller's time zone, wherever the two tables are and however they are joined.
for pair in "'@', 'parent', '@'" "'@', 'k', 't_as_of'" "'t_uncovered', 'n', '@'" "'@', 'parent', 'days_one'" \
  "'days_one', 'parent', '@'"; do
  alike days "SET timezone = 'Asia/Tokyo'; SELECT * FROM zipper_uncovered($pair)"
done
expect "SET timezone = 'Asia/Tokyo';
  SELECT during FROM zipper_uncovered('days', 'parent', 'days') WHERE key = '{\"k\": 3}' LIMIT 1" \
  '["2020-03-01 00:00:00+09","2020-03-02 00:00:00+09")'
