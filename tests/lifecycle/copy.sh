#!/usr/bin/env bash
# A table that zipper copy took from one database, or gathered from two, goes on as the one that was never moved.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"
build_command

new_server old -c play.extracts=on
new_server new -c play.extracts=on
from() { echo "postgresql://postgres@127.0.0.1:$(server_port old)/$1"; }
on_old() { sql -d "$(from "$1")" "${@:2}"; }

# Each database has the enum under other OIDs, and so hashes it otherwise.
for database in whole even odd; do
  on_old postgres -c "CREATE DATABASE $database"
  on_old $database -c 'CREATE EXTENSION zipper' -f "$LIFECYCLE_LIB/random_loads.sql"
done
sql -c 'CREATE EXTENSION zipper' -f "$LIFECYCLE_LIB/random_loads.sql"

# future TABLE FIRST_STEP [PSQL_ARGUMENT]...
future() {
  sql "${@:3}" -c "SELECT action, at, source, undone FROM zipper_loads('$1') ORDER BY load_id" \
    -c "SELECT missing_days FROM zipper_status('$1')" \
    -c "SELECT undo_steps('$1', ARRAY[$2 + 19, $2 + 18, $2 + 11, $2 + 4])" -c "SELECT history('$1')" \
    -c "CALL play('$1', $2 + 21, $2 + 32)" -c "SELECT undo_steps('$1', ARRAY[$2 + 17, $2 + 9, $2 + 2])" \
    -c "SELECT history('$1')" -c "SELECT * FROM zipper_check('$1')"
}

seed=$((${ZIPPER_TEST_SEED:-1} * 1000))
undone=0
for options in 'journal => true' "journal => true, grain => 'timestamptz'" 'journal => false' \
  "journal => true, sequence => 'rank'"; do
  table=t$((seed += 100))
  for pair in whole:NULL even:0 odd:1; do
    on_old "${pair%:*}" -c "CREATE TABLE $table (region region, n int, v text, w int, rank int)" \
      -c "SELECT FROM zipper_track('$table', 'region, n', $options)" -c "CALL play('$table', $seed, $seed + 20, ${pair#*:})"
  done
  zipper copy $table --from "$(from whole)"
  zipper copy gathered_$table --from "$(from even)" --from "$(from odd)" --from-table $table

  if [[ $options == 'journal => true'* ]]; then
    feed="SELECT f::text FROM zipper_feed('$table', (SELECT seq FROM zipper_journal('$table') OFFSET 9 LIMIT 1)) f ORDER BY 1"
    expect "$options: a feed's reader goes on from its seq" "$(on_old whole -c "$feed")" sql -c "$feed"
  fi
  wanted=$(future $table $seed -d "$(from whole)")
  undone=$((undone + $(grep -c '^undid' <<<"$wanted" || true)))
  expect "$options: late loads and undos land as at the source" "$wanted" future $table $seed
  expect "$options: and as on one server, with two sources" "$wanted" future gathered_$table $seed
done
((undone > 0)) || die "no old load was undone"

# Sources that were loaded each in their own way. Every key is known to one, and must go on as it does there.
table=t$((seed += 100))
for part in 0 1; do
  database=$( ((part)) && echo odd || echo even)
  on_old "$database" -c "CREATE TABLE $table (region region, n int, v text, w int, rank int)" \
    -c "SELECT FROM zipper_track('$table', 'region, n')" -c "
      INSERT INTO $table SELECT region, n, 'x', 0, 0, '2019-01-01' FROM unnest(enum_range(NULL::region)) region,
        generate_series($part, 11, 2) n" -c "
      DO \$\$ BEGIN FOR step IN $seed + 30 * $part .. $seed + 30 * $part + 20 LOOP
        IF draw(16, step, -2) <> 10 THEN CALL play('$table', step, step, $part); END IF;
      END LOOP; END \$\$"
done
zipper copy $table --from "$(from even)" --from "$(from odd)"
late="SELECT history('$table')"
wanted=$({ on_old even -c "CALL play('$table', $seed + 60, $seed + 75, 0)" -c "$late" &&
  on_old odd -c "CALL play('$table', $seed + 60, $seed + 75, 1)" -c "$late"; } | sort)
sql -c "CALL play('$table', $seed + 60, $seed + 75)"
sorted_history() { sql -c "$late" | sort; }
expect "each source's snapshots hold for its own keys" "$wanted" sorted_history
