#!/usr/bin/env bash
# After the update or a restore, an older release's history has its source's row security, and notices gaps.
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

new_database updated
quietly sql -d updated <<'SQL'
CREATE TABLE early (k int PRIMARY KEY, hash text);
CREATE TABLE late (k int PRIMARY KEY);
INSERT INTO early VALUES (1, 'secret');
SET client_min_messages = error;
SELECT zipper_follow('early'), zipper_follow('late');
ALTER TABLE early ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON early_history TO analyst;
SQL
dump updated old.dump
install_new_files
update updated
restore old.dump restored

for database in updated restored; do
  on=(sql -d "$database")
  expect "$database: the history shows no rows without a policy" 0 \
    "${on[@]}" -c 'SET ROLE analyst' -c 'SELECT count(*) FROM early_history'
  expect "$database: it also gets row security that comes later" t "${on[@]}" \
    -c 'ALTER TABLE late ENABLE ROW LEVEL SECURITY' -c "SELECT relrowsecurity FROM pg_class WHERE relname = 'late_history'"
  expect "$database: it is complete since its first load" 't|' "${on[@]}" -c "
    SELECT complete_since = (SELECT min(start_date) FROM early_history), problem FROM zipper_health WHERE follows = 'early'::regclass"
  expect "$database: its definition needs no function of zipper's" 0 \
    "${on[@]}" -c "SELECT count(*) FROM pg_attrdef WHERE pg_get_expr(adbin, adrelid) LIKE '%zipper%'"
  expect "$database: a write that passes its triggers opens a gap" 1 "${on[@]}" \
    -c 'SET session_replication_role = replica' -c 'INSERT INTO late VALUES (1)' -c "SELECT count(*) FROM zipper_gaps('late')"
  quietly "${on[@]}" -c "SELECT zipper_follow('early', audit => true, exclude => 'hash', on_alter => 'in_place')" \
    -c 'ALTER TABLE early ADD n int DEFAULT 1' -c "SET zipper.actor = 'editor'" -c 'DELETE FROM early'
  expect "$database: the history takes the new settings" '1|1|editor|f' \
    "${on[@]}" -c "SELECT k, n, closed_by, to_jsonb(h) ? 'hash' FROM early_history h"
done
