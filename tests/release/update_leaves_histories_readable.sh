#!/usr/bin/env bash
# A history that 0.1.0 made does not get its source's row security, which would hide its rows: there is a warning.
releases=0.1.0
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE early (k int PRIMARY KEY, hash text);
CREATE TABLE late (k int PRIMARY KEY);
INSERT INTO early VALUES (1, 'secret');
SELECT zipper_follow('early'), zipper_follow('late');
ALTER TABLE early ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON early_history TO analyst;
SQL
install_new_files

warnings() { sql -c "$1" 2>&1 | sed -n 's/^WARNING: *//p'; }

expect "the update warns" 'table "early" has row security, but its history "early_history" does not' \
  warnings 'ALTER EXTENSION zipper UPDATE'
expect "so does row security that comes later" 'table "late" has row security, but its history "late_history" does not' \
  warnings 'ALTER TABLE late ENABLE ROW LEVEL SECURITY'
quietly sql -c "SELECT zipper_follow('early', audit => true, exclude => 'hash', on_alter => 'in_place')" \
  -c 'ALTER TABLE early ADD n int DEFAULT 1' -c "SET zipper.actor = 'editor'" -c 'DELETE FROM early'
expect "the history takes the new settings, and keeps its readers" '1|1|editor|f' sql -c 'SET ROLE analyst' \
  -c "SELECT k, n, closed_by, to_jsonb(h) ? 'hash' FROM early_history h"
