// A stream may be hours behind the catalog. Say that these were the table's columns, with their numbers:
//
//   the history's shape   1 id   2 city   3 fax
//   a message               id     town     fax     zip
//   the catalog now       1 id   2 town           4 zip
//
// Each of the message's columns is one of the shape or of the catalog, their numbers rise, and it has all that both of
// those have. So by then city had been renamed and zip added, while fax was still there. Had the message a column
// "place", that could be city under a passing name, or one that came and went, and the answer would be unknown.
#include "cli/stream/shape.h"

#include <algorithm>

#include "cli/names.h"

namespace zipper::cli {
namespace {

using pgoutput::Attribute;

template <typename Columns>
bool has_attributes(const Columns& columns, const std::vector<Attribute>& sent) {
  return std::ranges::equal(columns, sent, {}, [](const auto& column) { return column.attribute; });
}

std::optional<SourceColumn> column_when_sent(const Shape& shape, const Definition& live, const Attribute& sent) {
  const auto same_name =
      std::ranges::find(shape.columns, sent.name, [](const ShapeColumn& each) { return each.attribute.name; });
  const ShapeColumn* then = same_name != shape.columns.end() ? &*same_name : nullptr;
  const SourceColumn* now = live.column(sent.name);
  if (then == nullptr ? now == nullptr : now != nullptr && now->number != then->number) return std::nullopt;

  SourceColumn column;
  column.number = then != nullptr ? then->number : now->number;
  column.attribute = sent;
  const auto take_type = [&](const auto* from) {
    if (from != nullptr && from->attribute.type == sent.type && from->attribute.modifier == sent.modifier)
      column.kept_as = from->kept_as;
  };
  take_type(live.column(column.number));
  take_type(shape.origin(shape.table, column.number, sent.name));
  return column.kept_as.empty() ? std::nullopt : std::optional(column);
}

}  // namespace

Names Shape::kept() const {
  Names names;
  for (const ShapeColumn& column : columns) {
    if (!column.is_excluded) names.push_back(column.attribute.name);
  }
  return names;
}

Names Shape::key() const {
  Names names;
  for (const ShapeColumn& column : columns) {
    if (column.is_key) names.push_back(column.attribute.name);
  }
  return names;
}

const ShapeColumn* Shape::origin(Oid of, int number, const std::string& name) const {
  const auto found = std::ranges::find_if(columns, [&](const ShapeColumn& column) {
    return of == table ? column.number == number : column.attribute.name == name;
  });
  return found != columns.end() ? &*found : nullptr;
}

Shape reshaped(const Shape& shape, Oid table, const std::vector<SourceColumn>& columns) {
  Shape result{table, {}, shape.excluded};
  for (const SourceColumn& column : columns) {
    const std::string& name = column.attribute.name;
    const ShapeColumn* origin = shape.origin(table, column.number, name);
    const bool is_excluded = origin != nullptr ? origin->is_excluded : contains(shape.excluded, name);
    result.columns.push_back(
        {column.number, column.attribute, column.kept_as, origin != nullptr && origin->is_key, is_excluded});
    if (is_excluded && !contains(result.excluded, name)) result.excluded.push_back(name);
  }
  return result;
}

bool fits(const Shape& shape, const std::vector<Attribute>& sent) { return has_attributes(shape.columns, sent); }

std::optional<Shape> shape_when_sent(const Shape& shape, const Definition& live, const std::vector<Attribute>& sent) {
  if (live.oid != shape.table) return std::nullopt;
  std::vector<SourceColumn> columns;
  if (has_attributes(live.columns, sent)) columns = live.columns;
  for (std::size_t place = columns.size(); place < sent.size(); ++place) {
    const std::optional<SourceColumn> column = column_when_sent(shape, live, sent[place]);
    if (!column || (!columns.empty() && column->number <= columns.back().number)) return std::nullopt;
    columns.push_back(*column);
  }
  for (const ShapeColumn& column : shape.columns) {
    const bool must_be_sent = column.is_key || live.column(column.number) != nullptr;
    if (must_be_sent && std::ranges::count(columns, column.number, &SourceColumn::number) == 0) return std::nullopt;
  }
  return reshaped(shape, shape.table, columns);
}

RowLayout layout_of(const Shape& shape, const std::vector<Attribute>& sent) {
  RowLayout layout{sent.size(), {}, {}};
  for (const ShapeColumn& column : shape.columns) {
    const auto found = std::ranges::find(sent, column.attribute);
    const int place = found != sent.end() ? static_cast<int>(found - sent.begin()) : kNotSent;
    if (!column.is_excluded) layout.places.push_back(place);
    if (column.is_key) layout.key.push_back(place);
  }
  return layout;
}

}  // namespace zipper::cli
