#include "store/partitions.h"

namespace zipper {
namespace {

bool is_ordered_by_end(const Table& table, Relation relation) {
  const PartitionKeyData& key = *RelationGetPartitionKey(relation);
  return key.strategy != PARTITION_STRATEGY_HASH && key.partattrs[0] != InvalidAttrNumber &&
         strcmp(NameStr(TupleDescAttr(RelationGetDescr(relation), key.partattrs[0] - 1)->attname),
                table.settings.end_column) == 0 &&
         key.partopfamily[0] == lookup_type_cache(table.calendar.type(), TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

// By their places in the relation's PartitionDesc. Each sorted bound comes with the partition that lists it, or that
// ends at it.
Bitmapset* places_from(const Calendar& calendar, const PartitionBoundInfoData& bounds, Time least) {
  Bitmapset* places = nullptr;
  const auto add = [&](int place) { places = place >= 0 ? bms_add_member(places, place) : places; };
  for (int bound = bounds.ndatums - 1; bound >= 0; --bound) {
    const PartitionRangeDatumKind kind = bounds.kind != nullptr ? bounds.kind[bound][0] : PARTITION_RANGE_DATUM_VALUE;
    if (kind == PARTITION_RANGE_DATUM_VALUE && calendar.from_datum(bounds.datums[bound][0]) < least) break;
    add(bounds.indexes[bound]);
  }
  add(bounds.null_index);
  add(bounds.default_index);
  return places;
}

void collect(const Table& table, Relation relation, Time least, LOCKMODE lock, Vector<Oid>& heaps) {
  check_stack_depth();
  const bool is_ordered = is_ordered_by_end(table, relation);
  const PartitionDescData& partitions = *RelationGetPartitionDesc(relation, true);
  if (partitions.nparts == 0) return;
  const Bitmapset* places = is_ordered ? places_from(table.calendar, *partitions.boundinfo, least)
                                       : bms_add_range(nullptr, 0, partitions.nparts - 1);
  // Taking a lock may rebuild the descriptor.
  Vector<Oid> below;
  for (int place = bms_next_member(places, -1); place >= 0; place = bms_next_member(places, place))
    (partitions.is_leaf[place] ? heaps : below).push_back(partitions.oids[place]);
  for (const Oid oid : below) {
    Relation partition = table_open(oid, lock);
    collect(table, partition, least, lock, heaps);
    table_close(partition, NoLock);
  }
}

}  // namespace

Vector<Oid> partitions_from(const Table& table, Relation relation, Time from, LOCKMODE lock) {
  Vector<Oid> heaps;
  collect(table, relation, least_stored_end(table.calendar, from), lock, heaps);
  return heaps;
}

Oid partition_of_current(const Table& table, Relation root) {
  if (root->rd_rel->relispartition || !is_ordered_by_end(table, root) || RelationGetPartitionKey(root)->partnatts > 1)
    return InvalidOid;
  PartitionKey key = RelationGetPartitionKey(root);
  const PartitionDescData& partitions = *RelationGetPartitionDesc(root, true);
  if (partitions.nparts == 0) return InvalidOid;
  PartitionBoundInfo bounds = partitions.boundinfo;
  NullableDatum end = table.calendar.open_end();
  int place = end.isnull ? bounds->null_index : -1;
  bool is_equal = false;
  if (!end.isnull && key->strategy == PARTITION_STRATEGY_RANGE) {
    place = bounds->indexes[partition_range_datum_bsearch(key->partsupfunc, key->partcollation, bounds, 1, &end.value,
                                                          &is_equal) +
                            1];
  } else if (!end.isnull) {
    const int listed = partition_list_bsearch(key->partsupfunc, key->partcollation, bounds, end.value, &is_equal);
    if (listed >= 0 && is_equal) place = bounds->indexes[listed];
  }
  if (place < 0) place = bounds->default_index;
  return place >= 0 && partitions.is_leaf[place] ? partitions.oids[place] : InvalidOid;
}

Time least_stored_end(const Calendar& calendar, Time from) {
  if (from == kDawn) return from;
  // A version with the open end lasts past it.
  return std::min(calendar.from_datum(calendar.open_end().value), from + (calendar.inclusive() ? -1 : 0));
}

}  // namespace zipper
