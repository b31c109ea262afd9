# shellcheck shell=bash
# What is compared with what, and the targets. harness.sh explains the words.

# shellcheck source=bench/harness.sh
source "$ZIPPER_ROOT/bench/harness.sh"

snapshot=(src=snap day=2023-01-02 full=true)
large=(src=inc_large day=2023-01-02 full=false)
default_memory=(work_mem=4MB maintenance_work_mem=64MB)

# joined LABEL TARGET RECIPE SCRIPT: a baseline that reads the whole table, with either kind of join.
joined() {
  method "$1/hash join" "${@:2}"
  method "$1/merge join" "${@:2}" merge_join=true
}

case_snapshot() {
  work 'Snapshot, 1% changed' "${snapshot[@]}"
  method zipper - tracked merge
  joined best_sql 3 plain best_sql
  joined best_sql_inplace - inplace best_sql_inplace
  method dbt_shape 10 dbt dbt_shape
  method hive_rebuild 15 plain hive_rebuild
  measure
}

# increment TITLE TARGET SOURCE JOIN
increment() {
  work "$1" "src=$3" day=2023-01-02 full=false
  method zipper - tracked merge
  method "best_sql/planner's join" "$2" plain best_sql
  method "best_sql/$4" "$2" plain best_sql "${4/ /_}=true"
  method "best_sql_inplace/planner's join" - inplace best_sql_inplace
  method "best_sql_inplace/$4" - inplace best_sql_inplace "${4/ /_}=true"
  measure
}

case_large() { increment 'Increment, 10% of the keys, all changed' 2 inc_large 'nested loop'; }
case_small() { increment 'Increment, 0.1% of the keys, all changed' 1.5 inc_small 'nested loop'; }
case_unchanged() { increment 'Increment, all keys, 99% unchanged' 2 snap 'merge join'; }

# first_load TITLE TARGET [NAME=VALUE]...
first_load() {
  work "$1" "${snapshot[@]}" "${@:3}"
  method zipper - sources merge setup=empty_tracked
  method 'INSERT ... SELECT' "$2" sources insert setup=empty_indexed
  measure
}

case_first() { first_load 'First load' 2; }

case_insert() {
  work 'INSERT, 10% of the keys, all changed' "${large[@]}"
  method zipper - tracked insert
  method plpgsql_trigger 1.5 plain insert setup=plpgsql_trigger
  method 'UPDATE under periods' 4 periods update
  measure
}

case_single() {
  work "Single-row INSERTs in pgbench, $((keys / 50)) transactions" elsewhere=true
  method zipper - tracked pgbench
  method plpgsql_trigger 1.2 plain pgbench setup=plpgsql_trigger
  measure
}

case_rollback() {
  work 'Rollback of a day that changed 10% of the keys' "${large[@]}" to_date=2023-01-01 setup=load
  method zipper - tracked rollback load=merge
  method best_rollback 1.5 plain best_rollback load=best_sql
  measure
}

# asof TITLE TIMES QUERY DAY: QUERY has %s for the condition. A ratio of 0.9 counts as level.
asof() {
  work "As-of: $1" "times=$2" "query=$3" read_only=true setup=questions check=answer
  method zipper - tracked ask "condition=zipper_asof(h, $4)"
  method 'hand-written condition' 0.9 tracked ask "condition=h.start_date <= $4 AND h.end_date >= $4"
  measure
}

case_asof() {
  local day="date '2021-03-01'" lookups=$((keys / 200))
  asof "one key, $lookups times" "$lookups" "SELECT sum(balance) FROM h WHERE id = \$1 * 200 AND %s" "$day"
  asof 'whole table' 1 'SELECT sum(balance) FROM h WHERE %s' "$day"
  asof 'join of a fact per key' 1 'SELECT sum(balance) FROM facts f JOIN h ON h.id = f.id AND %s' f.day
}

case_follow() {
  work 'UPDATE of 10% of a followed table' "${large[@]}"
  method zipper_follow - followed:flat update
  method periods 2 periods:flat update
  method 'app_triggers/per statement' 1.3 app:flat update setup=app_triggers per_row=false
  method 'app_triggers/per row' 1.3 app:flat update setup=app_triggers per_row=true
  measure
}

# variant TITLE VARIANT [NAME=VALUE]...
variant() {
  work "Snapshot on one version per key: $1" "${snapshot[@]}" "${@:3}"
  method zipper - "tracked:$2" merge
  joined best_sql - "plain:$2" best_sql
  measure
}

case_variants() {
  variant 'bigint key' flat
  variant 'text key' text
  variant 'compound key' compound 'key=tenant, id' 'same_key=c.tenant = s.tenant AND c.id = s.id'
  variant NULLs nulls
  variant 'other column order' flat setup=reordered src=reordered
  variant 'view as source' flat setup=view src=snap_view
  variant 'shuffled source' flat setup=shuffled src=shuffled
}

case_memory() {
  work 'Snapshot, default work_mem' "${snapshot[@]}" "${default_memory[@]}"
  method zipper - tracked merge
  joined best_sql - plain best_sql
  measure
  first_load 'First load, default work_mem' - "${default_memory[@]}"
}

# scale TITLE [NAME=VALUE]...
scale() {
  work "$1" "${snapshot[@]}" check=source "${@:2}"
  method "zipper, $((keys * 10)) keys" - tracked merge keys=$((keys * 10))
  method "zipper, $keys keys" 0.67 tracked merge
  measure
}

case_scale() {
  scale 'Snapshot at ten times the keys, per key'
  scale 'Snapshot at ten times the keys, per key, default work_mem' "${default_memory[@]}"
}

case_lasting() {
  work 'Snapshot after 60 daily loads' src=tomorrow full=true setup=tomorrow check=source
  method 'zipper, day 61' - aged merge day=2023-03-02
  method 'zipper, day 1' 0.67 tracked merge day=2023-01-01
  measure
}

case_deep() {
  work '500 transactions on one key' check=written
  method 'zipper, 10,000 versions' - deep:flat one_key id=1
  method 'zipper, fresh key' 0.9 deep:flat one_key id=2
  measure
}

case_late() {
  work 'Snapshot that arrives after the next one' full=true setup=two_days
  method 'zipper, late' - tracked merge first=tomorrow first_day=2023-01-03 src=snap day=2023-01-02
  method 'zipper, timely' 0.33 tracked merge first=snap first_day=2023-01-02 src=tomorrow day=2023-01-03
  measure
}

case_storage() { note tracked storage; }
