#include "restore/foreign_keys.h"

#include "follow/link.h"
#include "read/key_sql.h"

namespace zipper {
namespace {

struct Definition {
  int count = 0;
  std::array<AttrNumber, INDEX_MAX_KEYS> child{};
  std::array<AttrNumber, INDEX_MAX_KEYS> parent{};
  std::array<Oid, INDEX_MAX_KEYS> operators{};

  explicit Definition(HeapTuple tuple) {
    DeconstructFkConstraintRow(tuple, &count, child.data(), parent.data(), operators.data(), nullptr, nullptr, nullptr,
                               nullptr);
  }
};

Names names_of(Oid relation, std::span<const AttrNumber> columns) {
  Names names;
  for (const AttrNumber column : columns) names.push_back(get_attname(relation, column, false));
  return names;
}

Names values_of(const char* alias, const Names& columns) {
  Names values;
  for (const char* column : columns) values.push_back(column_sql(alias, column));
  return values;
}

Oid followed_or_self(Oid relation) {
  const Link link = get_rel_relispartition(relation) ? link_of_source(relation) : Link{};
  return link ? link.source : relation;
}

// Each partition has a copy of its table's constraint, which says nothing new unless only the partition is followed.
bool is_copy(const FormData_pg_constraint& constraint) {
  return OidIsValid(constraint.conparentid) && !(get_rel_relispartition(constraint.confrelid) &&
                                                 link_of_source(constraint.confrelid).source == constraint.confrelid);
}

// Tarjan's search for strongly connected components. It ends a group only after all that the group leads to.
//
//   lines → orders → customers ⇄ addresses     gives     {customers, addresses}, {orders}, {lines}
class GroupSearch {
 public:
  GroupSearch(std::span<const Oid> tables, std::span<const ForeignKey> keys) {
    while (nodes_.size() < tables.size()) nodes_.push_back({});
    for (const ForeignKey& key : keys) {
      const auto child = std::ranges::find(tables, key.child);
      const auto parent = std::ranges::find(tables, key.parent);
      if (child == tables.end() || parent == tables.end()) continue;
      nodes_[child - tables.begin()].parents.push_back(parent - tables.begin());
    }
    for (std::size_t table = 0; table < tables.size(); ++table) {
      if (nodes_[table].number == 0) visit(table);
    }
  }

  Vector<Vector<std::size_t>> groups;

 private:
  struct Node {
    Vector<std::size_t> parents;
    // In the order of the visits, from 1.
    int number = 0;
    bool has_group = false;
  };

  // Returns the lowest number of a table without a group that this one leads to.
  int visit(std::size_t table) {
    check_stack_depth();
    int lowest = nodes_[table].number = ++visits_;
    const std::size_t first = waiting_.size();
    waiting_.push_back(table);
    for (const std::size_t parent : nodes_[table].parents) {
      if (nodes_[parent].has_group) continue;
      lowest = std::min(lowest, nodes_[parent].number == 0 ? visit(parent) : nodes_[parent].number);
    }
    if (lowest < nodes_[table].number) return lowest;
    groups.push_back({});
    for (std::size_t place = first; place < waiting_.size(); ++place) {
      nodes_[waiting_[place]].has_group = true;
      groups.back().push_back(waiting_[place]);
    }
    waiting_.truncate(first);
    return lowest;
  }

  Vector<Node> nodes_;
  Vector<std::size_t> waiting_;
  int visits_ = 0;
};

}  // namespace

Names ForeignKey::child_columns() const {
  const Definition columns(definition);
  return names_of(child_relation, std::span(columns.child).first(columns.count));
}

Names ForeignKey::parent_columns() const {
  const Definition columns(definition);
  return names_of(parent_relation, std::span(columns.parent).first(columns.count));
}

const char* ForeignKey::child_rows_sql() const {
  LockRelationOid(child_relation, AccessShareLock);
  relation_owner(child_relation);  // reports a table that was dropped meanwhile
  return psprintf("%s %s", get_rel_relkind(child_relation) == RELKIND_PARTITIONED_TABLE ? "" : "ONLY",
                  qualified_name(child_relation));
}

const char* ForeignKey::refers_sql(const char* child_alias, const char* parent_alias) const {
  return refers_sql(values_of(child_alias, child_columns()), values_of(parent_alias, parent_columns()));
}

const char* ForeignKey::refers_sql(const Names& child_values, const Names& parent_values) const {
  const Definition columns(definition);
  const Names children = child_columns();
  const Names parents = parent_columns();
  StringInfoData clause;
  initStringInfo(&clause);
  const int level = use_portable_output();
  for (int place = 0; place < columns.count; ++place) {
    const FormData_pg_attribute referred = attribute_of(parent_relation, parents[place]);
    const FormData_pg_attribute referring = attribute_of(child_relation, children[place]);
    const Oid left = getBaseType(referred.atttypid);
    const Oid right = getBaseType(referring.atttypid);
    if (place > 0) appendStringInfoString(&clause, " AND ");
    generate_operator_clause(&clause, psprintf("(%s)::%s", parent_values[place], type_sql(left)), left,
                             columns.operators.at(place), psprintf("(%s)::%s", child_values[place], type_sql(right)),
                             right);
    if (OidIsValid(referred.attcollation) && referred.attcollation != referring.attcollation) {
      appendStringInfo(&clause, " COLLATE %s", generate_collation_name(referred.attcollation));
    }
  }
  restore_settings(level);
  return clause.data;
}

Vector<ForeignKey> all_foreign_keys() {
  Vector<ForeignKey> keys;
  ScanKeyData is_foreign_key;
  ScanKeyInit(&is_foreign_key, Anum_pg_constraint_contype, BTEqualStrategyNumber, F_CHAREQ,
              CharGetDatum(CONSTRAINT_FOREIGN));
  Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 1, &is_foreign_key);
  while (HeapTuple tuple = systable_getnext(scan)) {
    const auto& form = *reinterpret_cast<Form_pg_constraint>(GETSTRUCT(tuple));
    if (is_copy(form)) continue;
    keys.push_back({pstrdup(NameStr(form.conname)), followed_or_self(form.conrelid), followed_or_self(form.confrelid),
                    form.conrelid, form.confrelid, form.confdeltype, form.confupdtype, heap_copytuple(tuple)});
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return keys;
}

Vector<Vector<std::size_t>> parents_first(std::span<const Oid> tables, std::span<const ForeignKey> keys) {
  return GroupSearch(tables, keys).groups;
}

}  // namespace zipper
