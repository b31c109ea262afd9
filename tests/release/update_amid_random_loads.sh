#!/usr/bin/env bash
# Random loads of every kind are journaled by the release. After the update, each undo that the release could make gives the
# same history, also with more loads behind it. ZIPPER_TEST_SEED plays other cases.
releases=0.2.0
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

new_database played
quietly sql -d played -v seed="${ZIPPER_TEST_SEED:-1}" -f "$here/random_loads.sql" -c 'CALL play(1, 14)'
copy played undisturbed
quietly sql -d undisturbed -c 'CALL play(15, 18)'
undos='SELECT relation, turn, after_undo(relation, load_id) FROM loads WHERE turn <= 14'
sql -d undisturbed -c "$undos" | grep -v '|$' | sort >released
histories=$(sql -d undisturbed -c 'SELECT relation, state_of(relation) FROM tables')
(($(wc -l <released) > 25)) || die "the release could undo only $(wc -l <released) loads"

install_new_files
update played
quietly sql -d played -c 'CALL play(15, 18)'
expect "later loads give the same histories" "$histories" sql -d played -c 'SELECT relation, state_of(relation) FROM tables'
sql -d played -c "$undos" | sort >updated
expect "each undo gives what it gave" '' comm -23 released updated
