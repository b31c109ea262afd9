#include "follow/differences.h"

#include "catalog/key_json.h"
#include "follow/columns.h"
#include "follow/source_heap.h"
#include "store/reader.h"
#include "write/row_set.h"

namespace zipper {

StoredVersion* current_version(Store& store, Row key, Snapshot snapshot) {
  const Table& table = store.table();
  if (table.key.null_column(key) != nullptr) return nullptr;
  for (StoredVersion& version : read_versions(store, key, table.calendar.clock(), snapshot)) {
    if (table.is_current(version.period)) return make<StoredVersion>(version);
  }
  return nullptr;
}

Vector<Column> followed_data_columns(const Table& history) {
  Vector<Column> followed;
  for (const Column& column : history.columns) {
    if (column.is_data() && is_followed_column(history, column.name)) followed.push_back(column);
  }
  return followed;
}

void list_differences(const Table& history, Snapshot snapshot, const ResultRows& result) {
  if (!link_of_history(history.oid)) return;
  const char* source = get_rel_name(history.follows);
  const KeyJson keys(history);
  const auto report = [&](Row key, const char* detail) {
    result.add({text_value("differs_from_source"), key ? not_null(keys.of(key)) : kNull, text_value(detail)});
  };
  if (const char* name = column_without_place(history.follows, history)) {
    return report({}, psprintf(R"(There is no place for column "%s" of "%s".)", name, source));
  }
  const Vector<Column> followed = followed_data_columns(history);

  Store store(history, AccessShareLock);
  RowSet matched;
  scan_source(history, snapshot, [&](Row row) {
    const StoredVersion* version = current_version(store, row, snapshot);
    if (version == nullptr) return report(row, psprintf("The row in \"%s\" has no current version.", source));
    matched.add(*version);
    Names differing;
    for (const Column& column : followed) {
      if (!column.same(row, version->row)) differing.push_back(column.name);
    }
    if (differing.empty()) return;
    report(row, psprintf("The row in \"%s\" and its current version differ in %s.", source, join_names(differing)));
  });
  scan_versions(store, snapshot, [&](const StoredVersion& version) {
    if (!history.is_current(version.period) || matched.contains(version)) return;
    report(version.row, psprintf("The current version has no row in \"%s\".", source));
  });
  store.close();
}

}  // namespace zipper
