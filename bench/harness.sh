# shellcheck shell=bash disable=SC2030,SC2031
# The words that a file of cases/ is written in:
#
#   work TITLE [NAME=VALUE]...                          begins a comparison
#   method LABEL TARGET RECIPE SCRIPT [NAME=VALUE]...   adds one way to do it: SCRIPT, timed on a copy of RECIPE
#   measure                                             runs the methods in turns
#   note RECIPE SCRIPT [NAME=VALUE]...                  puts the lines that SCRIPT prints under the table
#   script NAME <<'SQL'                                 defines a psql script for this case
#   shell_script NAME <<'SH'                            the same in bash, with the variables in its environment
#   need_command_line                                   builds the zipper command and puts it on PATH
#   offer_temporal_tables                               installs that extension from the folder $TEMPORAL_TABLES, if set
#
# A script's name is looked up in the case, and then in prepare/ (recipes), setup/, work/ or check/.
#
# LABEL    starts with "zipper" if the method times zipper. "a/x" and "a/y" are two settings of the baseline "a": each
#          runs once, and the faster goes on.
# TARGET   "3": the work's first method should be 3 times as fast as this one. "cost:5": it should take at most 5 times
#          as long. "-": no target.
# RECIPE   fills a template database once; see templates.sh.
#
# NAME=VALUE arguments become psql variables, a method's over its work's. These have a meaning here:
#   setup       a script that runs on the copy before the clock starts
#   check       a script that gives the checksum, which all methods must share (default: history)
#   expect      in place of that, an SQL condition that must hold afterwards
#   keys        another size than --keys; times are compared per key
#   read_only   the runs share one copy
#   elsewhere   other sessions do the work, so this one's memory and rows say nothing
#   needs       an extension without which the method is skipped
#   since       the first version of zipper that can run it, for --against
#   scratch     is set to a folder for the case's files

keys=1000000
runs=3
only_zipper=false
# The version on the server "reference", if there is one.
reference_version=

# sql DATABASE PSQL_ARGUMENT..., on the server that $server names.
server=bench
sql() {
  PGHOST=$(server_dir "$server") PGPORT=$(server_port "$server") PGDATABASE=$1 \
    psql -X -qAt -v ON_ERROR_STOP=1 "${@:2}"
}
results() { server=bench sql postgres "$@"; }
progress() { printf '[%4d s] %s\n' "$SECONDS" "$*" >&2; }

# run_case FILE KEYS: nothing that one case defines reaches the next.
run_case() (
  keys=$2
  scratch=$(mktemp -d -p "$SERVER_TMP")
  chmod 755 "$scratch"
  # shellcheck source=/dev/null
  source "$1"
  rm -r "$scratch"
)

script() { cat >"$scratch/$1.sql"; }

shell_script() {
  cat >"$scratch/$1.sh"
  # psql goes on after a failed command, so success is passed back as a value that must be a boolean.
  script "$1" <<SQL
\\set ran \`bash -euo pipefail '$scratch/$1.sh' >/dev/null && echo true\`
SELECT :'ran'::boolean;
SQL
}

# find_script FOLDER NAME
find_script() {
  local file
  for file in "$scratch/$2.sql" "$1/$2.sql"; do
    if [[ -f $file ]]; then echo "$file" && return; fi
  done
  die "neither the case nor bench/$1 has a script $2"
}

need_command_line() {
  need_cli_packages
  build_command
}

offer_temporal_tables() {
  [[ -n ${TEMPORAL_TABLES:-} ]] || return 0
  local own_config
  own_config=$(server_bindir bench)/pg_config
  install -m 644 "$TEMPORAL_TABLES"/temporal_tables.so "$("$own_config" --pkglibdir)"
  install -m 644 "$TEMPORAL_TABLES"/temporal_tables{.control,--*.sql} "$("$own_config" --sharedir)/extension"
}

work() {
  title=$1
  work_variables=("${@:2}")
  methods=()
}

# Bash has no lists of lists, so a method's arguments are joined by a control character.
separator=$'\x1f'
method() {
  local IFS=$separator
  methods+=("$*")
}

# with_variables COMMAND...: runs it with the caller's $variables in its environment, and as psql's options.
with_variables() (
  local name options=()
  for name in "${!variables[@]}"; do options+=(-v "$name=${variables[$name]}"); done
  for name in "${!variables[@]}"; do export "$name=${variables[$name]}"; done
  "$@" "${options[@]}"
)

reference_can_run() {
  [[ -n $reference_version ]] && printf '%s\n' "${variables[since]:-0}" "$reference_version" | sort -C -V
}

# time_method ROUND LABEL TARGET RECIPE SCRIPT, on $server.
time_method() {
  local round=$1 label=$2 target=$3 setup work check result
  if [[ ! -v 'variables[read_only]' || ! -v 'copied[$server]' ]]; then
    prepare "$4" "${variables[keys]}"
    ((runs > 0)) || return 0
    copy_database "${template:?}" run
    copied[$server]=true
    if [[ -v 'variables[setup]' ]]; then
      setup=$(find_script setup "${variables[setup]}")
      with_variables sql run -o /dev/null -f "$setup" -c CHECKPOINT
    fi
  fi
  work=$(find_script work "$5")
  check=$(find_script check "${variables[check]}")
  result=$(with_variables sql run -v work_file="$work" -v check_file="$check" -v first_round=$((round == 1)) \
    -f measure.sql)
  result=$(results -v work="$title" -v label="$label" -v server="$server" -v target="$target" \
    -v keys="${variables[keys]}" -v result="$result" \
    <<<"SELECT record(:'work', :'label', :'server' = 'reference', :'target', :keys, :'result')")
  progress "$title | $result"
}

# run_method ROUND LABEL TARGET RECIPE SCRIPT [NAME=VALUE]...
run_method() {
  local round=$1 label=$2 pair server servers=(bench)
  local -A variables=([keys]=$keys [check]=history [key]=id [same_key]='c.id = s.id' [scratch]=$scratch)
  for pair in "${work_variables[@]}" "${@:6}"; do variables[${pair%%=*}]=${pair#*=}; done
  [[ ! -v 'variables[expect]' ]] || variables[check]=expect

  if [[ $label != zipper* ]] && $only_zipper; then return; fi
  if [[ -v 'variables[needs]' && -z $(results -v name="${variables[needs]}" <<<"
      SELECT 1 FROM pg_available_extensions WHERE name = :'name'") ]]; then
    ((round > 1)) || results -v line="$title: $label is skipped, as this server lacks the extension ${variables[needs]}." \
      <<<"INSERT INTO notes (line) VALUES (:'line')"
    return
  fi
  if ((round > 1)) && [[ $(results -v work="$title" -v label="$label" <<<"
      SELECT count(*) FROM best_settings WHERE work = :'work' AND label = :'label'") == 0 ]]; then return; fi

  if [[ $label == zipper* ]] && reference_can_run; then
    # Neither build always runs in the other's wake.
    if ((round % 2)); then servers=(bench reference); else servers=(reference bench); fi
  fi
  for server in "${servers[@]}"; do time_method "${@:1:5}"; done
}

measure() {
  local round entry arguments
  local -A copied=()
  for ((round = 1; round == 1 || round <= runs; round++)); do
    for entry in "${methods[@]}"; do
      mapfile -t -d "$separator" arguments < <(printf %s "$entry")
      run_method "$round" "${arguments[@]}"
    done
  done
}

note() {
  local pair work lines
  local -A variables=([keys]=$keys [scratch]=$scratch)
  for pair in "${@:3}"; do variables[${pair%%=*}]=${pair#*=}; done
  prepare "$1" "$keys"
  ((runs > 0)) || return 0
  copy_database "$template" run
  work=$(find_script work "$2")
  lines=$(with_variables sql run -f "$work")
  results -v lines="$lines" <<<"INSERT INTO notes (line) SELECT string_to_table(:'lines', E'\n')"
}
