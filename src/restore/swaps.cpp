#include "restore/swaps.h"

#include "pg/attempt.h"
#include "pg/types.h"

namespace zipper {
namespace {

// The least that can be added to a value of the type, or nullptr if values of it do not add up.
const char* step_sql(Oid type) {
  if (type == TIMESTAMPOID || type == TIMESTAMPTZOID) return "interval '1 second'";
  const bool is_number = is_integer_type(type) || type == NUMERICOID || type == FLOAT4OID || type == FLOAT8OID;
  return is_number || type == DATEOID ? "1" : nullptr;
}

// SQL for a value that differs from row to row, or nullptr for a type that has none at hand. A text keeps its present
// value as its end, so that it is likely to pass the same checks.
const char* spare_sql(const Pending& pending, const char* column, bool nulls_differ) {
  FormData_pg_attribute attribute = attribute_of(pending.target->oid, column);
  if (!attribute.attnotnull && nulls_differ && !DomainHasConstraints(attribute.atttypid)) return "NULL";
  attribute.atttypid = getBaseTypeAndTypmod(attribute.atttypid, &attribute.atttypmod);
  const Oid type = attribute.atttypid;
  const char* value = column_sql("s", column);
  if (type == UUIDOID) return "gen_random_uuid()";
  if (TypeCategory(type) == TYPCATEGORY_STRING) {
    return psprintf("concat(right(gen_random_uuid()::text, 12), %s)::%s", value, column_type(attribute));
  }
  if (step_sql(type) == nullptr) return nullptr;
  // Above every value that a row has or is to get. The rows keep their distances.
  const auto bound = [&](const char* function, const char* rows) {
    return psprintf("(SELECT %s(%s) FROM %s s)", function, value, rows);
  };
  return psprintf("greatest(%s, %s, %s) + (%s - %s) + %s", bound("max", pending.target->table),
                  bound("max", pending.updates->name()),
                  pending.inserts->empty() ? "NULL" : bound("max", pending.inserts->name()), value,
                  bound("min", pending.target->table), step_sql(type));
}

// The index of the table, or of a partition of it, that the error is about. Otherwise InvalidOid.
Oid violated_index(const ErrorData& error, Oid table) {
  if (error.sqlerrcode != ERRCODE_UNIQUE_VIOLATION && error.sqlerrcode != ERRCODE_EXCLUSION_VIOLATION)
    return InvalidOid;
  if (error.constraint_name == nullptr || error.schema_name == nullptr) return InvalidOid;
  const Oid index = get_relname_relid(error.constraint_name, get_namespace_oid(error.schema_name, true));
  const Oid heap = IndexGetRelation(index, true);
  const bool is_tables =
      heap == table || (get_rel_relispartition(heap) && list_member_oid(get_partition_ancestors(heap), table));
  return is_tables ? index : InvalidOid;
}

// Adds the rows that fail even alone to `failed`, last first. So the next pass meets a chain from its other end.
void write_or_halve(Workspace& workspace, const KeptRows& rows, Callback<const KeptRows&> write, KeptRows& failed) {
  MemoryContext scratch = make_context();
  ErrorData* error = in_context(scratch, [&] { return attempt([&] { write(rows); }); });
  if (error != nullptr && ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION) {
    ReThrowError(error);
  }
  MemoryContextDelete(scratch);
  if (error == nullptr) return;
  const char* all = psprintf("TABLE %s", rows.name());
  if (rows.size() == 1) return workspace.run(all, {}, [&](TupleTableSlot* slot) { failed.add(slot); });
  KeptRows& first = workspace.make_rows();
  KeptRows& second = workspace.make_rows();
  workspace.run(all, {}, [&](TupleTableSlot* slot) { (first.size() < rows.size() / 2 ? first : second).add(slot); });
  for (KeptRows* half : {&second, &first}) {
    write_or_halve(workspace, *half, write, failed);
    half->clear();
  }
}

}  // namespace

// The index's last column that can be set. One of a foreign key can only become NULL, and only on the referring side.
std::optional<Detours::Spare> Detours::find_spare(const Pending& pending, Oid index) {
  constexpr const char* kIndexedColumns = R"(
      SELECT attname, NOT indnullsnotdistinct,
             EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND conrelid = indrelid AND attnum = ANY (conkey)),
             EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND confrelid = indrelid AND attnum = ANY (confkey))
      FROM pg_index JOIN pg_attribute ON attrelid = indrelid
      WHERE indexrelid = $1 AND (attnum = ANY (indkey[0:indnkeyatts - 1]) OR indexprs IS NOT NULL AND EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid, refobjid, refobjsubid) = ('pg_class'::regclass, $1, indrelid, attnum)))
      ORDER BY array_position(indkey::int2[], attnum) NULLS FIRST, attnum)";
  Spare spare{};
  Sql sql;
  const uint64 count = sql.run(kIndexedColumns, {oid_parameter(index)});
  for (uint64 row = 0; row < count; ++row) {
    const auto flag = [&](int column) { return DatumGetBool(sql.value(row, column).value); };
    const char* name = sql.text(row, 0);
    spare.indexed.push_back(name);
    const PastColumn* column = find_past_column(pending.target->columns, name);
    if (column == nullptr || !column->can_be_updated || flag(3)) continue;
    const char* value = spare_sql(pending, name, flag(1));
    if (value == nullptr || (flag(2) && strcmp(value, "NULL") != 0)) continue;
    spare.column = name;
    spare.nulls_differ = flag(1);
  }
  sql.close();
  return spare.column != nullptr ? std::optional(spare) : std::nullopt;
}

bool Detours::learn_from(const ErrorData& error, const Pending& pending) {
  const Oid index = pending.updates->size() > 1 ? violated_index(error, pending.target->oid) : InvalidOid;
  if (!OidIsValid(index)) return false;
  const std::optional<Spare> spare = allows_spares_ ? find_spare(pending, index) : std::nullopt;
  if (spare &&
      std::ranges::none_of(spares_, [&](const Spare& tried) { return same_names(tried.indexed, spare->indexed); })) {
    spares_.push_back(*spare);
    return true;
  }
  return !std::exchange(has_chains_, true);
}

void Detours::give_up_spares() {
  spares_.clear();
  allows_spares_ = false;
  has_chains_ = true;
}

void Detours::step_aside(const Workspace& workspace, const Pending& pending) const {
  const Target& target = *pending.target;
  for (const Spare& spare : spares_) {
    const char* is_changing =
        target.differs_in([&](const PastColumn& column) { return has_name(spare.indexed, column.name); });
    workspace.run(psprintf("WITH aside AS (UPDATE %s s SET %s = %s FROM %s g WHERE %s AND %s) SELECT", target.table,
                           quote_identifier(spare.column), spare_sql(pending, spare.column, spare.nulls_differ),
                           pending.updates->name(), target.same_key(), is_changing));
  }
}

Names Detours::columns() const {
  Names names;
  for (const Spare& spare : spares_) names.push_back(spare.column);
  return names;
}

void Detours::update_chains(Workspace& workspace, const Pending& pending, Callback<const KeptRows&> write) const {
  if (!has_chains_) return;
  for (KeptRows* left = pending.updates;;) {
    KeptRows& failed = workspace.make_rows();
    write_or_halve(workspace, *left, write, failed);
    const bool is_stuck = failed.size() == left->size();
    if (left != pending.updates) left->clear();
    if (failed.empty() || is_stuck) return;
    left = &failed;
  }
}

}  // namespace zipper
