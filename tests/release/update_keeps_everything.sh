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

# restore_in_order FILE DATABASE FIRST: in an order that the workers of a parallel restore may take.
restore_in_order() {
  restore "$1" "$2" --section=pre-data
  awk -v first="$3" -v second='^$' -v seed=1 -f "$LIFECYCLE_LIB/legal_order.awk" >order \
    <(pg_restore --list --section=data --section=post-data "$1") <(pg_restore --list --verbose "$1")
  restore "$1" "$2" --use-list=order
}
# Each record comes by itself here, and after its table's settings.
restore_in_order inserts.dump records_last ' TRIGGER |TABLE DATA (public|Sales|app) [^h]'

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
# Some differences are meant. An update changes nobody's rights: a history of 0.1.0 does not take on its source's row
# security, and a view of current rows that 0.1.0 made is granted only for reading. A view of a log keeps its comparison.
# An older history keeps its on_alter, and has no index by time and no times of its columns. A restore keeps the replica
# identities of its dump, and assumes scheduled versions in a partitioned table of 0.1.0 whose rows come after its settings.
describe() {
  pg_dump --schema-only --no-comments "$1" | grep -v -e '^[\]' -e '^--' -e '^$' -e ' zipper_internal.* TO loader' |
    sed -E "/^CREATE INDEX [a-z_]*_history_time /d; /_history FOR/s/, '(in_place|column_time|retired|journal_chosen)=[^']*'//g" |
    sed "s/zipper_internal.same_values/record_image_eq/; s/, 'follows_security=true'//; /_current\"\\? TO PUBLIC/s/,INSERT,DELETE,UPDATE//; ${2:-}"
}
fill fresh
sql -d fresh -f "$here/fill_rights.sql"
expect "updated: its tables are defined as in a new database" "$(describe fresh)" describe updated
# An old dump may go on to enable its two retired triggers, so those stay. They do nothing.
in_restores="/REPLICA IDENTITY/d; /zipper_follow_begin/d; /zipper_follow_end/d; s/, 'scheduled=true'//"
fresh=$(describe fresh "$in_restores")

for database in "${databases[@]}"; do
  expect "$database: has the definitions of a new database" "$fresh" describe "$database" "$in_restores"
  expect_same_future "$database"
done
expect_upserts updated
expect_upserts restored
