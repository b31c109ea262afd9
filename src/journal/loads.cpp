#include "journal/loads.h"

#include "catalog/unlogged.h"
#include "pg/call.h"
#include "records/store.h"

namespace zipper {
namespace {

// The bits of Field::kFlags.
enum Flag : std::uint8_t { kUndated = 1, kFills = 2, kLacksInputs = 4 };

BatchScan scan_commits(const Table& table, Snapshot snapshot, int64 after) {
  return BatchScan::in_order(table.oid, RecordKind::kCommit, snapshot).last_from(after + 1);
}

bool is_of_other_table(const Table& table, int64 id) {
  Sql sql = open_records();
  const bool found =
      sql.run(
          "SELECT FROM pg_trigger JOIN zipper_internal.record_store ON relation::oid = tgrelid WHERE tgfoid = "
          "'zipper_internal.begin_statement'::regproc AND kind = 'L' AND last = $1 AND tgrelid <> $2",
          {bigint_parameter(id), oid_parameter(table.oid)}) > 0;
  sql.close();
  return found;
}

}  // namespace

const char* ranking_of(const Table& table) {
  if (table.sequence.empty()) return nullptr;
  return join_sql(table.sequence, ", ", [&](const Column& column) {
    return psprintf("%s %s", quote_identifier(column.name),
                    format_type_be_qualified(table.attribute(column.index).atttypid));
  });
}

const char* uncompared_of(const Table& table) {
  if (table.ignored.empty() && table.overwritten.empty()) return nullptr;
  const auto name = [](const Column& column) { return quote_identifier(column.name); };
  return psprintf("%s; %s", join_sql(table.ignored, ", ", name), join_sql(table.overwritten, ", ", name));
}

JournalLoad read_load(const Batch& batch, const RecordSet& record) {
  const auto number = [&](Field field) { return record.number(field, 0); };
  const auto words = [&](Field field) { return record.text(field, 0); };
  const char* action = words(Field::kAction);
  return {.id = batch.first,
          .action = action != nullptr ? action : kWriteAction,
          .seq = batch.last,
          .committed_at = number(Field::kClock),
          .edits = {number(Field::kInserted), number(Field::kUpdated), number(Field::kDeleted)},
          .undoes = number(Field::kUndoes),
          .first_at = Time{record.number(Field::kFirstAt, 0, ticks(kNever))},
          .reach = Time{record.number(Field::kReach, 0, ticks(kDawn))},
          .dated = (number(Field::kFlags) & kUndated) == 0,
          .fills = (number(Field::kFlags) & kFills) != 0,
          .lacks_inputs = (number(Field::kFlags) & kLacksInputs) != 0,
          .role = words(Field::kUser),
          .actor = words(Field::kActor),
          .note = words(Field::kNote),
          .ranked_by = words(Field::kRankedBy),
          .uncompared = words(Field::kUncompared)};
}

const RecordSet& record_of(const JournalLoad& load) {
  RecordSet& record = *make<RecordSet>();
  record.add_records();
  // What has its usual value is left out, as each single-row write stores such a record.
  for (const auto& [field, number, usual] : std::initializer_list<std::tuple<Field, int64, int64>>{
           {Field::kClock, load.committed_at, 0},
           {Field::kInserted, load.edits.added, 0},
           {Field::kUpdated, load.edits.changed, 0},
           {Field::kDeleted, load.edits.removed, 0},
           {Field::kUndoes, load.undoes, 0},
           {Field::kFirstAt, ticks(load.first_at), ticks(kNever)},
           {Field::kReach, ticks(load.reach), ticks(kDawn)},
           {Field::kFlags,
            (load.dated ? 0 : kUndated) | (load.fills ? kFills : 0) | (load.lacks_inputs ? kLacksInputs : 0), 0}}) {
    if (number != usual) record.set(field, 0, number);
  }
  for (const auto& [field, text] : {std::pair{Field::kAction, load.is(kWriteAction) ? nullptr : load.action},
                                    {Field::kUser, load.role},
                                    {Field::kActor, load.actor},
                                    {Field::kNote, load.note},
                                    {Field::kRankedBy, load.ranked_by},
                                    {Field::kUncompared, load.uncompared}}) {
    record.set(field, 0, text);
  }
  return record;
}

void store_load(Oid relation, const JournalLoad& load) {
  insert_batch(relation, {.kind = RecordKind::kCommit, .first = load.id, .last = load.seq}, record_of(load));
}

LoadScan::LoadScan(const Table& table, Snapshot snapshot, int64 after)
    : batches_(scan_commits(table, snapshot, after)) {}

void LoadScan::close() {
  batches_.close();
  MemoryContextDelete(scratch_);
}

const JournalLoad* LoadScan::next(ScanDirection direction) {
  MemoryContextReset(scratch_);
  while ((batch_ = batches_.next(direction)) != nullptr) {
    // Records that were restored twice.
    if (batch_->last == load_.seq && batch_->first == load_.id) continue;
    load_ = in_context(scratch_, [&] { return read_load(*batch_, batches_.records()); });
    return &load_;
  }
  return nullptr;
}

// A load is in the index before the next one gets its seq, and a dirty snapshot sees it there, on a standby too.
int64 first_unsettled(const Table& table, Snapshot snapshot, int64 after) {
  SnapshotData dirty{};
  InitDirtySnapshot(dirty);
  BatchScan scan = scan_commits(table, &dirty, after);
  int64 first = PG_INT64_MAX;
  for (const Batch* batch = nullptr; first == PG_INT64_MAX && (batch = scan.next()) != nullptr;) {
    if (!scan.is_visible(snapshot) && !read_load(*batch, scan.records()).is(kStartAction)) first = batch->last;
  }
  scan.close();
  return first;
}

void require_journal(const Table& table) {
  if (table.settings.journal) return;
  const char* hint = "Call zipper_track with journal => true to start one.";
  if (table.settings.stream != nullptr) {
    hint = "A streamed history takes no late rows, so zipper_asof and zipper_changes tell the same.";
  } else if (unlogged_part(table.oid) != nullptr) {
    hint = "Make it and its partitions logged, and call zipper_track with journal => true.";
  } else if (OidIsValid(table.follows)) {
    hint =
        psprintf("Call zipper_track(%s, journal => true) to start one.", quote_literal_cstr(qualified_name(table.oid)));
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("table \"%s\" has no journal", table.name),
          errhint("%s", hint));
}

void refuse_lost_journal(const Table& table) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the start of the journal of table \"%s\" is missing", table.name),
          errdetail("A dump of single tables leaves the journal out."),
          errhint("Call zipper_track with journal => true to start it again."));
}

void refuse_damaged_journal(const Table& table) {
  ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("the journal of table \"%s\" does not fit it", table.name),
          errhint("To start a new journal, call zipper_track with journal => false, and then with true."));
}

void refuse_missing_load(const Table& table, int64 id, const JournalLoad& start) {
  const bool is_listed =
      BatchScan::in_order(table.oid, RecordKind::kLoad).last_from(id).last_to(id).first().has_value();
  if (!is_listed && (id <= 0 || id > start.id || is_of_other_table(table, id))) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("table \"%s\" has no load " INT64_FORMAT, table.name, id),
            errhint("zipper_journal lists its loads."));
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("load " INT64_FORMAT " is older than the journal of table \"%s\"", id, table.name),
          errdetail("The journal was started, trimmed or pruned since."));
}

}  // namespace zipper
