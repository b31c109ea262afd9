#!/usr/bin/env bash
# Each cell of docs/features.md is true of streamed tables.
# shellcheck source=tests/stream/pair.bash
source "$(dirname "$0")/pair.bash"
# shellcheck source=tests/docs/features.bash
source "$(dirname "$0")/../docs/features.bash"
start_pair

create_tables() {
  local name
  for name; do echo "CREATE TABLE $name ($COLUMNS_SQL, PRIMARY KEY (id));"; done | on_source
  init s --schema public --into public --audit
}
history_of() { echo "$1_history"; }
write_script() { on_source >/dev/null && catch_up; }
AS_ANN="SELECT pg_logical_emit_message(true, 'zipper', '{\"actor\": \"ann\"}')"
run_column Streamed

quietly zipper stream drop s
expect 'as its hint says, a history takes loads once its stream is dropped' 1 \
  ask -c "SELECT updated FROM zipper_merge('t_merge_history', 'undated')"
