# shellcheck shell=bash
# A probe for each feature in docs/features.md. features.bash explains their table and their words.

# In the order in which they run: a prune or a gap would keep the transactions of all tables from being listed.
# shellcheck disable=SC2034  # features.bash reads it
PROBES=(as_of views diff changes history counts periods joins uncovered mixing_dates_with_instants transactions travel
  status export copying_out dump revert restore restore_all plain_writes upserts copy truncate dated_writes merge
  extracts rejects sequence horizon load import copying_in correct retract rollback undo compact journal known trim feed
  audit ignore protect alter_table check repair erase prune retain)

# The time of the second transaction.
changed_at() { ask -c "SELECT max(start_date) FROM $H WHERE id = 1"; }
rows() { echo "SELECT string_agg(id || v, ' ' ORDER BY id) FROM $1"; }

probe_plain_writes() {
  use '' write "INSERT INTO $T VALUES (4, 'd'); UPDATE $T SET v = 'y' WHERE id = 1; DELETE FROM $T WHERE id = 3"
  is '1a 1x 1y* 2b 3c 4d*' story
}

# Citus wants a MERGE's source to be distributed too, so that is another probe's table.
probe_upserts() {
  use '' write "INSERT INTO $T AS old VALUES (1, 'y'), (2, 'y') ON CONFLICT (id) DO UPDATE SET v = old.v || excluded.v;
    DELETE FROM $T WHERE id = 3;
    MERGE INTO $T t USING (SELECT id FROM t_as_of WHERE v IN ('x', 'c')) s ON t.id = s.id
      WHEN MATCHED THEN UPDATE SET v = t.v || 'm' WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, 'm')"
  is '1a 1x 1xy 1xym* 2b 2y* 3c 3m*' story
}

probe_copy() {
  use '' write "COPY $T (id, v) FROM STDIN;"$'\n2\tagain\n4\td\n\\.'
  is '1a 1x* 2b 2again* 3c* 4d*' story
}

probe_alter_table() {
  use '' write "ALTER TABLE $T ADD w int; ALTER TABLE $T RENAME n TO m; ALTER TABLE $T ALTER m TYPE bigint"
  write "UPDATE $T SET w = 7, m = 3000000000 WHERE id = 3"
  gives $'|\n7|3000000000' "SELECT w, m FROM $H WHERE id = 3 ORDER BY start_date"
  write "ALTER TABLE $T DROP w; UPDATE $T SET v = 'y' WHERE id = 3"
  is '1a 1x* 2b 3c 3c 3y*' story
}

probe_truncate() {
  use '' write "TRUNCATE $T"
  is '1a 1x 2b 3c' story
}

probe_dated_writes() {
  call '' "INSERT INTO $H (id, v, start_date) VALUES (1, 'late', '$FIRST')"
  is '1a 1late 1x* 2b 3c*' story
}

probe_merge() {
  call '1|2' "SELECT updated, deleted FROM zipper_merge('$T', 'undated', '$FIRST', 'snapshot')"
  is '1a 1late 1x* 2b 3c' story
}

# The row's own date is not later than the version that it ends, so it starts when it was read.
probe_extracts() {
  call '' "SELECT FROM zipper_merge('$T', 'arrivals', date_column => 'day', extracted_at => '$SECOND')"
  is '1a 1x 1late* 2b 3c*' story
  gives t "SELECT start_date = '$SECOND' FROM $H WHERE v = 'late'"
}

probe_rejects() {
  call 1 "SET client_min_messages = warning;
    CREATE TEMP TABLE dirty (id, v, n) AS VALUES (3, 'bad', 'many'), (4, 'd', '1');
    SELECT inserted FROM zipper_merge('$T', 'dirty', max_rejected => 1)"
  gives many "SELECT data ->> 'n' FROM zipper_rejects('$T')"
  is '1a 1x* 2b 3c* 4d*' story
}

probe_sequence() {
  call '' "SELECT FROM zipper_track('$H', sequence => 'n')"
  write "INSERT INTO $T VALUES (4, 'high', 2, '$FIRST'); INSERT INTO $T VALUES (4, 'low', 1, '$FIRST')"
  gives high "SELECT v FROM $H WHERE id = 4"
}

probe_horizon() {
  call '' "SELECT FROM zipper_track('$H', horizon => '1 year')"
  write "INSERT INTO $T (id, v, start_date) VALUES (3, 'soon', '$SECOND'::timestamptz + '1 month')"
  is '1a 1x* 2b 3c 3soon*' story
  gives '1x 3c' "$(rows "$H h WHERE zipper_asof(h, now())")"
}

probe_load() {
  printf 'id,v,n\n1,late,\n' >"$SERVER_TMP/late.csv"
  use '' quietly zipper load "$T" "$SERVER_TMP/late.csv" --date "$FIRST"
  is '1a 1late 1x* 2b 3c*' story
}

# These two fill only an empty table. One that takes neither is refused for that, and not for its rows.
probe_import() {
  printf 'id,v,n,start_date,end_date\n7,old,,2020-01-01,2021-01-01\n7,new,,2021-01-01,\n' >"$SERVER_TMP/versions.csv"
  [[ $CELL == no* ]] || { T=empty_import H=empty_import && create_tables "$T"; }
  use '' quietly zipper import "$T" "$SERVER_TMP/versions.csv"
  is '7old 7new*' story
}

probe_copying_in() {
  local from
  from=$(new_database)
  ask -d "$from" -c "CREATE TABLE t ($COLUMNS_SQL); SELECT FROM zipper_track('t', 'id', grain => 'timestamptz');
    INSERT INTO t VALUES (7, 'old', NULL, '2020-01-01'), (7, 'new', NULL, '2021-01-01')"
  [[ $CELL == no* ]] || { T=empty_copy H=empty_copy && create_tables "$T"; }
  use '' quietly zipper copy "$T" --from "$from" --from-table t
  is '7old 7new*' story
}

probe_correct() {
  call 1 "SELECT versions_changed FROM zipper_correct('$T', '{\"id\": 3}', '{\"v\": \"z\"}', '$FIRST', '$SECOND')"
  is '1a 1x* 2b 3c 3z 3c*' story
}

probe_retract() {
  call 1 "SELECT * FROM zipper_retract('$T', '$(changed_at)', key => '{\"id\": 1}')"
  is '1a* 2b 3c*' story
}

probe_rollback() {
  call '1|2' "SELECT * FROM zipper_rollback('$T', '$FIRST')"
  is '1a* 2b* 3c*' story
}

probe_undo() {
  local load=1
  [[ $CELL == no* ]] || load=$(ask -c "SELECT max(load_id) FROM zipper_journal('$T')")
  call 2 "SELECT keys_changed FROM zipper_undo('$T', $load)"
  is '1a* 2b* 3c*' story
}

probe_compact() {
  [[ $CELL == no* ]] || ask -c "SELECT FROM zipper_track('$T', ignore => 'v')"
  call 1 "SELECT * FROM zipper_compact('$T')"
  is '1x* 2b 3c*' story
}

# Where there is a journal, it gets a load that changes one key.
add_load() { [[ $CELL == no* ]] || write "UPDATE $T SET v = 'y' WHERE id = 3"; }

probe_journal() {
  add_load
  call 'write|1|1' "SELECT action, versions_added, versions_changed FROM zipper_journal('$T') ORDER BY seq DESC LIMIT 1"
}

# A followed table's own rows are the versions that were current.
probe_known() {
  local before
  before=$(ask -c 'SELECT now()')
  add_load
  call '1a 1x 2b 3c' "SELECT string_agg(id || v, ' ' ORDER BY id, v) FROM zipper_known(NULL::$H, '$before')"
  [[ $T == "$H" ]] || gives '1x 3c' "$(rows "zipper_known(NULL::$T, '$before')")"
}

probe_trim() {
  add_load
  call t "SELECT removed > 0 FROM zipper_trim_journal('$T', now())"
  gives 0 "SELECT count(*) FROM zipper_journal('$T')"
  is '1a 1x* 2b 3c 3y*' story
}

probe_feed() {
  add_load
  call $'update|c\ninsert|y' "WITH feed AS (SELECT * FROM zipper_feed('$T'))
    SELECT change, new ->> 'v' FROM feed WHERE seq = (SELECT max(seq) FROM feed)"
}

probe_as_of() {
  local error
  call '1a 2b 3c' "$(rows "$H h WHERE zipper_asof(h, '$FIRST')")"
  gives 4 "SELECT count(*) FROM $H h WHERE zipper_between(h, '$FIRST', '$SECOND')"
  gives 2 "SELECT count(*) FROM zipper_asof(timestamptz '$SECOND') WHERE relation = '$H'::regclass"
  is $'id,v,n\n1,a,\n2,b,\n3,c,' zipper asof "$T" "$FIRST"
  [[ $T != "$H" ]] || return 0
  error=$(ask -c "SELECT FROM $T t WHERE zipper_asof(t, now())" 2>&1) && die "a row without a period was in force"
  [[ $error == *'55000: '*"HINT:  Select from its history \"$H\" instead."* ]] || die "$error"
}

probe_views() {
  call '' "SELECT FROM zipper_create_views('$T')"
  gives '1x 3c' "$(rows "${H}_current")"
  gives '1a 2b 3c' "SET zipper.asof = '$FIRST'; $(rows "${H}_asof")"
}

probe_diff() {
  call $'update|{v}\ndelete|' "SELECT change, columns FROM zipper_diff('$T', '$FIRST', '$SECOND') ORDER BY key"
}

probe_changes() {
  call $'update|a|x\ndelete|b|' "SELECT change, old ->> 'v', new ->> 'v'
    FROM zipper_changes('$T', '$FIRST', now()) ORDER BY key"
}

probe_history() { call $'insert|a\nupdate|x' "SELECT change, new ->> 'v' FROM zipper_history('$T', '{\"id\": 1}')"; }

probe_counts() {
  call '2|0|1|1' "SELECT in_force, inserted, updated, deleted
    FROM zipper_counts('$T', '$FIRST', '$SECOND', timestamptz '$SECOND' - '$FIRST') WHERE at = '$SECOND'"
}

probe_periods() { call '1x 3c' "$(rows "$H h WHERE zipper_period(h) @> timestamptz '$SECOND'")"; }

probe_joins() {
  call 'aa bb cc xx' "SELECT string_agg(a.v || b.v, ' ' ORDER BY a.v)
    FROM $H a JOIN $H b ON a.id = b.id AND zipper_overlaps(a, b)"
}

probe_uncovered() {
  write "UPDATE $T SET n = 3 - id WHERE id = 1"
  call '{"id": 1}|t' "SELECT key, lower(during) = '$(changed_at)' AND upper_inf(during)
    FROM zipper_uncovered('$T', 'n', '$T')"
}

probe_mixing_dates_with_instants() {
  call '1x 3c' "$(rows "$H h WHERE zipper_days(h) @> current_date + 2")"
}

probe_transactions() {
  local listed='' changes=''
  [[ $CELL != yes ]] || listed='0|1|1' changes=$'update\ndelete'
  call "$listed" "SELECT inserted, updated, deleted FROM zipper_transactions('$FIRST')
    WHERE '$T'::regclass = ANY (relations)"
  gives "$changes" "SELECT change FROM zipper_transaction('$(changed_at)')
    WHERE relation = '$T'::regclass ORDER BY key"
}

probe_revert() {
  call $'update\ninsert' "SELECT change FROM zipper_revert('$(changed_at)') ORDER BY key"
  is '1a 1x 1a* 2b 2b* 3c*' story
}

probe_restore_all() {
  call '1|1|0' "SELECT inserted, updated, deleted FROM zipper_restore_all('$FIRST', '{$T}')"
  is '1a 1x 1a* 2b 2b* 3c*' story
}

probe_restore() {
  call '1|1|0' "SELECT * FROM zipper_restore('$T', '$FIRST')"
  is '1a 1x 1a* 2b 2b* 3c*' story
}

probe_travel() {
  local shown=$T
  [[ $T != "$H" ]] || { shown=${T}_current && ask -c "SELECT FROM zipper_create_views('$T')"; }
  use '1a 2b 3c' ask -c "SELECT FROM zipper_travel('$FIRST')" -c "$(rows "$shown")"
}

probe_audit() {
  call '' "SELECT FROM zipper_track('$H', audit => true)"
  write "BEGIN; $AS_ANN; UPDATE $T SET v = 'y' WHERE id = 3; COMMIT"
  gives ann "SELECT actor FROM zipper_history('$T', '{\"id\": 3}') WHERE change = 'update'"
}

probe_ignore() {
  call '' "SELECT FROM zipper_track('$H', ignore => 'n')"
  write "UPDATE $T SET n = 5 WHERE id = 3"
  gives 5 "SELECT n FROM $H WHERE id = 3"
}

probe_protect() {
  local error
  call '' "SELECT FROM zipper_track('$H', protect => true)"
  error=$(ask -c "DROP TABLE $H CASCADE" 2>&1) && die 'it was dropped'
  [[ $error == *2BP01:*protected* ]] || die "$error"
}

probe_prune() {
  call 2 "SELECT * FROM zipper_prune('$T', '$SECOND')"
  is '1x* 3c*' story
}

probe_retain() {
  call '' "SELECT FROM zipper_track('$H', retain => '1 millisecond')"
  ask -c 'CALL zipper_maintain()'
  is '1x* 3c*' story
}

probe_erase() {
  call 1 "SELECT * FROM zipper_erase('$T', '{\"id\": 2}')"
  is '1a 1x* 3c*' story
  # The row of this key is still in the source, if there is one.
  local said
  said=$(ask -c "SELECT FROM zipper_erase('$T', '{\"id\": 1}')" 2>&1)
  if [[ $T == "$H" ]]; then is '' echo "$said"; else [[ $said == WARNING:*'that key is still in'* ]] || die "$said"; fi
  is '3c*' story
}

# Leaves a version that ends before it starts, and one that overlaps the next.
spoil() {
  damage "UPDATE $H SET end_date = '2000-01-01' WHERE id = 2; UPDATE $H SET end_date = '$SECOND' WHERE v = 'a'"
}

probe_check() {
  gives '' "SELECT * FROM zipper_check('$T')"
  spoil
  call $'overlap|{"id": 1}\ninverted|{"id": 2}' "SELECT problem, key FROM zipper_check('$T') ORDER BY key"
}

probe_repair() {
  [[ $CELL == no* ]] || spoil
  call $'overlap\ninverted' "SELECT problem FROM zipper_repair('$T') ORDER BY key"
  is '1a 1x* 3c*' story
  gives '' "SELECT * FROM zipper_check('$T')"
  gives '2b' "$(rows "${H}_rejected")"
  gives '1|1' "SELECT updated, deleted FROM zipper_loads('$T') WHERE action = 'repair'"
}

probe_status() { call '4|2|3' "SELECT versions, current, keys FROM zipper_status('$T')"; }

probe_export() { use $'id,v\n1,a\n1,x\n2,b\n3,c' zipper export "$T" --columns id,v; }

# Prints the name of a new database of the caller's that has zipper.
new_database() {
  local name=${PGDATABASE}_${FEATURE}_$BASHPID
  ask -U postgres -c 'SET client_min_messages = error' -c "CREATE DATABASE $name OWNER $PGUSER" -c "\\c $name" \
    -c 'CREATE EXTENSION zipper' && echo "$name"
}

probe_copying_out() {
  local target
  target=$(new_database)
  use '' quietly zipper copy "$H" -d "$target" --from "$PGDATABASE" --from-table "$T"
  is "$UNTOUCHED" story -d "$target"
}

# Citus's own extension is left behind, as a restored table needs none.
probe_dump() {
  local target
  target=$(new_database)
  use '' pg_dump -U postgres --extension zipper --format custom --file "$SERVER_TMP/dump"
  quietly pg_restore -U postgres --dbname "$target" --exit-on-error "$SERVER_TMP/dump"
  is "$UNTOUCHED" story -d "$target"
  is $'insert\nupdate' ask -d "$target" -c "SELECT change FROM zipper_history('$T', '{\"id\": 1}')"
  # A streamed table is written elsewhere.
  [[ $COLUMN != Streamed ]] || return 0
  ask -d "$target" -c "UPDATE $T SET v = 'y' WHERE id = 3"
  is '1a 1x* 2b 3c 3y*' story -d "$target"
}
