# What zipper copy adds to a copy of the rows alone. The source is the same database, under another name.

need_command_line

script rename_source <<'SQL'
ALTER TABLE h RENAME TO source;
SQL

shell_script zipper_copy <<'SH'
zipper copy h --from "$PGDATABASE" --from-table source
SH

shell_script copy_rows <<'SH'
psql -Xq -v ON_ERROR_STOP=1 -c 'CREATE TABLE h (LIKE source INCLUDING ALL)'
psql -Xq -v ON_ERROR_STOP=1 -c '\copy source TO pstdout' | psql -Xq -v ON_ERROR_STOP=1 -c '\copy h FROM pstdin'
SH

work 'Copy of a tracked table' setup=rename_source elsewhere=true since=0.3.0
method 'zipper copy' - tracked zipper_copy
method '\copy, without the records' cost:2 tracked copy_rows
measure
