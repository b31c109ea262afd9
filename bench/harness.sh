# shellcheck shell=bash
# The words that cases.sh is written in: work, method, measure and note.
#
# NAME=VALUE arguments become psql variables, a method's over its work's. These have a meaning here:
#   setup       a file of setup/, run on the copy before the clock starts
#   check       a file of check/ that gives the checksum (default: history)
#   keys        another size than --keys; times are compared per key
#   read_only   the runs share one copy

keys=1000000
runs=3

sql() { psql -X -qAt -v ON_ERROR_STOP=1 -d "$@"; }
progress() { printf '[%4d s] %s\n' "$SECONDS" "$*" >&2; }

# A recipe is a file of prepare/. It runs on a copy of its parent, which is "sources" unless it is listed here.
declare -A parent_recipe=([sources]='' [aged]=tracked)
zipper_recipes='tracked|aged|deep|followed'

drop_zipper_templates() {
  sql postgres -v pattern="^($zipper_recipes)_" <<<"
    SELECT format('DROP DATABASE %I', datname) FROM pg_database WHERE datname ~ :'pattern' \gexec"
}

# prepare RECIPE[:VARIANT] KEYS: makes that template database unless it is there, and sets $template to its name.
prepare() {
  local recipe=${1%:*} variant=usual name parent stamp inputs=(prepare/*)
  [[ $1 != *:* ]] || variant=${1#*:}
  name=${recipe}_${variant}_$2
  if [[ $recipe =~ ^($zipper_recipes)$ ]]; then inputs+=("$ZIPPER_ROOT"/sql/install/*.sql); fi
  stamp=$(cat "${inputs[@]}" | cksum)
  if [[ $(sql postgres -c "SELECT shobj_description(oid, 'pg_database') FROM pg_database WHERE datname = '$name'") != \
    "$stamp" ]]; then
    parent=${parent_recipe[$recipe]-sources}
    template=template0
    [[ -z $parent ]] || prepare "$parent:$variant" "$2"
    progress "preparing $name"
    copy_database "$template" "$name"
    sql "$name" -v keys="$2" -v variant="$variant" -o /dev/null -f "prepare/$recipe.sql" -c 'VACUUM (FREEZE, ANALYZE)'
    sql postgres -c "COMMENT ON DATABASE $name IS '$stamp'"
  fi
  template=$name
}

copy_database() {
  sql postgres -c "DROP DATABASE IF EXISTS $2" -c "CREATE DATABASE $2 TEMPLATE $1 STRATEGY file_copy"
}

# work TITLE [NAME=VALUE]...: begins a comparison.
work() {
  title=$1
  work_variables=("${@:2}")
  methods=()
}

# method LABEL TARGET RECIPE SCRIPT [NAME=VALUE]...
# The work's first method should be TARGET times as fast as this one ("-" for no target). Methods labelled "a/x" and
# "a/y" are two settings of the baseline "a": each runs once, and the faster goes on.
method() { methods+=("${*@Q}"); }

run_method() {
  local round=$1 label=$2 target=$3 recipe=$4 script=$5 pair options=() result
  local -A variables=([keys]=$keys [check]=history [key]=id [same_key]='c.id = s.id')
  for pair in "${work_variables[@]}" "${@:6}"; do variables[${pair%%=*}]=${pair#*=}; done
  for pair in "${!variables[@]}"; do options+=(-v "$pair=${variables[$pair]}"); done

  if [[ $recipe == periods* && -z $(sql postgres -c "SELECT 1 FROM pg_available_extensions WHERE name = 'periods'") ]]; then
    progress "skipping $label: this server lacks the periods extension"
    return
  fi
  if ((round > 1)) && [[ $(sql postgres -v work="$title" -v label="$label" <<<"
      SELECT count(*) FROM best_settings WHERE work = :'work' AND label = :'label'") == 0 ]]; then return; fi

  if [[ ! -v 'variables[read_only]' ]] || ! $copied; then
    prepare "$recipe" "${variables[keys]}"
    copy_database "$template" run
    copied=true
    if [[ -v 'variables[setup]' ]]; then
      sql run "${options[@]}" -o /dev/null -f "setup/${variables[setup]}.sql" -c CHECKPOINT
    fi
  fi
  result=$(sql run "${options[@]}" -v script="$script" -v first_round=$((round == 1)) -f measure.sql)
  sql postgres -v work="$title" -v label="$label" -v target="$target" -v keys="${variables[keys]}" -v result="$result" \
    <<<"CALL record(:'work', :'label', nullif(:'target', '-')::numeric, :keys, :'result')"
  progress "$title | $label | $(sql postgres -c 'SELECT round(ms, 1) FROM runs ORDER BY id DESC LIMIT 1') ms"
}

measure() {
  local round entry copied=false
  for ((round = 1; round <= runs; round++)); do
    for entry in "${methods[@]}"; do eval "run_method $round $entry"; done
  done
}

# note RECIPE SCRIPT: each line that the script prints on a copy of that database goes under the table.
note() {
  local lines
  prepare "$1" "$keys"
  copy_database "$template" run
  lines=$(sql run -v keys="$keys" -f "work/$2.sql")
  sql postgres -v lines="$lines" <<<"INSERT INTO notes (line) SELECT string_to_table(:'lines', E'\n')"
}
