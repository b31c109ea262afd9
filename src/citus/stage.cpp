// Citus could fill a colocated table by itself. But only a role that may create tables can make one, and that takes
// several times as long as a small load does.
#include "citus/stage.h"

#include "catalog/rights.h"
#include "citus/text_rows.h"
#include "pg/types.h"
#include "records/store.h"

namespace zipper {
namespace {

constexpr std::size_t kGatheredRows = 4096;
constexpr std::size_t kSentBytes = std::size_t{4} << 20;
constexpr int kNoShard = -1;

bool is_on_workers(Oid type) {
  if (const Oid element = get_element_type(type); OidIsValid(element)) type = element;
  if (type < FirstNormalObjectId || OidIsValid(getExtensionOfObject(TypeRelationId, type))) return true;
  Sql sql;
  const bool found = sql.run("SELECT FROM pg_dist_object WHERE (classid, objid) = ('pg_type'::regclass, $1)",
                             {oid_parameter(type)}) > 0;
  sql.close();
  return found;
}

// A value of a type that only the coordinator has goes as its text, unless rows are ranked by that type's order.
Oid staged_type(const FormData_pg_attribute& column, const MergeOptions& options) {
  const Oid type = getBaseType(column.atttypid);
  return has_name(options.sequence_columns, NameStr(column.attname)) || is_on_workers(type) ? type : TEXTOID;
}

// Rows are gathered, so that their values are printed under one change of settings. Where rows may be rejected, their
// keys are also read together, in one subtransaction, which a bad row ends. The shards then judge the rows, and the
// first gets those whose key cannot be read. Any other load begins no subtransaction: after one, Citus may fail to take
// a connection back to a savepoint of the caller's.
class Router {
 public:
  Router(Cluster& cluster, Source& source, const MergeOptions& options)
      : cluster_(cluster), converter_(source.converter()), options_(options) {
    TupleDesc descriptor = converter_.descriptor();
    Vector<Datum> names;
    Vector<Datum> types;
    for (int column = 0; column < descriptor->natts; ++column) {
      const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, column);
      fmgr_info(output_function(attribute.atttypid), &outputs_[column]);
      names.push_back(CStringGetTextDatum(NameStr(attribute.attname)));
      types.push_back(CStringGetTextDatum(format_type_be_qualified(staged_type(attribute, options))));
    }
    const auto literal = [](std::span<Datum> texts) {
      return quote_literal_cstr(OidOutputFunctionCall(F_ARRAY_OUT, array_parameter(TEXTOID, texts).value));
    };
    const char* columns = psprintf("%s, %s", literal(names), literal(types));
    for (const Shard& shard : cluster.all()) {
      // Dry runs do not keep each other out.
      const char* name = makeObjectName(source.name(), nullptr, psprintf(INT64_FORMAT "_%d", shard.id, MyProcPid));
      stages_.names.push_back(in_schema_of(cluster.table().oid, name));
      arguments_.push_back(psprintf("%s, %s", quote_literal_cstr(name), columns));
      lines_.push_back(makeStringInfo());
    }
  }

  void add(Row from) {
    const bool is_strict = options_.max_rejected == 0;
    if (!stages_.are_whole || (is_strict && !is_wanted(from))) return;
    const int shard = is_strict ? shard_of(from) : kNoShard;
    in_context(gathered_context_, [&] {
      HeapTuple tuple = heap_form_tuple(converter_.descriptor(), from.values, from.nulls);
      const Row row = make_row(converter_.descriptor()->natts);
      heap_deform_tuple(tuple, converter_.descriptor(), row.values, row.nulls);
      gathered_.push_back({row, shard});
      gathered_bytes_ += tuple->t_len;
    });
    if (gathered_.size() == kGatheredRows || gathered_bytes_ >= kSentBytes) print_gathered();
  }

  // A load without rows still needs one shard, whose journal lists it.
  Stages finish(bool on_all) {
    print_gathered();
    send(on_all ? PG_INT32_MAX : static_cast<int>(!has_rows_));
    for (const Shard& shard : cluster_.all()) {
      if (has_stage_[shard.index]) stages_.shards.push_back(shard);
    }
    return stages_;
  }

 private:
  struct Gathered {
    Row row;
    int shard;
  };

  bool picks_day() const { return options_.at && options_.date_column != nullptr; }
  bool is_wanted(Row from) { return !picks_day() || converter_.time_of(from); }
  int shard_of(Row from) { return cluster_.route(converter_.key_of(from)).index; }

  void route_gathered() {
    for (Gathered* next = gathered_.begin(); next != gathered_.end() && stages_.are_whole; ++next) {
      const auto route_rest = [&] {
        for (; next != gathered_.end(); ++next) {
          if (is_wanted(next->row)) next->shard = shard_of(next->row);
        }
      };
      if (bad_data_in(route_rest) == nullptr) return;
      if (!picks_day() || bad_data_in([&] { next->shard = shard_of(next->row); }) != nullptr) next->shard = 0;
      stages_.are_whole = ++bad_rows_ <= options_.max_rejected;
    }
  }

  void print_gathered() {
    const int width = converter_.descriptor()->natts;
    in_scratch(gathered_context_, [&] {
      if (options_.max_rejected > 0) route_gathered();
      const int level = use_portable_output();
      for (const auto& [row, shard] : gathered_) {
        if (shard == kNoShard) continue;
        StringInfo lines = lines_[shard];
        const int before = lines->len;
        for (int column = 0; column < width; ++column) {
          const char* text = row.nulls[column] ? nullptr : OutputFunctionCall(&outputs_[column], row.values[column]);
          append_copy_value(lines, text, column + 1 < width ? '\t' : '\n');
        }
        has_rows_ = true;
        printed_bytes_ += lines->len - before;
      }
      restore_settings(level);
      if (printed_bytes_ >= kSentBytes) send(0);
    });
    gathered_.clear();
    gathered_bytes_ = 0;
  }

  // The first `needed` shards get a stage even if they have no rows.
  void send(int needed) {
    Vector<Shard> shards;
    for (const Shard& shard : cluster_.all()) {
      if (lines_[shard.index]->len == 0 && (has_stage_[shard.index] || shard.index >= needed)) continue;
      shards.push_back(shard);
      has_stage_[shard.index] = true;
    }
    cluster_.send(shards, "zipper_internal.stage_rows", arguments_, lines_);
    printed_bytes_ = 0;
  }

  Cluster& cluster_;
  Converter& converter_;
  const MergeOptions& options_;
  FmgrInfo* outputs_ = make_array<FmgrInfo>(converter_.descriptor()->natts);
  Stages stages_;
  bool has_rows_ = false;
  int64 bad_rows_ = 0;

  MemoryContext gathered_context_ = make_context();
  Vector<Gathered> gathered_;
  std::size_t gathered_bytes_ = 0;

  // By a shard's index.
  Names arguments_;
  Vector<StringInfo> lines_;
  bool* has_stage_ = make_array<bool>(cluster_.all().size());
  std::size_t printed_bytes_ = 0;
};

// The stages that this transaction has made.
List* made_stages = NIL;

// The caller may have no right to make a table in the shard's schema, and so must not keep one.
void refuse_leftover_stages(XactEvent event, void* /*unused*/) {
  const List* stages = std::exchange(made_stages, NIL);
  for (const ListCell& stage :
       cells(event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE ? stages : NIL)) {
    if (get_rel_name(stage.oid_value) == nullptr) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the rows staged in \"%s\" were not merged", get_rel_name(stage.oid_value)));
  }
}

// A transaction that has used a temporary table cannot be prepared, as Citus's are. So a stage is an unlogged table
// beside the shard, which no other transaction ever sees.
Oid create_stage(Oid shard, const char* stage, std::span<Datum> names, std::span<Datum> types) {
  if (names.size() != types.size()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("each staged column needs a name and a type"));
  }
  StringInfo columns = makeStringInfo();
  for (std::size_t index = 0; index < names.size(); ++index) {
    appendStringInfo(columns, "%s%s %s", index > 0 ? ", " : "", quote_identifier(TextDatumGetCString(names[index])),
                     format_type_extended(DatumGetObjectId(types[index]), -1,
                                          FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
  }
  static bool is_registered = false;
  if (!std::exchange(is_registered, true)) RegisterXactCallback(refuse_leftover_stages, nullptr);
  const char* caller = quote_identifier(GetUserNameFromId(GetUserId(), false));
  Sql sql = open_records();
  sql.run(psprintf("CREATE UNLOGGED TABLE %s (%s) USING heap", in_schema_of(shard, stage), columns->data));
  sql.run(psprintf("ALTER TABLE %s OWNER TO %s", in_schema_of(shard, stage), caller));
  sql.close();
  const Oid made =
      RangeVarGetRelid(makeRangeVar(get_namespace_name(get_rel_namespace(shard)), pstrdup(stage), -1), NoLock, false);
  made_stages = in_context(TopTransactionContext, [&] { return lappend_oid(made_stages, made); });
  return made;
}

}  // namespace

Stages fill_stages(Cluster& cluster, Source& source, const MergeOptions& options, bool on_all) {
  Router router(cluster, source, options);
  source.scan_unconverted([&](Row from) { router.add(from); });
  return router.finish(on_all);
}

void stage_lines(Oid shard, const char* stage, Datum names, Datum types, const char* lines) {
  Oid relation = get_relname_relid(stage, get_rel_namespace(shard));
  if (!list_member_oid(made_stages, relation))
    relation = create_stage(shard, stage, elements_of(names), elements_of(types));
  require_owner(relation);
  copy_lines(relation, {}, lines);
}

void drop_stage(Oid source) {
  if (list_member_oid(made_stages, source)) run_sql(psprintf("DROP TABLE %s", qualified_name(source)));
}

}  // namespace zipper
