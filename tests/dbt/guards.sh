#!/usr/bin/env bash
# A run refuses config that it would pass over, rewrites no earlier day, and trusts no updated_at against an earlier run.
# shellcheck source=tests/dbt/project.bash
source "$(dirname "$0")/project.bash"

daily="unique_key='id', mode='snapshot', at=env_var('DAY')"
dated="unique_key='id', strategy='timestamp', updated_at='updated_at'"
one='select 1 as id'
sql -c "CREATE TABLE users AS SELECT id, 'Oslo' AS city, 5 AS visits, date '2020-01-01' AS updated_at FROM generate_series(1, 20) id"

model days "$daily" 'select id, city from users'
model forced "$daily, force=true" 'select id, city from users'
model still "$daily" "$one"
model regrained "$daily" "$one"
model indexed "$daily" 'select id, city from users'
model by_date "$dated" 'select * from users'
model by_instant "$dated, hard_deletes='invalidate'" 'select id, city, updated_at::timestamptz from users'
model narrowed "$dated, ignore='visits'" 'select * from users'
model flagged "$daily" 'select 1 as id, false as is_current'
model renamed "$daily, start_column='valid_from'" "select 1 as id, date '1999-01-01' as start_date"
model tagged "$daily, sort='id', owner='me'" "$one"
model bad_start "$daily" "select 1 as id, date '1999-01-01' as start_date"
model bad_letter "$daily, journl=true" "$one"
model bad_swap "unique_key='id', mdoe='snapshot'" "$one"
model bad_short "unique_key='id', date_col='id'" "$one"
model bad_unlogged "$daily, unlogged=true" "$one"
model bad_schema "$daily, target_schema='snapshots'" "$one"
DAY=2024-03-01 run_dbt 'bad_letter bad_schema bad_short bad_start bad_swap bad_unlogged' run
rm models/bad_*
says "a misspelt name is refused" bad_letter 'Did you mean "journal"?'
says "so are swapped letters" bad_swap 'Did you mean "mode"?'
says "and a shortened name" bad_short 'Did you mean "date_column"?'
says "so is config that cannot apply" bad_unlogged 'unlogged does not apply'
says "and a snapshot's schema" bad_schema 'Give schema instead'
says "a column with the name of a period column gets the way out" bad_start 'set start_column to another name'
gives "which works, and is_current is a column like any other" '1999-01-01|f' 'SELECT renamed.start_date, is_current FROM renamed, flagged'
gives "every table has a journal" t 'SELECT bool_and(journal) FROM zipper_tables'
gives "the period columns have the type of updated_at" 'date|timestamp with time zone' \
  'SELECT DISTINCT pg_typeof(d.dbt_valid_from), pg_typeof(i.dbt_valid_from) FROM by_date d, by_instant i'

sql -c "UPDATE users SET city = 'Bern' WHERE id = 1; INSERT INTO users VALUES (21, 'Lima', 5, '2020-01-02'), (22, 'Rome', 5, '2200-01-01')"
model regrained "$daily, grain='timestamptz'" "$one"
model indexed "$daily, indexes=[{'columns': ['lower(city)']}]" 'select id, city from users'
model narrowed "$dated, ignore='visits', force=true" 'select id, updated_at from users'
AS=view model reader '' "with v as (select * from {{ ref('days') }})
  select city from v where \"Z\".zipper_asof(v::{{ zipper.row_type(ref('days')) }}, date '2024-03-02') and id = 1"
cat >models/unit.yml <<'YAML'
unit_tests:
  - name: reads_one_day
    model: reader
    given:
      - input: ref('days')
        rows:
          - {id: 1, city: Rome, start_date: 2024-03-01, end_date: 2024-03-02}
          - {id: 1, city: Kyiv, start_date: 2024-03-03, end_date: 9999-12-31}
    expect: {rows: [{city: Rome}]}
YAML
DAY=2024-03-05 run_dbt regrained build
rm models/regrained.sql
says "a grain that comes too late is refused" regrained 'grain cannot be timestamptz'
gives "a unit test can use the cast" 'pass|Oslo' "SELECT status, (TABLE reader) FROM results WHERE name = 'reader' AND status = 'pass'"
for name in by_date by_instant; do
  gives "in $name, a change under the same updated_at starts at its run, and a late key at its date" $'1|Oslo|t\n1|Bern|f\n21|Lima|t' \
    "SELECT id, city, dbt_valid_from = updated_at FROM $name WHERE id IN (1, 21) ORDER BY id, dbt_valid_from"
done
gives "a date far ahead is not believed" t 'SELECT dbt_valid_from <= now() FROM by_instant WHERE id = 22'
gives "removed columns keep their past, even an ignored one" $'Oslo|5\n|' 'SELECT city, visits FROM narrowed WHERE id = 2 ORDER BY dbt_valid_from'

DAY=2024-03-01 run_dbt 'days indexed' run --select days forced still indexed
says "a run that would change an earlier day is refused" days 'would change 3 of the keys'
gives "and leaves that day as it was, unless it is forced" 'Oslo|Bern' \
  "SELECT d.city, f.city FROM days d JOIN forced f USING (id) WHERE id = 1 AND zipper_asof(d, date '2024-03-01')"
DAY=2024-03-03 run_dbt '' run --select days indexed
gives "a day that was missed can still be run" 2024-03-03 "SELECT start_date FROM days WHERE city = 'Bern'"
gives "an index that is added later is made once" 1 "SELECT count(*) FROM pg_indexes WHERE tablename = 'indexed' AND indexdef LIKE '%lower%'"
