#include "follow/partitions.h"

namespace zipper {
namespace {

// The index of the partition for this value of a single partition column, or -1.
int partition_for(PartitionKey key, PartitionBoundInfo bounds, NullableDatum value) {
  int index = -1;
  bool is_equal = false;
  if (value.isnull) {
    index = bounds->null_index;
  } else if (key->strategy == PARTITION_STRATEGY_RANGE) {
    const int below =
        partition_range_datum_bsearch(key->partsupfunc, key->partcollation, bounds, 1, &value.value, &is_equal);
    index = bounds->indexes[below + 1];
  } else {
    const int at = partition_list_bsearch(key->partsupfunc, key->partcollation, bounds, value.value, &is_equal);
    if (at >= 0 && is_equal) index = bounds->indexes[at];
  }
  return index >= 0 ? index : bounds->default_index;
}

// Which keys will come is not known, so a level that is partitioned by key needs that end in all its partitions.
bool takes_end(const Table& table, Oid relation, NullableDatum end) {
  if (get_rel_relkind(relation) != RELKIND_PARTITIONED_TABLE) return true;
  check_stack_depth();
  Relation opened = table_open(relation, AccessShareLock);
  PartitionKey key = RelationGetPartitionKey(opened);
  PartitionDesc partitions = RelationGetPartitionDesc(opened, true);
  PartitionBoundInfo bounds = partitions->boundinfo;
  bool has_holes = partitions->nparts == 0;
  std::span<const Oid> reached(partitions->oids, partitions->nparts);
  if (!has_holes && key->strategy == PARTITION_STRATEGY_HASH) {
    has_holes = std::ranges::count(std::span(bounds->indexes, bounds->nindexes), -1) > 0;
  } else if (!has_holes && key->partnatts == 1 &&
             key->partattrs[0] == get_attnum(relation, table.settings.end_column)) {
    const int index = partition_for(key, bounds, end);
    has_holes = index < 0;
    if (!has_holes) reached = reached.subspan(index, 1);
  }
  // Opening a partition may rebuild the list.
  Vector<Oid> children;
  for (const Oid child : reached) children.push_back(child);
  table_close(opened, NoLock);
  return !has_holes && std::ranges::all_of(children, [&](Oid child) { return takes_end(table, child, end); });
}

}  // namespace

const char* lacking_partition(const Table& table, int days) {
  const Calendar& calendar = table.calendar;
  if (!takes_end(table, table.oid, calendar.open_end())) return "current versions";
  if (get_rel_relkind(table.oid) != RELKIND_PARTITIONED_TABLE) return nullptr;
  const TimestampTz now = GetCurrentTimestamp();
  for (int64 hour = 0; hour <= int64{days} * HOURS_PER_DAY; ++hour) {
    const NullableDatum end = calendar.write_end(calendar.time_of(now + hour * USECS_PER_HOUR));
    if (!takes_end(table, table.oid, end))
      return psprintf("versions that end at %s", calendar.text(calendar.from_datum(end.value)));
  }
  return nullptr;
}

void require_partitions(const Table& history) {
  const char* lacking = lacking_partition(history, 1);
  if (lacking == nullptr) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("history \"%s\" has no partition for %s", history.name, lacking),
          errdetail("Writes to the followed table would fail."),
          errhint("Add partitions for the future, or a default partition."));
}

}  // namespace zipper
