# Jobs on the last day must not slow down with the versions that lie before it.

script retract <<<"SELECT zipper_retract('h', :'day');"
script changes <<<"SELECT count(*) AS found FROM zipper_changes('h', :'to_date', :'day') \gset"
script diff <<<"SELECT count(*) AS found FROM zipper_diff('h', :'to_date', :'day') \gset"
script counted <<<"SELECT jsonb_build_object('found', :found) AS checksum \gset"

# by_depth TITLE TARGET SCRIPT [NAME=VALUE]..., on the tables of $recipe
by_depth() {
  work "$1, by depth of $history, $((keys / 10)) keys" "${snapshot[@]}" keys=$((keys / 10)) to_date=2023-01-01 "${@:4}"
  method 'zipper, 30 versions a key' - "$recipe:30" "$3"
  method 'zipper, 3 versions a key' "cost:$2" "$recipe:3" "$3"
  measure
}

loaded=(setup=load load=merge)
undone="expect=SELECT count(*) FILTER (WHERE is_current) = $((keys / 10)) AND max(start_date) < '2023-01-01' FROM h"
recipe=layered history=history
by_depth 'Snapshot, 1% changed' 1.5 merge check=source
by_depth 'Rollback of the last day' 2 rollback "${loaded[@]}" "$undone"
by_depth 'Retraction of the last day' 2 retract "${loaded[@]}" "$undone"
by_depth 'zipper_changes of the last day' 2 changes "${loaded[@]}" check=counted
by_depth 'zipper_diff of the last day' 2 diff "${loaded[@]}" check=counted

recipe=backfilled history='a history that came from a log'
by_depth 'Snapshot, 1% changed' 1.5 merge check=source
by_depth 'Rollback of the last day' 1.5 rollback "${loaded[@]}" "$undone"
by_depth 'zipper_changes of the last day' 1.5 changes "${loaded[@]}" check=counted
