#include "citus/inbox.h"

#include "catalog/citus.h"
#include "catalog/rights.h"
#include "citus/remote.h"
#include "write/statement.h"

namespace zipper {
namespace {

constexpr const char* kFromParent = " on the parent";

// COPY's callback takes no argument of ours.
std::string_view unread;

int read_lines(void* into, int /*at_least*/, int at_most) {
  const std::size_t count = unread.copy(static_cast<char*>(into), at_most);
  unread.remove_prefix(count);
  return static_cast<int>(count);
}

// A transaction that has used a temporary table cannot be prepared, as Citus's are. There the stage is an unlogged
// table beside the shard, which no other transaction ever sees.
bool needs_lasting_stage(Oid target) {
  Relation opened = table_open(target, NoLock);
  const bool is_citus_shard = citus_shard_id(opened) != 0;
  table_close(opened, NoLock);
  return is_citus_shard;
}

RangeVar* stage_name(Oid target, const char* stage) {
  if (!needs_lasting_stage(target)) return makeRangeVar(pstrdup("pg_temp"), pstrdup(stage), -1);
  return makeRangeVar(get_namespace_name(get_rel_namespace(target)),
                      makeObjectName(stage, nullptr, psprintf("%u_%d", target, MyProcPid)), -1);
}

Oid find_stage(Oid target, const char* stage, bool missing_ok) {
  const RangeVar* name = stage_name(target, stage);
  if (missing_ok) return RangeVarGetRelid(name, NoLock, true);
  require_owner(RangeVarGetRelid(name, NoLock, false));
  return RangeVarGetRelid(name, RowExclusiveLock, false);
}

// Those of this transaction.
List* lasting_stages = NIL;

// The caller may have no right to make a table in that schema.
void refuse_leftover_stages(XactEvent event, void* /*unused*/) {
  const List* stages = std::exchange(lasting_stages, NIL);
  for (const ListCell& stage :
       cells(event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE ? stages : NIL)) {
    if (get_rel_name(stage.oid_value) == nullptr) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the rows staged in \"%s\" were not merged", get_rel_name(stage.oid_value)));
  }
}

void create_lasting_stage(const RangeVar* stage, const char* columns) {
  static bool is_registered = false;
  if (!std::exchange(is_registered, true)) RegisterXactCallback(refuse_leftover_stages, nullptr);
  const char* name = quote_qualified_identifier(stage->schemaname, stage->relname);
  const char* caller = quote_identifier(GetUserNameFromId(GetUserId(), false));
  Sql sql = open_records();
  sql.run(psprintf("CREATE UNLOGGED TABLE %s (%s)", name, columns));
  sql.run(psprintf("ALTER TABLE %s OWNER TO %s", name, caller));
  sql.close();
  const Oid made = RangeVarGetRelid(stage, NoLock, false);
  lasting_stages = in_context(TopTransactionContext, [&] { return lappend_oid(lasting_stages, made); });
}

void create_stage(Oid target, const char* stage, std::span<Datum> names, std::span<Datum> types) {
  if (names.size() != types.size()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("each staged column needs a name and a type"));
  }
  StringInfoData columns;
  initStringInfo(&columns);
  for (std::size_t index = 0; index < names.size(); ++index) {
    appendStringInfo(&columns, "%s%s %s", index > 0 ? ", " : "", quote_identifier(TextDatumGetCString(names[index])),
                     format_type_extended(DatumGetObjectId(types[index]), -1,
                                          FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
  }
  if (needs_lasting_stage(target)) return create_lasting_stage(stage_name(target, stage), columns.data);
  run_sql(psprintf("CREATE TEMPORARY TABLE %s (%s) ON COMMIT DROP", quote_identifier(stage), columns.data));
}

}  // namespace

const char* staged_sequence(std::size_t position) {
  return position == 0 ? "zipper sequence" : psprintf("zipper sequence %zu", position + 1);
}

void stage_lines(Oid target, const char* stage, Datum names, Datum types, const char* lines) {
  if (!OidIsValid(find_stage(target, stage, true))) create_stage(target, stage, elements_of(names), elements_of(types));
  const Oid oid = find_stage(target, stage, false);
  require_all_rows(oid);
  Relation relation = table_open(oid, NoLock);
  ParseState* parser = make_parsestate(nullptr);
  addRangeTableEntryForRelation(parser, relation, RowExclusiveLock, nullptr, false, false);
  auto* encoding = reinterpret_cast<Node*>(makeString(pstrdup(GetDatabaseEncodingName())));
  unread = lines;
  CopyFromState copy = BeginCopyFrom(parser, relation, nullptr, nullptr, false, read_lines, NIL,
                                     lappend(NIL, makeDefElem(pstrdup("encoding"), encoding, -1)));
  CopyFrom(copy);
  EndCopyFrom(copy);
  table_close(relation, NoLock);
}

Table lock_shard(Oid target, const MergeOptions& options, TimestampTz clock) {
  require_rights(target, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
  Table table = lock_for_bulk(target, "zipper_merge", options.dry_run);
  require_not_following(table);
  Statement::require_none(table, "zipper_merge");
  // The limit keeps it from moving the latest writable time.
  table.calendar.pin_clock(std::min(clock, GetCurrentTimestamp() + USECS_PER_MINUTE));
  return table;
}

MergeResult merge_stage(const Table& table, const char* stage, MergeOptions options, const WholeLoad& whole) {
  options.source = find_stage(table.oid, stage, false);
  const auto if_staged = [&](const char* column) { return get_attnum(options.source, column) > 0 ? column : nullptr; };
  options.date_column = if_staged(kStagedDate);
  options.deleted_column = if_staged(kStagedDeleted);
  options.kept_column = if_staged(kStagedKept);
  while (const char* name = if_staged(staged_sequence(options.sequence_columns.size()))) {
    options.sequence_columns.push_back(name);
  }
  options.force = true;
  MergeResult result = merge(table, options);
  result.counts.unchanged -= whole.fillers;

  run_sql(psprintf("DROP TABLE %s", qualified_name(options.source)));
  return result;
}

}  // namespace zipper
