#include "citus/cluster.h"

#include "catalog/actor.h"
#include "catalog/citus.h"
#include "catalog/query.h"
#include "citus/text_rows.h"
#include "evidence/batch.h"
#include "records/origin.h"

namespace zipper {
namespace {

// A query for several shards takes each one's statement to all the others too.
constexpr int kMostBytesForAll = 4096;

// A shard's query has the caller's values of these. The first are what a cast may depend on.
constexpr std::array kSettings{"timezone",    "datestyle",   "intervalstyle", "extra_float_digits", "bytea_output",
                               "lc_monetary", "zipper.note", "zipper.actor",  kOriginLoad,          kOriginClock};

Parameter callers_settings(int64 load_id) {
  Vector<Datum> values;
  for (const std::string_view name : kSettings) {
    const char* value = GetConfigOption(name.data(), false, false);
    if (name == "zipper.actor") value = current_actor();
    if (name == kOriginLoad) value = psprintf(INT64_FORMAT, load_id);
    if (name == kOriginClock) value = psprintf(INT64_FORMAT, GetCurrentTransactionStartTimestamp());
    values.push_back(CStringGetTextDatum(value));
  }
  return array_parameter(TEXTOID, values);
}

const char* extension_schema() {
  Sql sql;
  sql.run("SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'zipper'");
  const char* schema = quote_identifier(sql.text(0, 0));
  sql.close();
  return schema;
}

TupleDesc describe_record(std::span<const Oid> types) {
  TupleDesc descriptor = CreateTemplateTupleDesc(static_cast<int>(types.size()));
  AttrNumber number = 0;
  for (const Oid type : types) TupleDescInitEntry(descriptor, ++number, nullptr, type, -1, 0);
  return BlessTupleDesc(descriptor);
}

}  // namespace

const char* distribution_column(Oid relation) {
  Sql sql;
  const uint64 found = sql.run(
      "SELECT column_to_column_name(logicalrelid, partkey) FROM pg_dist_partition "
      "WHERE logicalrelid = $1 AND partmethod = 'h'",
      {oid_parameter(relation)});
  const char* name = found > 0 ? sql.text(0, 0) : nullptr;
  sql.close();
  return name;
}

Cluster::Cluster(const Table& table) : table_(table), schema_(extension_schema()) {
  const char* name = distribution_column(table.oid);
  for (const KeyColumn& column : table.key.columns()) {
    if (name != nullptr && strcmp(column.name, name) == 0) column_ = &column;
  }
  const Names names = colocated_shards(table.oid);
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT shardid, shardminvalue::integer, count(*) OVER (PARTITION BY groupid)
      FROM pg_dist_shard JOIN pg_dist_placement USING (shardid) WHERE logicalrelid = $1 ORDER BY 2)",
                               {oid_parameter(table.oid)});
  if (column_ == nullptr || count != names.size()) {
    refuse_on_distributed(table.oid, "this distribution",
                          "It must be by a key column, with one copy of each shard. Call undistribute_table, then "
                          "zipper_distribute.");
  }
  for (uint64 row = 0; row < count; ++row) {
    shards_.push_back({static_cast<int>(row), DatumGetInt64(sql.value(row, 0).value), names[row]});
    least_hashes_.push_back(DatumGetInt32(sql.value(row, 1).value));
    samples_.push_back({});
    most_on_a_node_ = std::max(most_on_a_node_, DatumGetInt64(sql.value(row, 2).value));
  }
  sql.close();
  TypeCacheEntry* type = lookup_type_cache(table.attribute(column_->index).atttypid, TYPECACHE_HASH_PROC_FINFO);
  fmgr_info_copy(&hash_, &type->hash_proc_finfo, context_);
}

Names Cluster::colocated_shards(Oid relation) const {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT shard_name(logicalrelid, shardid) FROM pg_dist_shard JOIN pg_dist_partition USING (logicalrelid)
      WHERE logicalrelid = $1 AND colocationid = (SELECT colocationid FROM pg_dist_partition WHERE logicalrelid = $2)
      ORDER BY shardminvalue::integer)",
                               {oid_parameter(relation), oid_parameter(table_.oid)});
  Names names;
  for (uint64 row = 0; row < count; ++row) {
    // Citus leaves out the schema public.
    const List* parts = textToQualifiedNameList(cstring_to_text(sql.text(row, 0)));
    names.push_back(in_schema_of(relation, strVal(llast(parts))));
  }
  sql.close();
  return names;
}

// Only the coordinator hashes, as the hash of an enum differs between servers.
const Shard& Cluster::route(Row row) {
  const Oid collation = table_.attribute(column_->index).attcollation;
  const int32 hash = DatumGetInt32(FunctionCall1Coll(&hash_, collation, row.values[column_->index]));
  const auto index = std::ranges::upper_bound(least_hashes_, hash) - least_hashes_.begin() - 1;
  if (!samples_[index]) samples_[index] = in_context(context_, [&] { return column_->clone(row).value; });
  return shards_[index];
}

void Cluster::enlist(bool in_parallel) const {
  Sql sql;
  // A shard stays with the connection that first wrote to it, and for so quick a statement Citus would open only one.
  if (in_parallel &&
      most_on_a_node_ <= pg_strtoint32(GetConfigOption("citus.max_adaptive_executor_pool_size", false, false))) {
    set_until_restored("citus.force_max_query_parallelization", "on");
  }
  const char* start = quote_identifier(table_.settings.start_column);
  sql.run(psprintf("UPDATE %1$s SET %2$s = %2$s WHERE ctid = '(0,0)'", qualified_name(table_.oid), start));
  sql.close();
}

int64 Cluster::begin_load(bool in_parallel, bool dry_run) {
  enlist(in_parallel);
  return load_id_ = dry_run ? 0 : begin_shard_load(table_);
}

// Each shard of <table>_records has one row with kWholeMark, which names the shard beside it.
void Cluster::ask(std::span<const Shard> shards, const Names& statements, std::span<const Parameter> parameters,
                  std::span<const Oid> types, Visit each) const {
  Assert(statements.size() == shards.size());
  if (shards.empty()) return;
  const Oid records = records_table(table_.oid);
  if (!OidIsValid(records)) refuse_without_records(table_.oid);
  Vector<Datum> ids;
  Vector<Datum> texts;
  for (const Shard& shard : shards) ids.push_back(ObjectIdGetDatum(shard.id));
  for (const char* statement : statements) texts.push_back(CStringGetTextDatum(statement));
  TupleDesc descriptor = describe_record(types);
  FmgrInfo input{};
  fmgr_info(F_RECORD_IN, &input);

  std::size_t answers = 0;
  const auto take = [&](Row answer) {
    if (answer.nulls[1]) return static_cast<void>(++answers);
    const Row row = make_row(descriptor->natts);
    if (!types.empty()) {
      const Datum record =
          InputFunctionCall(&input, TextDatumGetCString(answer.values[1]), RECORDOID, descriptor->tdtypmod);
      deform_record(DatumGetHeapTupleHeader(record), descriptor, row);
    }
    each(*std::ranges::find(shards, int64{DatumGetObjectId(answer.values[0])}, &Shard::id), row);
  };
  // A shard on this server must see what the calling statement has written so far.
  CommandCounterIncrement();
  PushCopiedSnapshot(GetTransactionSnapshot());
  UpdateActiveSnapshotCommandId();
  read_rows(psprintf("SELECT relation, zipper_internal.on_shard(($2)[array_position($1, relation)], $3, $4) FROM %s "
                     "WHERE relation = ANY ($1) AND kind = '%c' AND mask = %d",
                     qualified_name(records), static_cast<char>(RecordKind::kEvidence), static_cast<int32>(kWholeMark)),
            {array_parameter(OIDOID, ids),
             array_parameter(TEXTOID, texts),
             {TEXTARRAYOID, write_texts(parameters)},
             callers_settings(load_id_)},
            take);
  PopActiveSnapshot();
  if (answers != shards.size()) refuse_without_records(table_.oid);
}

const char* Cluster::statement(const Shard& shard, const ShardCall& call, const char* own) const {
  const char* list = psprintf("%s::regclass", quote_literal_cstr(shard.name));
  if (own != nullptr) list = psprintf("%s, %s", list, own);
  int number = 0;
  for (const Parameter& argument : call.arguments)
    list = psprintf("%s, $%d::%s", list, ++number, format_type_be(argument.type));
  const bool is_internal = strchr(call.function, '.') != nullptr;
  return psprintf("SELECT %s FROM %s(%s)", call.columns,
                  is_internal ? call.function : psprintf("%s.%s", schema_, call.function), list);
}

void Cluster::call(std::span<const Shard> shards, const ShardCall& call, Visit each) const {
  Names statements;
  for (const Shard& shard : shards) statements.push_back(statement(shard, call));
  ask(shards, statements, call.arguments, call.types, each);
}

void Cluster::tell_all(const ShardCall& told) const {
  call(all(), told, [](const Shard& /*shard*/, Row /*row*/) {});
}

// Citus sends a query that names one value of the distribution column to that value's shard, whatever else it holds.
void Cluster::send_to_one(const Shard& shard, const char* call, StringInfo lines) const {
  const Oid type = getBaseType(table_.attribute(column_->index).atttypid);
  const int level = use_portable_output();
  const char* equals = format_operator_qualified(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr);
  restore_settings(level);
  Sql sql;
  sql.run(
      psprintf(
          "SELECT %s$1) FROM (SELECT count(*) FROM (SELECT FROM %s WHERE %s OPERATOR(%s) $2 LIMIT 0) no_rows) one_row",
          call, qualified_name(table_.oid), quote_identifier(column_->name),
          pnstrdup(equals, strrchr(equals, '=') + 1 - equals)),
      {text_parameter(lines->data), {type, *samples_[shard.index]}});
  sql.close();
}

void Cluster::send(std::span<const Shard> shards, const char* function, const Names& own,
                   std::span<const StringInfo> lines) const {
  Vector<Shard> together;
  Names statements;
  const auto ask_together = [&] {
    ask(together, statements, {}, {}, [](const Shard& /*shard*/, Row /*row*/) {});
    together.clear();
    statements.clear();
  };
  for (const Shard& shard : shards) {
    StringInfo text = lines[shard.index];
    // As a text, the name is not looked up on the coordinator.
    const char* call = psprintf("%s(%s::text::regclass, ", function, quote_literal_cstr(shard.name));
    if (!own.empty()) call = psprintf("%s%s, ", call, own[shard.index]);
    const bool is_large = text->len > kMostBytesForAll;
    if (is_large && samples_[shard.index]) {
      send_to_one(shard, call, text);
    } else {
      together.push_back(shard);
      statements.push_back(psprintf("SELECT FROM %s%s)", call, quote_literal_cstr(text->data)));
      if (is_large) ask_together();
    }
    resetStringInfo(text);
  }
  ask_together();
}

void answer_coordinator(const char* statement, Datum parameters, Datum settings, const ResultRows& result) {
  const std::span<Datum> values = elements_of(settings);
  const int level = NewGUCNestLevel();
  for (std::size_t index = 0; index < std::min(values.size(), kSettings.size()); ++index) {
    set_until_restored(kSettings.at(index), TextDatumGetCString(values[index]));
  }
  // Citus hides a worker's notices, and a shard on the coordinator must not tell of a part of a load either.
  if (client_min_messages < WARNING) set_until_restored("client_min_messages", "warning");
  FmgrInfo output{};
  fmgr_info(F_RECORD_OUT, &output);
  read_rows(psprintf("SELECT ROW(answer.*) FROM (%s) answer", statement), as_parameters(parameters), [&](Row row) {
    const int callers_level = use_portable_output();
    const char* text = OutputFunctionCall(&output, row.values[0]);
    restore_settings(callers_level);
    result.add({text_value(text)});
  });
  restore_settings(level);
  result.add({kNull});
}

}  // namespace zipper
