#!/usr/bin/env bash
# Usage: tests/docs/examples_give_their_output.sh [PAGE]...
#
# Runs each page's examples from top to bottom, in a new database that has the extension, and in an empty folder.
#
#   ```sql      runs in a psql session of its own. A ```text block right after it shows its last result or its error;
#               without one, it must succeed.
#   ```console  "$ " starts a shell command and "> " continues it. The other lines are what it prints.
#   ```yaml, ```jinja   is saved under the path that a comment on its first line gives.
#
# A page with the line "This page needs PostgreSQL NN or later." is left out on an older server.
# A failure prints the patch that would make the page true.
set -euo pipefail
# shellcheck source=scripts/lib/server.sh
source "$(dirname "$0")/../../scripts/lib/server.sh"

[[ ${1:-} != -* ]] || usage
cd "$ZIPPER_ROOT"
pages=("$@")
if ((${#pages[@]} == 0)); then
  # The suite dbt runs that page, where dbt is installed.
  GLOBIGNORE=docs/howto/dbt.md
  pages=(README.md docs/{reference,limits,design,updating,copying}.md docs/{reference,howto}/*.md)
  unset GLOBIGNORE
fi

fence='```'
tidy() { sed 's/[[:space:]]*$//'; }
last_paragraph() { awk -v RS= '{ last = $0 } END { if (NR > 0) print last }'; }

run_command() {
  [[ -n $1 ]] || return 0
  bash -eo pipefail -c "$1" 2>&1 </dev/null | tidy || echo "[exit status $?]"
}

replay_console() {
  local line command=
  for line; do
    case $line in
      '$ '*) run_command "$command" && command=${line:2} ;;
      '> '*) command+=$'\n'${line:2} ;;
      *) continue ;;
    esac
    echo "$line"
  done
  run_command "$command"
}

# save_file LINE...
save_file() {
  [[ $1 =~ ^(#|--)\ ([a-z_/]+\.(yml|sql))$ ]] || die "this example does not name its file: $1"
  mkdir -p "$(dirname "${BASH_REMATCH[2]}")"
  printf '%s\n' "$@" >"${BASH_REMATCH[2]}"
}

# Prints the page with the output that its examples really give.
replay() {
  local lines at end block result status
  mapfile -t lines <"$1"
  for ((at = 0; at < ${#lines[@]}; at++)); do
    echo "${lines[at]}"
    [[ ${lines[at]} =~ ^$fence(sql|console|yaml|jinja)$ ]] || continue
    end=$at
    until [[ ${lines[++end]} == "$fence" ]]; do :; done
    block=("${lines[@]:at+1:end-at-1}")
    if [[ ${lines[at]} == "${fence}console" ]]; then
      replay_console "${block[@]}"
    elif [[ ${lines[at]} != "${fence}sql" ]]; then
      printf '%s\n' "${block[@]}"
      save_file "${block[@]}"
    else
      printf '%s\n' "${block[@]}"
      status=0
      result=$(printf '%s\n' "${block[@]}" | psql -Xq -v ON_ERROR_STOP=1 -P footer=off 2>&1 | tidy) || status=$?
      if [[ ${lines[end + 2]:-} == "${fence}text" ]]; then
        printf '%s\n' "${lines[@]:end:3}"
        last_paragraph <<<"$result"
        until [[ ${lines[++end]} == "$fence" ]]; do :; done
      elif ((status != 0)); then
        last_paragraph <<<"$result"
      fi
    fi
    echo "$fence"
    at=$end
  done
}

server_create docs
server_start docs -c wal_level=logical
server_use docs
PATH=$cmake_dir/bin:$PATH

major=$(($(server_psql docs -c 'SHOW server_version_num') / 10000))
failed=()
for page in "${pages[@]}"; do
  needed=$(sed -nE 's/^This page needs PostgreSQL ([0-9]+) or later\.$/\1/p' "$page")
  ((major >= ${needed:-0})) || continue
  PGDATABASE=$(basename "$page" .md)
  createdb --maintenance-db=postgres "$PGDATABASE"
  grep -qx 'CREATE EXTENSION zipper;' "$page" || psql -Xqc 'CREATE EXTENSION zipper'
  folder=$(mktemp -d -p "$SERVER_TMP")
  (cd "$folder" && replay "$ZIPPER_ROOT/$page") | diff -u --label "$page" --label "$page" "$page" - || failed+=("$page")
done
((${#failed[@]} == 0)) || die "these pages show other output than their examples give: ${failed[*]}"
