# A snapshot of rows with 5 kB of prose or of jsonb, 1% changed, beside the cheapest way to stage them by hand.

need_command_line

script long_rows <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE long_snap AS
SELECT k AS id, prose, jsonb_build_object('id', k, 'words', string_to_array(left(prose, 3500), ' ')) AS document
FROM generate_series(1, :keys / 100) k,
     LATERAL (SELECT string_agg(left(md5(dice(k * 1000 + word, 1, 2000)::text), 3 + word % 7), ' ') AS prose
              FROM generate_series(1, 720) word) _;
CREATE TABLE prose (id int PRIMARY KEY, prose text);
CREATE TABLE document (id int PRIMARY KEY, document jsonb);
SELECT zipper_track(name), zipper_merge(name, 'long_snap', '2023-01-01', 'snapshot', extra_columns => 'skip')
FROM unnest('{prose,document}'::regclass[]) name;
UPDATE long_snap SET prose = prose || '.', document = document || '{"new": true}' WHERE id % 100 = 1;
SQL

shell_script write_file <<'SH'
[[ -e $scratch/$column.csv ]] || psql -Xq -v ON_ERROR_STOP=1 >"$scratch/$column.csv" \
  -c "COPY (SELECT id, $column FROM long_snap ORDER BY id) TO STDOUT (FORMAT csv, HEADER)"
SH

shell_script load_file <<'SH'
zipper load "$column" "$scratch/$column.csv" --snapshot --date 2023-01-02 --no-progress
SH

shell_script load_pipe <<'SH'
zipper load "$column" - --snapshot --date 2023-01-02 --no-progress <"$scratch/$column.csv"
SH

shell_script copy_and_merge <<'SH'
psql -Xq -v ON_ERROR_STOP=1 -c "CREATE TEMP TABLE staged AS SELECT id, $column FROM long_snap LIMIT 0" \
  -c "ALTER TABLE staged ALTER $column SET STORAGE EXTERNAL" -c '\copy staged FROM pstdin (FORMAT csv, HEADER)' \
  -c "SELECT zipper_merge('$column', 'staged', '2023-01-02', 'snapshot')" <"$scratch/$column.csv"
SH

script long_history <<'SQL'
SELECT jsonb_build_object('versions', count(*), 'values', sum(hashtextextended(t::text, 0))) AS checksum
FROM :column t \gset
SQL

for column in prose document; do
  work "Snapshot of $((keys / 100)) rows with a $column column of 5 kB" column="$column" setup=write_file \
    check=long_history elsewhere=true since=0.3.0
  method 'zipper load, from a pipe' - long_rows load_pipe
  method 'zipper_merge after \copy, uncompressed' cost:1.3 long_rows copy_and_merge
  method 'zipper load, from a file' - long_rows load_file
  measure
done
