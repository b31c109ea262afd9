#include "store/references.h"

namespace zipper {
namespace {

bool changes_references(const Trigger& trigger, bool on_update) {
  const std::array actions =
      on_update ? std::array<Oid, 3>{F_RI_FKEY_CASCADE_UPD, F_RI_FKEY_SETNULL_UPD, F_RI_FKEY_SETDEFAULT_UPD}
                : std::array<Oid, 3>{F_RI_FKEY_CASCADE_DEL, F_RI_FKEY_SETNULL_DEL, F_RI_FKEY_SETDEFAULT_DEL};
  return is_enabled(trigger) && std::ranges::find(actions, trigger.tgfoid) != actions.end();
}

bool checks_references(const Trigger& trigger, bool on_update) {
  const std::array checks = on_update ? std::array<Oid, 2>{F_RI_FKEY_NOACTION_UPD, F_RI_FKEY_RESTRICT_UPD}
                                      : std::array<Oid, 2>{F_RI_FKEY_NOACTION_DEL, F_RI_FKEY_RESTRICT_DEL};
  return is_enabled(trigger) && std::ranges::find(checks, trigger.tgfoid) != checks.end();
}

constexpr const char* kWayOut =
    "First point those rows at a version that stays, or at none. A load that only changes a version's values keeps its "
    "id.";

// A foreign key that refers to the table.
class ForeignKey {
 public:
  ForeignKey(const Table& table, const Trigger& trigger) : table_(table) {
    HeapTuple tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(trigger.tgconstraint));
    constraint_ = reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple));
    int count = 0;
    std::array<AttrNumber, INDEX_MAX_KEYS> referenced{};
    DeconstructFkConstraintRow(tuple, &count, referencing_.data(), referenced.data(), equal_.data(), nullptr, nullptr,
                               nullptr, nullptr);
    for (const AttrNumber number : std::span(referenced).first(count))
      columns_.push_back(*table.find_column(get_attname(constraint_->confrelid, number, false)));
  }

  const char* name() const { return NameStr(constraint_->conname); }
  const char* referrer() const { return get_rel_name(constraint_->conrelid); }
  bool sees_same(Row left, Row right) const { return right && identical_values(columns_, left, right); }

  // As PostgreSQL's own checks do: with the referencing table's owner's rights, and past row security.
  bool refers_to(Row row) const {
    const Oid relation = constraint_->conrelid;
    StringInfoData query;
    initStringInfo(&query);
    appendStringInfo(&query, "SELECT FROM %s WHERE true", qualified_name(relation));
    Vector<Parameter> values;
    for (const Column& column : columns_) {
      const std::size_t position = values.size();
      const Oid type = table_.attribute(column.index).atttypid;
      values.push_back({type, row.values[column.index], row.nulls[column.index]});
      appendStringInfoString(&query, " AND ");
      generate_operator_clause(&query, psprintf("$%zu", position + 1), type, equal_.at(position),
                               quote_identifier(get_attname(relation, referencing_.at(position), false)),
                               get_atttype(relation, referencing_.at(position)));
    }
    Sql sql(relation_owner(relation), SECURITY_NOFORCE_RLS | SECURITY_RESTRICTED_OPERATION);
    const bool is_found = sql.run(psprintf("%s LIMIT 1", query.data), values) > 0;
    sql.close();
    return is_found;
  }

 private:
  const Table& table_;
  Form_pg_constraint constraint_;
  std::array<AttrNumber, INDEX_MAX_KEYS> referencing_{};
  std::array<Oid, INDEX_MAX_KEYS> equal_{};
  Vector<Column> columns_;
};

std::span<Trigger> triggers_at(const StoredVersion& version) {
  return triggers_of(version.leaf->result()->ri_TrigDesc);
}

// The names of the foreign keys that refer to the table or its partitions.
Names keys_to(Store& store) {
  Names names;
  for (Leaf* leaf : store.all_leaves()) {
    for (const Trigger& trigger : triggers_of(leaf->result()->ri_TrigDesc)) {
      if (checks_references(trigger, false)) names.push_back(get_constraint_name(trigger.tgconstraint));
    }
  }
  return names;
}

void protect(const Table& table, const Trigger& trigger, const StoredVersion& version, Row successor) {
  const ForeignKey key(table, trigger);
  if (key.sees_same(version.row, successor) || !key.refers_to(version.row)) return;
  ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
          errmsg("foreign key \"%s\" would delete or repoint rows of \"%s\" that reference a version in \"%s\"",
                 key.name(), key.referrer(), table.name),
          successor ? errhint("Declare the foreign key with NO ACTION, under which rows keep their version.")
                    : errhint("%s", kWayOut));
}

}  // namespace

void protect_references(const Table& table, const StoredVersion& version, Row successor) {
  for (const Trigger& trigger : triggers_at(version)) {
    if (changes_references(trigger, static_cast<bool>(successor))) protect(table, trigger, version, successor);
  }
}

bool is_referenced(const StoredVersion& version) {
  return std::ranges::any_of(triggers_at(version), [](const Trigger& trigger) {
    return RI_FKey_trigger_type(trigger.tgfoid) == RI_TRIGGER_PK;
  });
}

void preview_references(const Table& table, const StoredVersion& version, Row successor, std::span<const Row> rows) {
  if (!successor) protect_references(table, version);
  for (const Trigger& trigger : triggers_at(version)) {
    // The rest of a transaction block may mend what a deferred check would find.
    if (!checks_references(trigger, static_cast<bool>(successor)) || (trigger.tginitdeferred && IsTransactionBlock()))
      continue;
    const ForeignKey key(table, trigger);
    if (std::ranges::any_of(rows, [&](Row row) { return key.sees_same(version.row, row); }) ||
        !key.refers_to(version.row))
      continue;
    ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
            errmsg("update or delete on table \"%s\" would violate foreign key constraint \"%s\" on table \"%s\"",
                   table.name, key.name(), key.referrer()),
            errdetail("A version of key %s is still referenced.", table.key.describe(version.row)),
            errhint("%s", kWayOut));
  }
}

void explain_references(Store& store, Callback<> work) {
  const Names keys = keys_to(store);
  if (keys.empty()) return work();
  MemoryContext context = CurrentMemoryContext;
  ErrorData* volatile error = nullptr;
  PG_TRY();
  { work(); }
  PG_CATCH();
  {
    if (geterrcode() != ERRCODE_FOREIGN_KEY_VIOLATION) PG_RE_THROW();
    MemoryContextSwitchTo(context);
    error = CopyErrorData();
    FlushErrorState();
  }
  PG_END_TRY();
  if (error == nullptr) return;
  if (error->hint == nullptr && error->constraint_name != nullptr && has_name(keys, error->constraint_name))
    error->hint = pstrdup(kWayOut);
  ReThrowError(error);
}

}  // namespace zipper
