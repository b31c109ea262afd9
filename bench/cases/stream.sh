# zipper stream, with a second server as its source: catching up, its lag, its memory, and what it costs the source.
# The work is pgbench's TPC-B, with a key for its fourth table.

need_command_line
offer_temporal_tables
source_server=source-$RANDOM
server_init "$source_server" "$(server_bindir bench)"
server_start "$source_server" "${settings[@]}" -c wal_level=logical
export SOURCE_PORT SOURCE_PID
SOURCE_PORT=$(server_port "$source_server")
SOURCE_PID=$(head -n 1 "$(server_data "$source_server")/postmaster.pid")
# Otherwise a subscription may wait seconds for its worker.
results -c "ALTER SYSTEM SET wal_retrieve_retry_interval = '10ms'" -c 'SELECT FROM pg_reload_conf()'

cat >"$scratch/shop.bash" <<'SH'
source="host=127.0.0.1 port=$SOURCE_PORT dbname=shop user=postgres"
sql() { psql -X -qAt -v ON_ERROR_STOP=1 "$@"; }
on_source() { sql -d "$source" "$@"; }
scale=$((keys / 100000 + 1))
payments=$((keys / 25))

make_tables() {
  pgbench "$1" --initialize --quiet --scale=$scale 2>/dev/null
  sql -d "$1" -c 'ALTER TABLE pgbench_history ADD id bigserial PRIMARY KEY'
}
new_shop() {
  sql -d "$source dbname=postgres" -c 'DROP DATABASE IF EXISTS shop WITH (FORCE)' -c 'CREATE DATABASE shop'
  make_tables "$source"
}
init() { zipper stream init shop --source "$source" --schema public >/dev/null 2>&1; }
pay() { pgbench "$source" --no-vacuum --client=8 --protocol=prepared "$@" >/dev/null; }
start_reader() {
  zipper stream run shop >/dev/null &
  reader=$!
}
await_reader() {
  local now
  now=$(on_source -c 'SELECT now()' -c "SELECT FROM pg_logical_emit_message(true, 'bench', '')")
  until [[ $(sql -c "SELECT complete_until > '$now' FROM zipper_streams") == t ]]; do
    kill -0 "$reader"
    sleep 0.1
  done
}
stop_reader() { kill "$reader" && wait "$reader"; }
SH
with_shop() { echo "source '$scratch/shop.bash'" && cat; }

# note_script NAME: a shell script whose output is the note.
note_script() {
  with_shop >"$scratch/$1.sh"
  script "$1" <<SQL
\\set lines \`bash -euo pipefail '$scratch/$1.sh' && echo ran\`
SELECT 1 / (:'lines' LIKE '%ran')::int AS ran \\gset
SELECT left(:'lines', -4);
SQL
}

with_shop <<'SH' | shell_script stream_backlog
new_shop
init
pay --transactions=$((payments / 8))
SH

with_shop <<'SH' | shell_script subscription_backlog
new_shop
make_tables "$PGDATABASE"
on_source -c 'CREATE PUBLICATION shop FOR ALL TABLES'
sql -c "CREATE SUBSCRIPTION shop CONNECTION '$source' PUBLICATION shop WITH (enabled = false, copy_data = false)"
pay --transactions=$((payments / 8))
SH

shell_script stream_once <<<'zipper stream run shop --once'

script subscribe <<'SQL'
ALTER SUBSCRIPTION shop ENABLE;
SELECT set_config('bench.payments', (:keys / 25 / 8 * 8)::text, false);
DO $$ BEGIN
  WHILE (SELECT max(id) FROM pgbench_history) IS DISTINCT FROM current_setting('bench.payments')::int LOOP
    PERFORM pg_sleep(0.005);
    COMMIT;
  END LOOP;
END $$;
DROP SUBSCRIPTION shop;
SQL

work "Catching up on $((keys / 25)) TPC-B transactions of another server" elsewhere=true since=0.3.0
method 'zipper stream, with history' - empty stream_once setup=stream_backlog \
  "expect=(SELECT count(*) = $((keys / 25 / 8 * 8)) FROM shop.pgbench_history)"
method 'a subscription, without history' 1 empty subscribe setup=subscription_backlog \
  "expect=(SELECT count(*) >= $((keys / 25 / 8 * 8 - 8)) FROM pgbench_history)"
measure

note_script lag <<'SH'
new_shop
init
start_reader
await_reader
seconds=$((keys / 50000 + 2))
pay --rate=1000 --time=$seconds &
payers=$!
lags=$(while kill -0 $payers 2>/dev/null; do
  echo 'SELECT extract(epoch FROM clock_timestamp() - complete_until) FROM zipper_streams;'
  sleep 0.05
done | sql | sort -g)
wait $payers
await_reader
stop_reader
printf 'zipper stream at %d transactions a second: the lag is at most %.2f s (target: 2 s).\n' \
  "$(sql -c "SELECT count(*) / $seconds FROM shop.pgbench_history")" "$(tail -n 1 <<<"$lags")"
SH
note empty lag

note_script memory <<'SH'
new_shop
init
start_reader
on_source -c "INSERT INTO pgbench_history SELECT 1, 1, n, n, now() FROM generate_series(1, 10 * $keys) n"
await_reader
peak=$(awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$reader/status")
stop_reader
echo "zipper stream with one transaction of $(sql -c 'SELECT count(*) FROM shop.pgbench_history') rows:" \
  "the command takes $peak MB (target: 200 MB)."
SH
note empty memory

# The postmaster has the CPU time of each process that has ended.
note_script cost <<'SH'
spent() {
  until [[ $(on_source -c "SELECT count(*) FROM pg_stat_activity WHERE datname = 'shop'") == 1 ]]; do sleep 0.05; done
  sleep 0.1
  awk -v ticks="$(getconf CLK_TCK)" '{ print ($16 + $17) / ticks }' "/proc/$SOURCE_PID/stat"
}
report() {
  local cpu wal
  on_source -c CHECKPOINT
  cpu=$(spent)
  wal=$(on_source -c 'SELECT pg_current_wal_insert_lsn()')
  [[ $1 != 'zipper stream' ]] || start_reader
  pay --transactions=$((payments / 8))
  [[ $1 != 'zipper stream' ]] || { await_reader && stop_reader; }
  on_source -c "SELECT format('A TPC-B transaction costs its server %s µs of CPU and %s bytes of WAL with $1.',
    round(($(spent) - $cpu) * 1e6 / $payments), round((pg_current_wal_insert_lsn() - '$wal') / $payments))"
}
for_each_table() { on_source -o /dev/null <<<"SELECT $1 FROM pg_tables WHERE schemaname = 'public' \\gexec"; }
on_source -c 'ALTER SYSTEM SET full_page_writes = off' -c 'SELECT FROM pg_reload_conf()'

new_shop
report 'no history'
new_shop
init
report 'zipper stream'
new_shop
on_source -c 'CREATE EXTENSION zipper'
for_each_table "format('SELECT zipper_follow(%L)', tablename)"
report zipper_follow
if [[ $(on_source -c "SELECT 1 FROM pg_available_extensions WHERE name = 'temporal_tables'") ]]; then
  new_shop
  on_source -c 'CREATE EXTENSION temporal_tables'
  for_each_table "format('ALTER TABLE %1\$s ADD sys_period tstzrange NOT NULL DEFAULT tstzrange(clock_timestamp(), NULL);
    CREATE TABLE %1\$s_past (LIKE %1\$s);
    CREATE TRIGGER versioning BEFORE INSERT OR UPDATE OR DELETE ON %1\$s
    FOR EACH ROW EXECUTE FUNCTION versioning(sys_period, %1\$s_past, true)', tablename)"
  report temporal_tables
fi
SH
note empty cost

results -c 'ALTER SYSTEM RESET wal_retrieve_retry_interval' -c 'SELECT FROM pg_reload_conf()'
server_stop "$source_server"
