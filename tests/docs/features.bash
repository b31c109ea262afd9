# shellcheck shell=bash
# Runs one column of the table in docs/features.md. Each feature that a row names has a probe in feature_probes.bash,
# which gets a table of its own:
#
#   id 1   |-- a --|-- x -->        FIRST is a time in the first stretch, and SECOND one in the second.
#   id 2   |-- b --|
#   id 3   |-- c ---------->
#
# A probe knows it as $T, and the table that has its versions as $H. The caller has connected psql to a database with
# zipper, and may redefine the functions that follow.

# create_tables NAME...: each with these columns and the key id, empty, and keeping a history in timestamptz.
COLUMNS_SQL='id int, v text, n int'
create_tables() {
  local name
  for name; do
    echo "CREATE TABLE $name ($COLUMNS_SQL); SELECT FROM zipper_track('$name', 'id', grain => 'timestamptz');"
  done | ask
}
history_of() { echo "$1"; }
# Runs SQL from standard input where the tables are written, and returns once the histories have it.
write_script() { ask; }
# The SQL with which a transaction says that Ann writes.
AS_ANN="SET LOCAL zipper.actor = 'ann'"
# Runs SQL that damages the versions of $H behind zipper's back.
damage() { ask -U postgres -c 'SET session_replication_role = replica' -c "$1"; }

ask() { psql -X -qAt -v ON_ERROR_STOP=1 -v VERBOSITY=verbose "$@"; }
write() { write_script <<<"$1"; }
# The versions, with * after each current one.
story() {
  ask -c "SELECT string_agg(id || v || CASE WHEN end_date > '9000-01-01' THEN '*' ELSE '' END, ' '
          ORDER BY id, start_date) FROM $H" "$@"
}
UNTOUCHED='1a 1x* 2b 3c*'

# is EXPECTED COMMAND...
is() {
  local found
  found=$("${@:2}") || die "${*:2}"
  [[ $found == "$1" ]] || die "${*:2}"$'\n'"gave: $found"$'\n'"instead of: $1"
}
gives() { is "$1" ask -c "$2"; }

# use EXPECTED COMMAND...: the step at which a probe uses its feature. Where the cell says no, the probe ends here.
use() {
  local error
  if [[ $CELL != no* ]]; then
    is "$@"
    return
  fi
  if error=$("${@:2}" 2>&1); then die "${*:2}"$'\n'"was not refused, and gave: $error"; fi
  error=$(grep -v '^LOCATION:' <<<"$error" | tr -s '\n ' ' ')
  [[ $error =~ $(refusal) ]] || die "${*:2}"$'\n'"gave: $error"$'\n'"instead of: $(refusal)"
  is "$UNTOUCHED" story
  exit 0
}
call() { use "$1" ask -c "$2"; }

# The error of a cell with that note. Each way out that a hint names is a "yes" of the same column, or is taken below.
refusal() {
  local streamed='is a history of stream "s" and takes no other writes HINT: Write to its source, or .* stream drop s'
  local history="is the history of \"$NAME\" and takes no other writes HINT: Write to \"$NAME\", or .* zipper_unfollow"
  local followed='is followed, so its history records only what is written to it HINT: Write to it .* zipper_restore'
  case $CELL:$COLUMN:$FEATURE in
    no¹:*) echo '0A000: cannot truncate tracked table .* HINT: DELETE closes all current versions' ;;
    no²:*:sequence) echo '0A000: history .* cannot have a sequence .*HINT: .* writes .* order' ;;
    no²:*:horizon) echo '0A000: table .* have a horizon and follow a table DETAIL: It records each write when' ;;
    no²:Followed:load | no²:Followed:import | no²:Followed:copying_in) echo "$history" ;;
    no²:Streamed:load | no²:Streamed:import | no²:Streamed:copying_in) echo "$streamed" ;;
    no²:Followed:*) echo "55000: table .* ($history|$followed)" ;;
    no²:Streamed:*) echo "55000: table .* $streamed" ;;
    no³:*) echo '55000: .* has no journal HINT: .* no late rows, so zipper_asof and zipper_changes tell the same' ;;
    no⁴:*) echo '0A000: zipper_feed .* HINT: Its workers commit in no fixed order. Read zipper_changes' ;;
    no⁵:*) echo '0A000: .* across time zones is not supported .* HINT: A worker does not know your time zone' ;;
    no⁶:*:revert) echo '22023: no transaction .* DETAIL: Only followed tables keep commit times. .* zipper_undo' ;;
    no⁶:*) echo '55000: .* is not followed HINT: A tracked table keeps no commit times. .* with zipper_restore' ;;
    'no journal yet':*) echo "55000: .* has no journal HINT: Call zipper_track\('public.$H', journal => true\)" ;;
    *) echo 'a refusal for which the page gives a reason' ;;
  esac
}

# shellcheck source=tests/docs/feature_probes.bash
source "$(dirname "${BASH_SOURCE[0]}")/feature_probes.bash"

# Prints "feature cell" for each feature of the page, in the column $COLUMN.
read_cells() {
  awk -F' *[|] *' -v title="$COLUMN" '
    $2 == "Feature" { for (field = 3; field < NF; field++) if ($field == title) column = field; next }
    column && /^[|] / {
      count = split(tolower($2), features, ", ")
      for (i = 1; i <= count; i++) {
        gsub(/`/, "", features[i])
        gsub(/[ -]/, "_", features[i])
        print features[i], $column
      }
    }' "$ZIPPER_ROOT/docs/features.md"
}

# A refusal holds under both of a table's names.
run_cell() {
  case $CELL in
    yes | 'left out⁶') ("probe_$FEATURE") ;;
    no*) for T in $(printf '%s\n' "$NAME" "$H" | uniq); do ("probe_$FEATURE"); done ;;
    'on request')
      (CELL='no journal yet' "probe_$FEATURE")
      ask -c "SELECT FROM zipper_track('public.$H', journal => true)"
      ("probe_$FEATURE")
      ;;
    *) die "no test knows what \"$CELL\" means" ;;
  esac
}

# run_column TITLE
run_column() {
  local -A cells
  local name status failed=()
  COLUMN=$1
  while read -r FEATURE CELL; do cells[$FEATURE]=$CELL; done < <(read_cells)
  diff <(printf '%s\n' "${!cells[@]}" | sort) <(printf '%s\n' "${PROBES[@]}" | sort) ||
    die "the page (<) and the probes (>) have different features"

  local tables=("${PROBES[@]/#/t_}")
  create_tables "${tables[@]}"
  for name in "${tables[@]}"; do echo "INSERT INTO $name VALUES (1, 'a'), (2, 'b'), (3, 'c');"; done | write_script
  FIRST=$(ask -c 'SELECT now()')
  for name in "${tables[@]}"; do
    echo "BEGIN; UPDATE $name SET v = 'x' WHERE id = 1; DELETE FROM $name WHERE id = 2; COMMIT;"
  done | write_script
  SECOND=$(ask -c 'SELECT now()')
  write 'SELECT'
  ask -c "CREATE TABLE arrivals (id, v, n, day) AS VALUES (1, 'late', NULL::int, timestamptz '$FIRST')" \
    -c 'CREATE TABLE undated AS SELECT id, v, n FROM arrivals'

  for FEATURE in "${PROBES[@]}"; do
    CELL=${cells[$FEATURE]} NAME=t_$FEATURE T=t_$FEATURE H=$(history_of "t_$FEATURE")
    # Bash ignores "set -e" within a condition, but not in the background.
    status=0
    run_cell &
    wait $! || status=$?
    if ((status == 0)); then echo "ok: $COLUMN, $FEATURE: $CELL"; else failed+=("$FEATURE"); fi
  done
  ((${#failed[@]} == 0)) || die "in the column $COLUMN, these cells are not true: ${failed[*]}"
}
