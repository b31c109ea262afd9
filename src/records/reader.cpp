#include "records/reader.h"

namespace zipper {

RecordReader::RecordReader(const Table& table, const RecordSet& records) : table_(table), records_(records) {
  int column = kNoColumn;
  const auto fits = [&](const Series* series, int index) {
    return series->type == stored_type(table.attribute(index).atttypid);
  };
  for (const Series* series : records.series()) {
    const Label label = series->label;
    if (label.is_field()) continue;
    if (label.is_key()) {
      const bool is_known = label.key_place() < std::ssize(table.key.columns());
      const int index = is_known ? table.key.columns()[label.key_place()].index : kNoColumn;
      keys_.push_back({series, index, is_known && fits(series, index)});
      continue;
    }
    // The series mostly come in the order of the columns, which spares a wide table a search for each.
    const bool is_next = column + 1 < table.width() && strcmp(table.columns[column + 1].name, label.name) == 0;
    column = is_next ? column + 1 : find_column(table.descriptor, label.name);
    if (column != kNoColumn && table.columns[column].kind != ColumnKind::kKey)
      others_.push_back({series, column, fits(series, column)});
  }
}

Label label_of(const Table& table, const Column& column) {
  if (column.kind != ColumnKind::kKey) return Label::of_column(column.name);
  const std::span<const KeyColumn> key = table.key.columns();
  return Label::of_key(static_cast<int>(std::ranges::find(key, column.index, &KeyColumn::index) - key.begin()));
}

}  // namespace zipper
