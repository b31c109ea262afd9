#!/usr/bin/env bash
# Each zipper_ name in the manual exists, and the reference has each public function, argument and result column.
set -euo pipefail
# shellcheck source=scripts/lib/server.sh
source "$(dirname "$0")/../../scripts/lib/server.sh"

cd "$ZIPPER_ROOT"
server_create docs
server_start docs
server_psql docs -o /dev/null <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE t (id int PRIMARY KEY) PARTITION BY HASH (id);
SELECT zipper_follow('t');
CREATE TABLE u (id int PRIMARY KEY) PARTITION BY HASH (id);
CREATE TABLE u0 PARTITION OF u FOR VALUES WITH (MODULUS 1, REMAINDER 0);
SELECT zipper_track('u');
SQL

problems=()

existing=$(server_psql docs -c 'SELECT proname FROM pg_proc UNION SELECT relname FROM pg_class
  UNION SELECT nspname FROM pg_namespace UNION SELECT tgname FROM pg_trigger UNION SELECT evtname FROM pg_event_trigger')
while IFS=: read -r page name; do
  grep -qx "$name" <<<"$existing" || problems+=("$page names $name, which does not exist")
done < <(grep -roP '~?\bzipper_[a-z_]+(?=[(`])' README.md docs | sort -u)

section() { awk -v title="### $1" '/^#/ { inside = $0 == title } inside' docs/{reference,citus}.md docs/reference/*.md; }

public=$(server_psql docs -c "SELECT proname, unnest(proargnames) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
  UNION SELECT 'zipper_tables', attname FROM pg_attribute WHERE attrelid = 'zipper_tables'::regclass ORDER BY 1, 2")
while IFS='|' read -r name part; do
  grep -qw "$part" <<<"$(section "$name")" || problems+=("the reference does not have $part under $name")
done <<<"$public"

((${#problems[@]} == 0)) || die "$(printf '\n%s' "${problems[@]}")"
