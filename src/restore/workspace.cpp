#include "restore/workspace.h"

#include "pg/types.h"

namespace zipper {
namespace {

const ItemPointerData& tid_in(Row row) { return *reinterpret_cast<ItemPointer>(DatumGetPointer(row.values[1])); }

}  // namespace

KeptRows::KeptRows(QueryEnvironment* environment, ResourceOwner owner, const char* name)
    : environment_(environment), owner_(owner) {
  relation_.md.name = pstrdup(name);
  relation_.md.enrtype = ENR_NAMED_TUPLESTORE;
}

void KeptRows::add(TupleDesc descriptor, Row row) {
  if (empty()) {
    in_context(context_, [&] {
      // The store's files belong to the owner that is current as it begins.
      ResourceOwner outer = std::exchange(CurrentResourceOwner, owner_);
      relation_.reldata = tuplestore_begin_heap(false, false, work_mem);
      CurrentResourceOwner = outer;
      relation_.md.tupdesc = CreateTupleDescCopy(descriptor);
      register_ENR(environment_, &relation_);
    });
  }
  tuplestore_putvalues(static_cast<Tuplestorestate*>(relation_.reldata), descriptor, row.values, row.nulls);
  ++relation_.md.enrtuples;
}

void KeptRows::clear() {
  if (relation_.reldata == nullptr) return;
  unregister_ENR(environment_, relation_.md.name);
  tuplestore_end(static_cast<Tuplestorestate*>(std::exchange(relation_.reldata, nullptr)));
  relation_.md.enrtuples = 0;
}

void Workspace::refresh() {
  UnregisterSnapshot(snapshot_);
  snapshot_ = RegisterSnapshot(GetLatestSnapshot());
}

void Workspace::at_present(Callback<> work) {
  Snapshot earlier = std::exchange(snapshot_, RegisterSnapshot(GetLatestSnapshot()));
  work();
  UnregisterSnapshot(std::exchange(snapshot_, earlier));
}

void Workspace::as_of(Snapshot snapshot, Callback<> work) {
  fixed_ = snapshot;
  work();
  fixed_ = nullptr;
}

void Workspace::close() {
  for (KeptRows* rows : kept_) rows->clear();
  UnregisterSnapshot(snapshot_);
}

Snapshot Workspace::snapshot() const {
  CommandCounterIncrement();
  PushCopiedSnapshot(snapshot_);
  UpdateActiveSnapshotCommandId();
  Snapshot now = RegisterSnapshot(GetActiveSnapshot());
  PopActiveSnapshot();
  return now;
}

void Workspace::run(const char* statement, std::span<const Parameter> parameters,
                    Callback<TupleTableSlot*> each) const {
  CommandCounterIncrement();
  PushCopiedSnapshot(fixed_ != nullptr ? fixed_ : snapshot_);
  if (fixed_ == nullptr) UpdateActiveSnapshotCommandId();
  read_slots(statement, parameters, environment_, each);
  PopActiveSnapshot();
}

int64 Workspace::run(const char* statement, std::span<const Parameter> parameters) const {
  int64 rows = 0;
  run(statement, parameters, [&](TupleTableSlot* /*slot*/) { ++rows; });
  return rows;
}

Names Workspace::first_row(const char* statement, std::span<const Parameter> parameters) const {
  Names texts;
  // Planned for all its rows, as there are mostly none.
  run(psprintf("WITH found AS MATERIALIZED (%s) TABLE found LIMIT 1", statement), parameters,
      [&](TupleTableSlot* slot) {
        for (int column = 0; column < slot->tts_nvalid; ++column) {
          const Oid type = TupleDescAttr(slot->tts_tupleDescriptor, column)->atttypid;
          texts.push_back(slot->tts_isnull[column]
                              ? nullptr
                              : MemoryContextStrdup(context_, print_value(type, slot->tts_values[column])));
        }
      });
  return texts;
}

KeptRows& Workspace::make_rows() {
  kept_.push_back(in_context(
      context_, [&] { return make<KeptRows>(environment_, owner_, psprintf("zipper_rows_%zu", kept_.size())); }));
  return *kept_.back();
}

KeptRows& Workspace::keep(const char* statement, std::span<const Parameter> parameters) {
  KeptRows& rows = make_rows();
  run(statement, parameters, [&](TupleTableSlot* slot) { rows.add(slot); });
  return rows;
}

KeptRows& Workspace::keep_unseen(const char* statement, std::span<const Parameter> parameters, RowSet& seen) {
  KeptRows& rows = make_rows();
  run(statement, parameters, [&](TupleTableSlot* slot) {
    if (has_place(seen, row_of(slot))) return;
    add_place(seen, row_of(slot));
    rows.add(slot);
  });
  return rows;
}

const char* place_sql(const char* alias) {
  return psprintf(R"(%1$s.tableoid AS "zipper heap", %1$s.ctid AS "zipper tid")", alias);
}

bool has_place(const RowSet& set, Row row) { return set.contains(DatumGetObjectId(row.values[0]), tid_in(row)); }

void add_place(RowSet& set, Row row) { set.add(DatumGetObjectId(row.values[0]), tid_in(row)); }

void as_owner_of(Oid relation, Callback<> work) {
  Sql as_owner(relation_owner(relation), SECURITY_NOFORCE_RLS);
  work();
  as_owner.close();
}

}  // namespace zipper
