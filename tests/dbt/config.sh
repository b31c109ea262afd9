#!/usr/bin/env bash
# Each argument of zipper_track and zipper_merge can be given as config, and is only ever a value.
# shellcheck source=tests/dbt/project.bash
source "$(dirname "$0")/project.bash"

sql <<'SQL'
CREATE TABLE feed ("Shop No" int, item text, price text, note text, day date, lsn int, op text);
INSERT INTO feed VALUES (1, 'tea', '3', 'a', '2024-03-01', 1, 'I'), (1, 'tea', '4', 'b', '2024-03-01', 2, 'U'),
  (1, 'rye', '5', 'c', '2024-03-01', 3, 'I'), (1, 'tea', $$it's \ %s$$, 'd', '2024-03-02', 4, 'U'),
  (1, 'rye', NULL, NULL, '2024-03-03', 5, $$D'\$$);
CREATE TABLE typed (id int, amount int);
CREATE TABLE marked (id int, gone boolean, start_date date, end_date date);
INSERT INTO marked VALUES (1, false, '2024-03-01', '2024-03-01'), (1, true, '2024-03-02', '9999-12-31');
CREATE TABLE tried (id int, city text);
SELECT FROM "Z".zipper_track('tried', 'id');
SQL

one='select 1 as id'
model stream "unique_key=['Shop No', 'item'], date_column='day', sequence_column='lsn', deleted_column='op',
  deleted_values=[\"D'\\\\\"], unchanged_marker=\"it's \\\\ %s\"" 'select * from feed -- a last comment'
model settings "unique_key='\"Shop No\", ITEM', start_column='Valid From', end_column='to', current_column='is_now',
  grain='timestamptz', open_end='infinity', ignore='note', overwrite=['price'], sequence=['lsn'], time_zone='Asia/Tokyo',
  max_deleted=0.5, audit=true, journal=true, mode='snapshot', scope=['Shop No'], grants={'select': ['reader']},
  indexes=[{'columns': ['note']}], pre_hook='create table if not exists hooked (step int)', post_hook='insert into hooked values (1)'" \
  'select "Shop No", item, price, note, lsn from feed'
model typed "unique_key='id', max_rejected=5, duplicates='last', extra_columns='skip'" \
  "select * from (values (1, '1', 0), (1, '2', 0), (2, 'two', 0)) v (id, amount, extra)"
model marked "unique_key='id', deleted_column='gone', at='2024-03-05'" 'select 2 as id'
model tried "unique_key='id', dry_run=true, journal=false" "select 1 as id, 'Oslo' as city, 2 as added"
model planned "unique_key='id', horizon='100 years', date_column='day', end_column='until'" \
  "select 1 as id, 5 as price, date '2090-01-01' as day, date '2090-01-31' as until"
model bad_empty "unique_key='id'" "$one where false"
model bad_hook "unique_key='id', post_hook='select 1 / 0'" "$one"
model bad_key "unique_key='id); drop table feed; --'" "$one"
model bad_mode "unique_key='id', mode=\"'); drop table feed; --\"" "$one"
model bad_no_key "mode='snapshot'" "$one"
model bad_strategy "unique_key='id', strategy='mine'" "$one"
run_dbt 'bad_empty bad_hook bad_key bad_mode bad_no_key bad_strategy' run

gives "a stream's values may hold quotes, and its steering columns are not stored" \
  $'1|rye|5|c|2024-03-01|2024-03-02\n1|tea|4|b|2024-03-01|2024-03-01\n1|tea|4|d|2024-03-02|9999-12-31' \
  'SELECT * FROM stream ORDER BY item, start_date'
gives "the settings reach zipper_track" '"Shop No", item|Valid From|to|is_now|infinity|Asia/Tokyo|note|price|lsn|0.5|t|t' \
  "SELECT key, start_column, end_column, current_column, open_end, time_zone, ignore, overwrite, sequence, max_deleted, audit, journal
   FROM zipper_tables WHERE relation = 'settings'::regclass"
gives "grants, indexes and hooks work as for any table" 't|1|1' "SELECT has_table_privilege('reader', 'settings', 'SELECT'),
  (SELECT count(*) FROM pg_indexes WHERE tablename = 'settings' AND indexdef LIKE '%(note)'), (TABLE hooked)"
says "rejected rows are counted" typed '1 inserted, 0 updated, 0 deleted, 0 unchanged, 1 rejected'
gives "extra_columns can keep a column out" '(1,2)|4' \
  "SELECT (id, amount), (SELECT count(*) FROM jsonb_object_keys(to_jsonb(typed))) FROM typed"
gives "deleted_column marks the deletions of an adopted table" $'1|2024-03-01|2024-03-01\n2|2024-03-05|9999-12-31' 'TABLE marked ORDER BY id'
gives "an end_column of the query goes to the merge" '1|5|2090-01-01|2090-01-31' 'TABLE planned'
says "a dry run counts" tried 'dry run: 1 inserted'
gives "and changes nothing" 't|0|4' "SELECT journal, (SELECT count(*) FROM tried),
  (SELECT count(*) FROM information_schema.columns WHERE table_name = 'tried') FROM zipper_tables WHERE relation = 'tried'::regclass"

says "the guards apply" bad_empty 'has no rows'
says "a key is only a name" bad_key 'does not exist'
says "a mode is only a value" bad_mode "mode cannot be ''); drop table feed; --'"
says "the key is needed" bad_no_key 'the config needs unique_key'
says "a strategy of one's own is refused" bad_strategy 'strategy must be'
gives "a run that fails leaves nothing" '0|5' "SELECT count(*), (SELECT count(*) FROM feed) FROM pg_class WHERE relname LIKE 'bad%'"

model marked "unique_key='id', max_deleted=0.9, protect=false" 'select 2 as id'
rm logs/dbt.log
AUTOCOMMIT=True run_dbt bad_hook run --select settings stream planned marked bad_hook
gives "a changed setting reaches the table" '0.9|f' "SELECT max_deleted, protect FROM zipper_tables WHERE relation = 'marked'::regclass"
expect "a table whose settings stay is not tracked again" $'bad_hook\nmarked' \
  sort <(grep -oP 'zipper_track\(.*?"public"\."\K\w+' logs/dbt.log)
gives "a run is one transaction under autocommit too" '|2' "SELECT to_regclass('bad_hook'), count(*) FROM hooked"

# Without this, a new argument would be left out in silence.
while read -r argument; do
  grep -qF "'$argument'" "$ZIPPER_ROOT/dbt/macros/plan.sql" || die "the package does not pass on $argument"
done < <(sql -c "SELECT unnest(proargnames[CASE proname WHEN 'zipper_merge' THEN 3 ELSE 2 END:pronargs]) FROM pg_proc
  WHERE proname IN ('zipper_track', 'zipper_merge') AND pronamespace = '\"Z\"'::regnamespace")
