#include "citus/cluster.h"

#include "catalog/citus.h"
#include "citus/text_rows.h"
#include "evidence/batch.h"
#include "records/home.h"

namespace zipper {
namespace {

// A query for all shards takes each one's parameters to all the others too.
constexpr std::size_t kMostBytesForAll = 4096;

struct Request {
  int shard;
  Datum statement;
  Datum parameters;  // a text[], as text
};

void take_rows(const Sql& sql, uint64 count, std::span<const Oid> types, Callback<int64, Row> each) {
  MemoryContext scratch = make_context();
  for (uint64 row = 0; row < count; ++row) {
    in_scratch(scratch, [&] {
      const NullableDatum texts = sql.value(row, 1);
      each(DatumGetInt64(sql.value(row, 0).value), texts.isnull ? Row{} : read_texts(texts.value, types));
    });
  }
  MemoryContextDelete(scratch);
}

// Citus sends a query that names one value of the distribution column to that value's shard, whatever else it holds.
void run_on_one(const Shard& shard, const Request& request, std::span<const Oid> types, Callback<int, Row> each) {
  const char* column = distribution_column(shard.partition);
  const Oid type = getBaseType(attribute_of(shard.partition, column).atttypid);
  const int level = use_portable_output();
  const char* equals = format_operator_qualified(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr);
  restore_settings(level);
  Sql sql;
  const uint64 count =
      sql.run(psprintf("SELECT 0::bigint, zipper_internal.on_shard($1, $2) "
                       "FROM (SELECT count(*) FROM (SELECT FROM %s WHERE %s OPERATOR(%s) $3 LIMIT 0) no_rows) one_row",
                       qualified_name(shard.partition), quote_identifier(column),
                       pnstrdup(equals, strrchr(equals, '=') + 1 - equals)),
              {{TEXTOID, request.statement}, {TEXTOID, request.parameters}, {type, *shard.sample}});
  take_rows(sql, count, types, [&](int64 /*id*/, Row row) {
    if (row) each(request.shard, row);
  });
  sql.close();
}

// Each shard of <table>_evidence has one row with kWholeMark, which names the shard beside it.
void run_on_several(std::span<const Shard> shards, std::span<const Request> requests, std::span<const Oid> types,
                    Callback<int, Row> each) {
  const Oid relation = shards.front().partition;
  if (!OidIsValid(evidence_table(relation))) refuse_without_records(relation);
  Vector<Datum> ids;
  Vector<Datum> statements;
  Vector<Datum> parameters;
  for (const Request& request : requests) {
    ids.push_back(ObjectIdGetDatum(shards[request.shard].id));
    statements.push_back(request.statement);
    parameters.push_back(request.parameters);
  }
  Sql sql;
  const uint64 count = sql.run(
      psprintf("SELECT relation::bigint, "
               "  zipper_internal.on_shard(($2)[array_position($1, relation)], ($3)[array_position($1, relation)]) "
               "FROM %s WHERE relation = ANY ($1) AND mask = %d",
               qualified_name(evidence_table(relation)), static_cast<int32>(kWholeMark)),
      {array_parameter(OIDOID, ids), array_parameter(TEXTOID, statements), array_parameter(TEXTOID, parameters)});
  std::size_t answers = 0;
  take_rows(sql, count, types, [&](int64 id, Row row) {
    if (row) each(static_cast<int>(std::ranges::find(shards, id, &Shard::id) - shards.begin()), row);
    if (!row) ++answers;
  });
  sql.close();
  if (answers != requests.size()) refuse_without_records(relation);
}

const char* extension_schema() {
  Sql sql;
  sql.run("SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'zipper'");
  const char* schema = sql.text(0, 0);
  sql.close();
  return schema;
}

}  // namespace

void run_queries(std::span<const Shard> shards, std::span<const RemoteQuery> queries, std::span<const Oid> types,
                 Callback<int, Row> each) {
  Vector<Request> small;
  for (int index = 0; index < std::ssize(shards); ++index) {
    const Request request{index, CStringGetTextDatum(queries[index].sql), write_parameters(queries[index].parameters)};
    if (shards[index].sample && VARSIZE(DatumGetPointer(request.parameters)) > kMostBytesForAll) {
      run_on_one(shards[index], request, types, each);
    } else {
      small.push_back(request);
    }
  }
  if (!small.empty()) run_on_several(shards, small, types, each);
}

RemoteQuery Shard::call(const char* columns, const char* function, std::span<const Parameter> arguments) const {
  RemoteQuery query{};
  query.parameters.push_back(text_parameter(table));
  const char* list = "$1::regclass";
  for (const Parameter& argument : arguments) {
    query.parameters.push_back(argument);
    list = psprintf("%s, $%zu::%s", list, query.parameters.size(), format_type_be(argument.type));
  }
  query.sql = psprintf("SELECT %s FROM %s(%s)", columns, function, list);
  return query;
}

Parameter time_on_shard(const Calendar& calendar, Time time) {
  const Datum value = calendar.to_datum(time);
  return {TIMESTAMPTZOID, calendar.is_daily() ? DirectFunctionCall1(date_timestamp, value) : value};
}

Oid evidence_table(Oid relation) {
  return get_relname_relid(name_beside(relation, kRecordsSuffix), get_rel_namespace(relation));
}

Names colocated_shards(Oid relation, const Table& table) {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT shard_name(logicalrelid, shardid) FROM pg_dist_shard JOIN pg_dist_partition USING (logicalrelid)
      WHERE logicalrelid = $1 AND colocationid = (SELECT colocationid FROM pg_dist_partition WHERE logicalrelid = $2)
      ORDER BY shardminvalue::integer)",
                               {oid_parameter(relation), oid_parameter(table.oid)});
  Names names;
  for (uint64 row = 0; row < count; ++row) {
    // Citus leaves out the schema public.
    const List* parts = textToQualifiedNameList(cstring_to_text(sql.text(row, 0)));
    names.push_back(in_schema_of(relation, strVal(llast(parts))));
  }
  sql.close();
  return names;
}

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

void set_for_transaction(const char* setting, const char* value) {
  set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

int32 distribution_hash(const Table& table, const Column& column, Row row) {
  const FormData_pg_attribute& attribute = table.attribute(column.index);
  FmgrInfo* hash = &lookup_type_cache(attribute.atttypid, TYPECACHE_HASH_PROC_FINFO)->hash_proc_finfo;
  return DatumGetInt32(FunctionCall1Coll(hash, attribute.attcollation, row.values[column.index]));
}

Cluster::Cluster(const Table& table) : table_(table) {
  const char* name = distribution_column(table.oid);
  column_ = name != nullptr ? table.find_column(name) : nullptr;
  const Names names = colocated_shards(table.oid, table);
  const char* schema = quote_identifier(extension_schema());
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT shardid, shardminvalue::integer, count(*) OVER (PARTITION BY groupid)
      FROM pg_dist_shard JOIN pg_dist_placement USING (shardid) WHERE logicalrelid = $1 ORDER BY 2)",
                               {oid_parameter(table.oid)});
  if (column_ == nullptr || column_->kind != ColumnKind::kKey || count != names.size()) {
    refuse_on_distributed(table.oid, "this distribution",
                          "It must be by a key column, with one copy of each shard. Call undistribute_table, then "
                          "zipper_distribute.");
  }
  for (uint64 row = 0; row < count; ++row) {
    shards_.push_back({table.oid, names[row], schema, DatumGetInt64(sql.value(row, 0).value)});
    least_hashes_.push_back(DatumGetInt32(sql.value(row, 1).value));
    most_on_a_node_ = std::max(most_on_a_node_, DatumGetInt64(sql.value(row, 2).value));
  }
  sql.close();
}

int Cluster::route(Row row) {
  const int32 hash = distribution_hash(table_, *column_, row);
  const int index = static_cast<int>(std::ranges::upper_bound(least_hashes_, hash) - least_hashes_.begin()) - 1;
  Shard& shard = shards_[index];
  if (!shard.sample) shard.sample = in_context(context_, [&] { return column_->clone(row).value; });
  return index;
}

std::pair<int32, int32> Cluster::range(const Shard& shard) const {
  const std::size_t index = &shard - shards_.begin();
  return {least_hashes_[index], index + 1 < shards_.size() ? least_hashes_[index + 1] - 1 : PG_INT32_MAX};
}

void Cluster::enlist(bool in_parallel) const {
  Sql sql;
  // A shard stays with the connection that first wrote to it, and for so quick a statement Citus would open only one.
  if (in_parallel &&
      most_on_a_node_ <= pg_strtoint32(GetConfigOption("citus.max_adaptive_executor_pool_size", false, false))) {
    set_config_option("citus.force_max_query_parallelization", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
                      0, false);
  }
  const char* start = quote_identifier(table_.settings.start_column);
  sql.run(psprintf("UPDATE %1$s SET %2$s = %2$s WHERE ctid = '(0,0)'", qualified_name(table_.oid), start));
  sql.close();
}

}  // namespace zipper
