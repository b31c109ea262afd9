// What the catalog shows of the changes that the log leaves out:
//
//   the table's file   a column's entry    what can have happened                     verdict
//   new                as it was           TRUNCATE, which is logged, or VACUUM FULL  logged
//   as it was          altered or new      a rename, a longer varchar, a NULL column  logged
//   as it was          new, with default   ADD COLUMN ... DEFAULT 7                   gap
//   new                altered or new      ALTER TYPE ... USING, a volatile default   gap
//
// A partition's TRUNCATE is not logged, so a new file there is a doubt, as is a new partition.
#include "cli/stream/verdict.h"

#include <algorithm>

#include "cli/names.h"

namespace zipper::cli {
namespace {

using Kind = Verdict::Kind;

bool has_all(const Names& names, const Names& wanted) {
  return std::ranges::all_of(wanted, [&](const std::string& name) { return contains(names, name); });
}

std::string subject(const Definition& table, const Heap& heap) {
  return heap.oid == table.oid ? "it" : "its partition " + heap.name;
}

Verdict compare_partitions(const Definition& before, const Definition& now) {
  Verdict verdict;
  if (!now.is_partitioned) return verdict;
  for (const Heap& heap : before.heaps) {
    if (now.heap(heap.oid) == nullptr) return {Kind::kGap, "it lost its partition " + heap.name};
  }
  for (const Heap& heap : now.heaps) {
    const Heap* old = before.heap(heap.oid);
    if (old != nullptr && old->attached_by != heap.attached_by)
      return {Kind::kGap, "its partition " + heap.name + " was detached for a time"};
    if (old == nullptr || old->file != heap.file) verdict = {Kind::kDoubt, "its partitions changed"};
  }
  return verdict;
}

bool was_rewritten(const Definition& before, const Definition& now) {
  return std::ranges::any_of(now.heaps, [&](const Heap& heap) {
    const Heap* old = before.heap(heap.oid);
    return old != nullptr && old->file != heap.file;
  });
}

Verdict compare_new_column(const Definition& before, const Definition& now, const SourceColumn& column,
                           bool rewritten) {
  const std::string name = "column " + quote_name(column.attribute.name);
  if (column.has_unwritten_default || rewritten || column.number <= before.last_number)
    return {Kind::kGap, name + " was added with values"};
  // A message does not show that it has another column in the place of a dropped one.
  const SourceColumn* namesake = before.column(column.attribute.name);
  if (namesake != nullptr && now.column(namesake->number) == nullptr)
    return {Kind::kGap, name + " was dropped and added again"};
  const bool may_pass_for_dropped = std::ranges::any_of(before.columns, [&](const SourceColumn& old) {
    return now.column(old.number) == nullptr && old.attribute.type == column.attribute.type;
  });
  return may_pass_for_dropped ? Verdict{Kind::kDoubt, name + " took the place of another"} : Verdict();
}

Verdict compare_column(const SourceColumn& old, const SourceColumn& column, bool rewritten) {
  const std::string name = "column " + quote_name(column.attribute.name);
  const bool has_same_type = old.attribute.type == column.attribute.type;
  if (has_same_type && !has_all(column.spellings, old.spellings))
    return {Kind::kGap, "the type of " + name + " was altered"};
  if (!rewritten || old.altered_by == column.altered_by) return {};
  // A rename alters the entry too, and so does any rewrite that writes out a default.
  const bool is_explained = old.attribute.name != column.attribute.name || old.has_unwritten_default;
  const bool is_retyped = !has_same_type || old.attribute.modifier != column.attribute.modifier;
  return {is_explained && !is_retyped ? Kind::kDoubt : Kind::kGap, name + " was rewritten"};
}

}  // namespace

std::optional<Fault> fault_for_writers(const Definition& table) {
  for (const Heap& heap : table.heaps) {
    const std::string alter = "ALTER TABLE " + heap.name;
    if (heap.has_full_identity && table.has_virtual_column)
      return Fault{subject(table, heap) + " has a virtual column in its replica identity",
                   alter + " REPLICA IDENTITY DEFAULT;"};
    if (heap.has_full_identity || !heap.identity.empty()) continue;
    if (table.has_deferrable_key) {
      return Fault{"its primary key is deferrable",
                   "ALTER TABLE " + table.name + " DROP CONSTRAINT ..., ADD PRIMARY KEY (...) NOT DEFERRABLE;"};
    }
    if (table.has_primary_key)
      return Fault{subject(table, heap) + " has no replica identity", alter + " REPLICA IDENTITY DEFAULT;"};
    if (!table.keys.empty())
      return Fault{subject(table, heap) + " has no replica identity", alter + " REPLICA IDENTITY USING INDEX ...;"};
    return Fault{"it has no primary key", "ALTER TABLE " + table.name + " ADD PRIMARY KEY (...);"};
  }
  return std::nullopt;
}

std::optional<Fault> fault_for_key(const Definition& table, const Names& key) {
  if (std::optional<Fault> fault = fault_for_writers(table)) return fault;
  if (key.empty()) {
    return Fault{table.has_deferrable_key ? "its primary key is deferrable" : "it has no primary key",
                 table.keys.empty() ? "ALTER TABLE " + table.name + " ADD PRIMARY KEY (...) NOT DEFERRABLE;"
                                    : "Name the columns of a unique index with --key."};
  }
  const std::string its_key = "its key (" + join(key) + ")";
  if (std::ranges::none_of(table.keys, [&](const Names& unique) { return has_all(key, unique); })) {
    return Fault{its_key + " has no unique index that is immediate, whole and on columns that are NOT NULL",
                 "CREATE UNIQUE INDEX ON " + table.name + " (" + quote_names(key) + ");"};
  }
  for (const std::string& name : key) {
    if (table.column(name) == nullptr)
      return Fault{"its key column " + quote_name(name) + " is generated, and so not in the log",
                   "Name another key with --key."};
    if (std::ranges::none_of(table.keys, [&](const Names& unique) { return contains(unique, name); }))
      return Fault{"its key column " + quote_name(name) + " is in no unique index", "Leave it out of --key."};
  }
  for (const Heap& heap : table.heaps) {
    if (!heap.is_logged)
      return Fault{subject(table, heap) + " is unlogged or foreign", "ALTER TABLE " + heap.name + " SET LOGGED;"};
    if (!heap.has_full_identity && !has_all(heap.identity, key)) {
      return Fault{subject(table, heap) + " has a replica identity without " + its_key,
                   "ALTER TABLE " + heap.name + " REPLICA IDENTITY FULL;"};
    }
  }
  return std::nullopt;
}

std::optional<Fault> fault_for_copy(const Definition& table, const Shape& shape) {
  if (table.has_row_security)
    return Fault{"row security hides rows from the stream's role", "ALTER ROLE ... BYPASSRLS;"};
  for (const ShapeColumn& column : shape.columns) {
    if (column.is_excluded || table.column(column.number)->is_readable) continue;
    return Fault{"the stream's role may not read it",
                 "GRANT SELECT ON " + table.name + " TO ...; and USAGE on its schema"};
  }
  return std::nullopt;
}

Names natural_key(const Definition& table) {
  for (const Names& key : table.keys) {
    const bool is_primary = table.has_primary_key && &key == &table.keys.front();
    const auto identifies = [&](const Heap& heap) {
      return heap.has_full_identity ? is_primary : heap.identity == key;
    };
    if (table.heaps.empty() ? is_primary : std::ranges::all_of(table.heaps, identifies)) return key;
  }
  return table.has_primary_key ? table.keys.front() : Names();
}

Verdict compare(const Definition& before, const Definition& now, const Shape& shape) {
  if (before.oid != now.oid) return {Kind::kGap, "another table took its name"};
  if (before.published != now.published) return {Kind::kGap, "the publication did not have all its changes"};
  Verdict verdict = compare_partitions(before, now);
  const bool rewritten = was_rewritten(before, now);
  for (const ShapeColumn& kept : reshaped(shape, now.oid, now.columns).columns) {
    if (kept.is_excluded) continue;
    const SourceColumn& column = *now.column(kept.number);
    const SourceColumn* old = before.column(column.number);
    const Verdict own =
        old != nullptr ? compare_column(*old, column, rewritten) : compare_new_column(before, now, column, rewritten);
    if (own.kind > verdict.kind) verdict = own;
  }
  return verdict;
}

}  // namespace zipper::cli
