#!/usr/bin/env bash
# A model with a snapshot's config takes over that snapshot's table, and goes on to give the answers that dbt gives.
# shellcheck source=tests/dbt/project.bash
source "$(dirname "$0")/project.bash"

check="unique_key='id', strategy='check', check_cols=['plan']"
dated="unique_key=['shop', 'id'], strategy='timestamp', updated_at='updated_at'"
far="dbt_valid_to_current=\"'9999-12-31'::timestamp\""
declare -A configs=(
  [check_ignore]=$check
  [check_invalidate]="$check, hard_deletes='invalidate'"
  [check_new_record]="$check, hard_deletes='new_record'"
  [computed]="unique_key=\"shop || '-' || id\", strategy='timestamp', updated_at='updated_at', hard_deletes='invalidate'"
  [dated_ignore]=$dated
  [dated_invalidate]="$dated, invalidate_hard_deletes=true"
  [dated_new_record]="$dated, hard_deletes='new_record'"
  [far]="$check, hard_deletes='new_record', $far"
  [far_later]="$check, hard_deletes='invalidate'"
  [renamed]="$check, hard_deletes='new_record', snapshot_meta_column_names={'dbt_valid_from': 'since',
    'dbt_valid_to': 'until', 'dbt_scd_id': 'version_id', 'dbt_is_deleted': 'gone'}"
)
define_snapshots() { for name in "${!configs[@]}"; do snapshot "dbt_$name" "${configs[$name]}" 'select * from users'; done; }

# night CHANGES [DBT_OPTION]...: dbt and zipper read the clock apart, so they are compared at a time after both.
night() {
  sql -c "$1"
  run_dbt '' build "${@:2}"
  sql -c 'INSERT INTO nights VALUES (now())'
}

sql -c "CREATE TABLE nights (at timestamp);
  CREATE TABLE users (id int, plan text, visits int DEFAULT 0, shop text DEFAULT 'north', updated_at timestamp DEFAULT now())"
define_snapshots
night "INSERT INTO users SELECT generate_series(1, 5), 'free'"
configs[far_later]+=", $far"
define_snapshots
night "UPDATE users SET plan = 'paid', updated_at = now() WHERE id = 1; DELETE FROM users WHERE id IN (2, 3)"
gives "one snapshot has both kinds of open end" 2 \
  "SELECT count(DISTINCT dbt_valid_to IS NULL) FROM dbt_far_later WHERE coalesce(dbt_valid_to > now(), true)"

for name in "${!configs[@]}"; do
  sql -c "CREATE TABLE $name AS TABLE dbt_$name"
  model "$name" "${configs[$name]}" 'select * from users'
done
# The same table without the snapshot's config, a new one with it, and a view that reads dbt's own columns.
sql -c 'CREATE TABLE plain AS TABLE dbt_far; CREATE VIEW report AS TABLE plain'
model plain "unique_key='id', mode='snapshot'" 'select * from users'
model fresh "${configs[dated_invalidate]}" 'select * from users'
AS=view model report '' "select * from {{ ref('plain') }}"
# A view that dbt could not build again is never dropped.
sql -c 'CREATE TABLE held AS TABLE dbt_far; CREATE VIEW outside AS TABLE held'
model held "unique_key='id'" 'select * from users'

run_dbt '' run --empty
gives "--empty adopts nothing" 'fresh' 'SELECT relation FROM zipper_tables'

sql -c "UPDATE users SET plan = 'gold', updated_at = now() WHERE id = 1; DELETE FROM users WHERE id = 4;
  UPDATE users SET visits = 1 WHERE id = 5; INSERT INTO users VALUES (2, 'back'), (6, 'free')"
run_dbt held build
says "a view from outside the project stops an adoption" held 'view outside depends on column dbt_scd_id'
gives "and the table stays as it was" 0 "$(differences 'TABLE outside' 'TABLE held') WHERE 'held'::regclass NOT IN (SELECT relation FROM zipper_tables)"
says "the counts are reported" check_invalidate '2 inserted, 1 updated, 1 deleted, 1 unchanged'
rm models/held.sql
sql -c 'INSERT INTO nights VALUES (now())'
night "UPDATE users SET plan = NULL, updated_at = now() WHERE id = 6; DELETE FROM users WHERE id = 1"

for name in "${!configs[@]}" plain; do
  twin=dbt_${name/plain/far} start=dbt_valid_from end=dbt_valid_to gone=dbt_is_deleted
  [[ $name != renamed ]] || start=since end=until gone=gone
  gives "$name answers as dbt's snapshot does" 0 "$(differences \
    "SELECT at, id, plan FROM $name v, nights WHERE zipper_asof(v, at)" \
    "SELECT at, id, plan FROM $twin v, nights
     WHERE $start <= at AND coalesce(at < $end, true) AND to_jsonb(v) ->> '$gone' IS DISTINCT FROM 'True'")"
done
gives "those answers differ from night to night" $'1free 2free 3free 4free 5free\n1paid 4free 5free\n1gold 2back 5free 6free\n2back 5free 6' \
  "SELECT string_agg(concat(id, plan), ' ' ORDER BY id) FROM check_new_record v, nights WHERE zipper_asof(v, at) GROUP BY at ORDER BY at"
gives "a column outside check_cols opens no version" '1|1' 'SELECT count(*), max(visits) FROM check_invalidate WHERE id = 5'
gives "each is sound and protected, and keeps its open end" $'9999-12-31 00:00:00|t|0|3\nnull|t|0|9' \
  'SELECT open_end, bool_and(protect), count(problem), count(*) FROM zipper_tables LEFT JOIN zipper_check(relation) ON true GROUP BY 1 ORDER BY 1'
gives "an adopted table, a new one and the view have the same columns" 'id plan visits shop updated_at dbt_valid_from dbt_valid_to' \
  "SELECT DISTINCT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped
     AND attrelid = ANY ('{dated_new_record, fresh, report}'::regclass[]) GROUP BY attrelid"
