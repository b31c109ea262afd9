#!/usr/bin/env bash
# A new installation has the same objects, rights and comments as one that was updated from any release. Unlike the update
# from 0.1.0, it runs no statement that writes to a system catalog.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/../lifecycle/lib/checks.sh"

new_server main
sql -c 'CREATE ROLE stranger'

# describe_after STATEMENT...: in a new database, with the extension in a schema of its own.
describe_after() {
  local statement
  dropdb --if-exists trial 2>/dev/null
  createdb trial
  for statement in 'CREATE SCHEMA "Zipper"' "$@"; do sql -d trial -c "$statement"; done
  sql -d trial -f "$ZIPPER_ROOT/tests/release/update/describe.sql"
}

create='CREATE EXTENSION zipper SCHEMA "Zipper"'
for defaults in 'RESET ALL' \
  'ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO stranger; ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO PUBLIC;
   ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC'; do
  installed=$(describe_after "$defaults" "$create")
  for release in $(sql -c "SELECT source FROM pg_extension_update_paths('zipper') WHERE target = '$(zipper_version)'"); do
    expect "an update from $release equals a new installation, after ${defaults:0:24}" "$installed" \
      describe_after "$defaults" "$create VERSION '$release'" 'ALTER EXTENSION zipper UPDATE'
  done
done

catalog_writes() {
  sql -c "LOAD 'auto_explain'" -c 'SET auto_explain.log_min_duration = 0; SET auto_explain.log_nested_statements = on' \
    -c 'SET auto_explain.log_level = warning' -c "BEGIN; CREATE EXTENSION zipper VERSION '$1'; ROLLBACK" >plans 2>&1
  grep -cE '^(Insert|Update|Delete|Merge) on pg_' plans || true
}
cd "$SERVER_TMP"
expect "the four functions that 0.2.0 extended are seen" 4 catalog_writes 0.2.0
expect "a new installation writes to no catalog" 0 catalog_writes "$(zipper_version)"
