#!/usr/bin/env bash
# A database of a release is updated in place, or restored from a dump of any form. Either way its tables are as this version
# would have made them, and go on as they would have under the release.
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

fill released
# Under 0.1.0, only a superuser could make a dump.
if [[ $release != 0.1.0 ]]; then dump released owner.dump --username=keeper; fi
sql -d released -f "$here/fill_rights.sql"
note_what_happens released
dump released whole.dump
dump released inserts.dump --inserts
copy released updated
install_new_files

update updated
dump updated updated.dump
restore updated.dump updated_and_restored
restore whole.dump restored
restore whole.dump in_parallel --jobs=4

# The workers of a parallel restore may take this order too. Each record then comes by itself.
restore_records_last() {
  pg_restore --list "$1" >all.list
  { grep -v 'TABLE DATA zipper_internal' all.list && grep 'TABLE DATA zipper_internal' all.list; } >ordered.list
  restore "$@" --use-list=ordered.list
}
restore_records_last inserts.dump records_last

restore whole.dump data_only --schema-only
restore whole.dump data_only --data-only --disable-triggers
sql -d data_only -c 'REFRESH MATERIALIZED VIEW my_copy'

databases=(updated updated_and_restored restored in_parallel records_last data_only)
if [[ $release != 0.1.0 ]]; then
  new_database by_owner
  restore owner.dump by_owner --username=keeper --jobs=4
  sql -d by_owner -f "$here/fill_rights.sql"
  databases+=(by_owner)
fi

# All that zipper has put on the tables. The dump's psql commands hold a random key.
#
# Two differences are meant, as an update changes nobody's rights: a history of 0.1.0 does not take on its source's row
# security, and a view of current rows that 0.1.0 made is granted only for reading.
describe() {
  pg_dump --schema-only --no-comments "$1" | grep -v -e '^[\]' -e '^--' -e '^$' -e ' zipper_internal.* TO loader' |
    sed "s/, 'follows_security=true'//; /_current\"\\? TO PUBLIC/s/,INSERT,DELETE,UPDATE//"
}
fill fresh
sql -d fresh -f "$here/fill_rights.sql"
fresh=$(describe fresh)

for database in "${databases[@]}"; do
  expect "$database: its tables are defined as in a new database" "$fresh" describe "$database"
  expect_same_future "$database"
done
expect_upserts updated
expect_upserts restored
