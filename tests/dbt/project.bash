# shellcheck shell=bash
# A server, and an empty dbt project as the working folder. dbt runs as the database's owner, who is no superuser, and
# the extension is off the search path.

# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lifecycle/lib/checks.sh"
# shellcheck source=scripts/lib/dbt.sh
source "$ZIPPER_ROOT/scripts/lib/dbt.sh"

find_dbt || exit 77
new_server dbt
sql -c 'CREATE ROLE builder LOGIN' -c 'CREATE ROLE reader' -c 'CREATE DATABASE shop OWNER builder'
sql -d shop -c 'CREATE SCHEMA "Z"; GRANT USAGE ON SCHEMA "Z" TO PUBLIC; CREATE EXTENSION zipper SCHEMA "Z"'
export PGUSER=builder PGDATABASE=shop
new_dbt_project "$SERVER_TMP/shop"
cd "$SERVER_TMP/shop" || exit

# model NAME CONFIG QUERY
model() { printf "{{ config(materialized='%s', %s) }}\n%s\n" "${AS:-zipper}" "$2" "$3" >"models/$1.sql"; }

# snapshot NAME CONFIG QUERY
snapshot() { printf '{%% snapshot %s %%}\n{{ config(%s) }}\n%s\n{%% endsnapshot %%}\n' "$@" >"snapshots/$1.sql"; }

# run_dbt FAILURES ARGUMENT...: just the nodes in that list must fail. Leaves the output in dbt.out, and each node's
# result in the table results.
run_dbt() {
  local failures
  rm -f target/run_results.json
  dbt "${@:2}" >dbt.out 2>&1 || [[ -f target/run_results.json ]] || die "dbt ${*:2}: $(<dbt.out)"
  failures=$(sql <<'SQL'
\set json `cat target/run_results.json`
SET client_min_messages = warning;
DROP TABLE IF EXISTS results;
CREATE TABLE results AS
SELECT split_part(unique_id, '.', 3) AS name, status, message, adapter_response
FROM jsonb_to_recordset(:'json'::jsonb -> 'results') r(unique_id text, status text, message text, adapter_response jsonb);
SELECT string_agg(name, ' ' ORDER BY name) FROM results WHERE status NOT IN ('success', 'pass');
SQL
  )
  [[ $failures == "$1" ]] || die "dbt ${*:2} should fail for \"$1\", not for \"$failures\": $(<dbt.out)"
}

# gives RULE EXPECTED QUERY
gives() { PGOPTIONS='-c search_path=public,"Z"' expect "$1" "$2" sql -c "$3"; }

# says RULE MODEL TEXT: the model's last result holds that text.
says() {
  grep -qF -- "$3" <<<"$(sql -c "SELECT message FROM results WHERE name = '$2'")" || die "failed: $1: $(<dbt.out)"
  echo "ok: $1"
}

# prints RULE TEXT: so does the output of dbt's last run.
prints() {
  grep -qF -- "$2" dbt.out || die "failed: $1: $(<dbt.out)"
  echo "ok: $1"
}

# differences QUERY QUERY: the SQL that counts the rows which only one of them gives.
differences() { echo "SELECT count(*) FROM ((($1) EXCEPT ALL ($2)) UNION ALL (($2) EXCEPT ALL ($1))) rows"; }
