# What a job file adds to a load, and what --from and Parquet output cost beside psql's \copy.

need_arrow
need_command_line

shell_script write_job <<'SH'
[[ ! -e $scratch/job.toml ]] || exit 0
psql -Xq -v ON_ERROR_STOP=1 -c 'COPY snap TO STDOUT (FORMAT csv, HEADER)' >"$scratch/snap.csv"
printf '%s\n' '[[table]]' 'name = "h"' 'files = ["snap*.csv"]' 'snapshot = true' >"$scratch/job.toml"
SH

shell_script run_job <<'SH'
zipper run "$scratch/job.toml" --date "$day" --no-progress
SH

shell_script load_file <<'SH'
zipper load h "$scratch/snap.csv" --snapshot --date "$day" --no-progress
SH

work 'Snapshot by a job file' "${snapshot[@]}" setup=write_job elsewhere=true since=0.3.0
method 'zipper run' - tracked run_job
method 'zipper load' cost:1.1 tracked load_file
measure

shell_script load_from <<'SH'
zipper load h --from "$PGDATABASE" --from-table snap --snapshot --date "$day" --no-progress
SH

shell_script pipe_and_merge <<'SH'
psql -Xq -v ON_ERROR_STOP=1 -c 'COPY snap TO STDOUT' |
  psql -Xq -v ON_ERROR_STOP=1 -c 'CREATE TEMP TABLE staged (LIKE snap)' -c '\copy staged FROM pstdin' \
    -c "SELECT zipper_merge('h', 'staged', '$day', 'snapshot')"
SH

work 'Snapshot from another connection' "${snapshot[@]}" elsewhere=true since=0.3.0
method 'zipper load --from' - tracked load_from
method 'zipper_merge after \copy through a pipe' cost:1.2 tracked pipe_and_merge
measure

shell_script export_parquet <<'SH'
zipper export h --output "$scratch/h.parquet"
SH

shell_script copy_sorted <<'SH'
order=$(psql -XAt -c "SELECT key || ', ' || start_column FROM zipper_tables WHERE relation = 'h'::regclass")
psql -Xq -v ON_ERROR_STOP=1 -c "COPY (SELECT * FROM h ORDER BY $order) TO STDOUT (FORMAT csv)" >"$scratch/h.csv"
SH

if [[ -n ${ZIPPER_ARROW:-} ]]; then
  work 'Export of every version' read_only=true elsewhere=true since=0.3.0
  method 'zipper export, Parquet' - tracked export_parquet
  method '\copy to a CSV file' cost:1.2 tracked copy_sorted
  measure
fi
