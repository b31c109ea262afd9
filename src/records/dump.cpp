#include "records/dump.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "records/batch_text.h"
#include "records/ledger.h"
#include "records/store.h"

extern "C" {
#include <catalog/pg_extension.h>
}

namespace zipper {
namespace {

constexpr std::size_t kFilingNumbers = 7;

// pg_dump locks the tables that it dumps, in the session that has read the catalog. With --jobs the records are read in
// another, which has that one's snapshot, role and name. $1 says whether this is the first. A dump has no temporary
// tables.
constexpr const char* kDumpedTables = R"(
  WITH locks AS MATERIALIZED (
    SELECT pid, relation FROM pg_locks WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())),
  leaders AS (
    SELECT other.pid FROM pg_stat_activity own JOIN pg_stat_activity other USING (usesysid, application_name)
    WHERE own.pid = pg_backend_pid() AND (other.pid = own.pid) = $1 AND other.backend_xmin = own.backend_xmin
      AND other.pid IN (SELECT pid FROM locks WHERE relation = 'pg_extension'::regclass))
  SELECT DISTINCT c.oid FROM pg_class c JOIN pg_trigger ON tgrelid = c.oid
  WHERE relpersistence <> 't' AND tgfoid = 'zipper_internal.begin_statement'::regproc
    AND (NOT EXISTS (TABLE leaders) OR c.oid IN (SELECT relation FROM locks JOIN leaders USING (pid)))
  ORDER BY 1)";

bool has_read_catalog() {
  LOCKTAG tag{};
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, ExtensionRelationId);
  const bool is_held = LockAcquire(&tag, AccessShareLock, false, false) != LOCKACQUIRE_OK;
  LockRelease(&tag, AccessShareLock, false);
  return is_held;
}

Batch batch_filed_as(Datum filing) {
  const std::span<const Datum> numbers = elements_of(filing);
  if (numbers.size() != kFilingNumbers) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("zipper keeps no records of this form"),
            errhint("Restore the dump with the release of zipper that made it, or a later one."));
  }
  return {RecordKind{DatumGetChar(numbers[0])},
          DatumGetUInt32(numbers[1]),
          DatumGetInt64(numbers[2]),
          DatumGetInt64(numbers[3]),
          DatumGetInt32(numbers[4]),
          DatumGetInt32(numbers[5]),
          DatumGetInt32(numbers[6])};
}

bool is_start(const RecordSet& commit) {
  const char* action = commit.size() == 1 ? commit.text(Field::kAction, 0) : nullptr;
  return action != nullptr && strcmp(action, kStartAction) == 0;
}

// A dump brings a journal's start before its loads. A subscription copies them in any order, but then the start that
// gives way is a provisional one, which has no id.
void remove_unused_start(Oid relation, const Batch& arriving) {
  BatchScan scan = BatchScan::in_order(relation, RecordKind::kCommit);
  const Batch* first = scan.next();
  const std::optional<Batch> start =
      first != nullptr && is_start(scan.records()) ? std::optional(*first) : std::nullopt;
  const Batch* next = start ? scan.next() : nullptr;
  const bool is_unused = start && (next == nullptr || (start->first == 0 && next->last > arriving.last));
  scan.close();
  if (!is_unused) return;
  // This command may have stored it.
  CommandCounterIncrement();
  remove_batch(*start);
}

}  // namespace

Datum filing_of(const Batch& batch) {
  std::array<Datum, kFilingNumbers> numbers{};
  std::ranges::transform(
      std::array<int64, kFilingNumbers>{static_cast<char>(batch.kind), batch.mask, batch.first, batch.last,
                                        batch.hashing, batch.first_slot, batch.last_slot},
      numbers.begin(), [](int64 number) { return Int64GetDatum(number); });
  return array_parameter(INT8OID, numbers).value;
}

Vector<Oid> tables_to_dump() {
  Vector<Oid> tables;
  read_rows(kDumpedTables, {boolean_parameter(has_read_catalog())}, [&](Row row) {
    if (may_read(DatumGetObjectId(row.values[0]))) tables.push_back(DatumGetObjectId(row.values[0]));
  });
  return tables;
}

void dump_batch(Oid relation, const Batch& batch, const RecordSet& records, const ResultRows& result) {
  result.add({not_null(ObjectIdGetDatum(relation)), kNull, kNull, not_null(filing_of(batch)),
              text_value(batch_to_text(records))});
}

void dump_records(Oid relation, const ResultRows& result) {
  BatchScan::of_table(relation, GetActiveSnapshot()).for_each([&](const Batch& batch, RecordSet& records) {
    dump_batch(relation, batch, records, result);
  });
}

bool may_restore_records(Oid relation) {
  if (!OidIsValid(relation)) return false;
  if (compat::owns_relation(relation, GetUserId())) return true;
  // An error would lose the records of all tables.
  static std::pair<Oid, TimestampTz> last_warning{};
  const std::pair warning{relation, GetCurrentStatementStartTimestamp()};
  if (std::exchange(last_warning, warning) == warning) return false;
  ereport(WARNING, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
          errmsg("zipper's records of table \"%s\" are not restored, as you do not own it", get_rel_name(relation)));
  return false;
}

// A table has one journal. The one that zipper_track has started for an empty table gives way to the one that arrives.
void make_way_for_batch(Oid relation, const Batch& batch, const RecordSet& records) {
  if (batch.kind == RecordKind::kColumns && batch.last == 0) remove_batches(relation, RecordKind::kColumns, 0);
  if (batch.kind == RecordKind::kCommit && is_start(records)) remove_unused_start(relation, batch);
  if (batch.kind == RecordKind::kLoad || batch.kind == RecordKind::kCommit)
    reserve_load_id(std::max(batch.first, batch.last));
}

void restore_batch(Oid relation, Datum filing, const char* records) {
  const Batch batch = batch_filed_as(filing);
  const RecordSet& restored = batch_from_text(records);
  make_way_for_batch(relation, batch, restored);
  insert_batch(relation, batch, restored);
}

// The ids of all tables' loads come from one sequence, which no owner of a table may use up. A superuser can take it
// further, to restore the loads that came after such an attempt.
void reserve_load_id(int64 id) { pass_load_id(std::min(id, int64{1} << (superuser() ? 62 : 53))); }

}  // namespace zipper
