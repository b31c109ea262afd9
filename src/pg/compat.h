// Every difference between the supported PostgreSQL versions, 15 to 18. Include it through pg/postgres.h.
#pragma once

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "zipper supports PostgreSQL 15 to 18"
#endif

namespace zipper::compat {

inline bool owns_relation(Oid relation, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_ownercheck(RelationRelationId, relation, role);
#else
  return pg_class_ownercheck(relation, role);
#endif
}

inline bool may_use_schema(Oid schema, Oid role) {
#if PG_VERSION_NUM >= 160000
  return object_aclcheck(NamespaceRelationId, schema, role, ACL_USAGE) == ACLCHECK_OK;
#else
  return pg_namespace_aclcheck(schema, role, ACL_USAGE) == ACLCHECK_OK;
#endif
}

// Gives `estate` the one entry as its range table, and returns where the executor looks for the updated columns.
inline Bitmapset** set_range_table(EState* estate, RangeTblEntry* entry) {
#if PG_VERSION_NUM >= 160000
  List* permissions = NIL;
  RTEPermissionInfo* permission = addRTEPermissionInfo(&permissions, entry);
#if PG_VERSION_NUM >= 180000
  ExecInitRangeTable(estate, lappend(NIL, entry), permissions, bms_make_singleton(1));
#else
  ExecInitRangeTable(estate, lappend(NIL, entry), permissions);
#endif
  return &permission->updatedCols;
#else
  ExecInitRangeTable(estate, lappend(NIL, entry));
  return &entry->updatedCols;
#endif
}

// Later versions build the map when they need it.
inline void set_root_to_partition_map([[maybe_unused]] ResultRelInfo* partition,
                                      [[maybe_unused]] TupleConversionMap* map) {
#if PG_VERSION_NUM < 160000
  partition->ri_RootToPartitionMap = map;
#endif
}

inline IndexScanDesc begin_index_scan(Relation heap, Relation index, Snapshot snapshot, int keys) {
#if PG_VERSION_NUM >= 180000
  return index_beginscan(heap, index, snapshot, nullptr, keys, 0);
#else
  return index_beginscan(heap, index, snapshot, keys, 0);
#endif
}

// Returns the indexes whose deferred constraints must be checked again; if `tolerant`, the immediate ones too.
inline List* insert_index_entries(ResultRelInfo* target, TupleTableSlot* slot, EState* estate, bool tolerant,
                                  [[maybe_unused]] bool only_summarizing = false) {
  if (target->ri_NumIndices == 0) return NIL;
#if PG_VERSION_NUM >= 160000
  return ExecInsertIndexTuples(target, slot, estate, false, tolerant, nullptr, NIL, only_summarizing);
#else
  return ExecInsertIndexTuples(target, slot, estate, false, tolerant, nullptr, NIL);
#endif
}

// Updates a row and, where that worked, its indexes.
inline TM_Result update_row(ResultRelInfo* target, ItemPointer tid, TupleTableSlot* slot, CommandId command,
                            EState* estate, bool tolerant, List** recheck) {
  TM_FailureData failure;
  LockTupleMode mode = LockTupleExclusive;
#if PG_VERSION_NUM >= 160000
  TU_UpdateIndexes indexes = TU_None;
#else
  bool indexes = false;
#endif
  const TM_Result result = table_tuple_update(target->ri_RelationDesc, tid, slot, command, estate->es_snapshot,
                                              InvalidSnapshot, true, &failure, &mode, &indexes);
#if PG_VERSION_NUM >= 160000
  if (result == TM_Ok && indexes != TU_None) {
    *recheck = insert_index_entries(target, slot, estate, tolerant, indexes == TU_Summarizing);
  }
#else
  if (result == TM_Ok && indexes) *recheck = insert_index_entries(target, slot, estate, tolerant);
#endif
  return result;
}

inline bool before_update_triggers(EState* estate, ResultRelInfo* target, ItemPointer tid, TupleTableSlot* slot) {
  EPQState unused{};  // the row is ours, so it is never evaluated again
#if PG_VERSION_NUM >= 180000
  return ExecBRUpdateTriggers(estate, &unused, target, tid, nullptr, slot, nullptr, nullptr, false);
#elif PG_VERSION_NUM >= 160000
  return ExecBRUpdateTriggers(estate, &unused, target, tid, nullptr, slot, nullptr, nullptr);
#else
  return ExecBRUpdateTriggers(estate, &unused, target, tid, nullptr, slot, nullptr);
#endif
}

inline bool before_delete_triggers(EState* estate, ResultRelInfo* target, ItemPointer tid) {
  EPQState unused{};
#if PG_VERSION_NUM >= 180000
  return ExecBRDeleteTriggers(estate, &unused, target, tid, nullptr, nullptr, nullptr, nullptr, false);
#elif PG_VERSION_NUM >= 160000
  return ExecBRDeleteTriggers(estate, &unused, target, tid, nullptr, nullptr, nullptr, nullptr);
#else
  return ExecBRDeleteTriggers(estate, &unused, target, tid, nullptr, nullptr);
#endif
}

inline bool sets_expression([[maybe_unused]] AlterTableType command) {
#if PG_VERSION_NUM >= 170000
  return command == AT_SetExpression;
#else
  return false;
#endif
}

// A NOT NULL that is NOT VALID says nothing about the rows that were there before it.
inline bool holds_no_nulls(TupleDesc descriptor, int column) {
#if PG_VERSION_NUM >= 180000
  return TupleDescCompactAttr(descriptor, column)->attnullability == ATTNULLABLE_VALID;
#else
  return TupleDescAttr(descriptor, column)->attnotnull;
#endif
}

inline void run_to_end(QueryDesc* query) {
#if PG_VERSION_NUM >= 180000
  ExecutorRun(query, ForwardScanDirection, 0);
#else
  ExecutorRun(query, ForwardScanDirection, 0, true);
#endif
}

inline void read_exactly(BufFile* file, void* into, std::size_t bytes) {
#if PG_VERSION_NUM >= 160000
  BufFileReadExact(file, into, bytes);
#else
  if (BufFileRead(file, into, bytes) != bytes) {
    ereport(ERROR, errcode(ERRCODE_IO_ERROR), errmsg("could not read from a temporary file"));
  }
#endif
}

}  // namespace zipper::compat
