#!/usr/bin/env bash
# Each cell of docs/features.md is true of tracked, partitioned and followed tables. The suites stream and citus run
# the other columns.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/../lifecycle/lib/checks.sh"
# shellcheck source=tests/docs/features.bash
source "$(dirname "$0")/features.bash"
build_command
new_server main

# in_new_database COLUMN
in_new_database() {
  PGDATABASE=${1,,}
  createdb --maintenance-db postgres "$PGDATABASE"
  ask -c 'CREATE EXTENSION zipper'
  run_column "$1"
}

in_new_database Tracked

# A version moves when it is closed, and the keys are apart too.
create_tables() {
  local name
  for name; do
    echo "CREATE TABLE $name ($COLUMNS_SQL, start_date timestamptz, end_date timestamptz) PARTITION BY RANGE (end_date);
      CREATE TABLE ${name}_closed PARTITION OF $name FOR VALUES FROM (MINVALUE) TO ('9000-01-01');
      CREATE TABLE ${name}_open PARTITION OF $name FOR VALUES FROM ('9000-01-01') TO (MAXVALUE) PARTITION BY LIST (id);
      CREATE TABLE ${name}_one PARTITION OF ${name}_open FOR VALUES IN (1);
      CREATE TABLE ${name}_others PARTITION OF ${name}_open DEFAULT;
      SELECT FROM zipper_track('$name', 'id');"
  done | ask
}
in_new_database Partitioned

create_tables() {
  local name
  for name; do
    echo "CREATE TABLE $name ($COLUMNS_SQL, PRIMARY KEY (id)); SELECT FROM zipper_follow('$name');"
  done | ask
}
history_of() { echo "$1_history"; }
in_new_database Followed

expect 'as its hint says, a history takes loads once it is unfollowed' 1 \
  ask -c "SELECT FROM zipper_unfollow('t_merge')" -c "SELECT updated FROM zipper_merge('t_merge_history', 'undated')"
