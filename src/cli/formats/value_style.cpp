#include "cli/formats/value_style.h"

#include "cli/errors.h"
#include "cli/formats/chosen_types.h"
#include "cli/names.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

std::string array_of(const Json& array, const Column& column) {
  Names elements;
  for (const Json& item : array.items) {
    if (item.is_null()) {
      elements.emplace_back("NULL");
    } else if (item.type == Json::Type::kArray && column.kind != ColumnKind::kJson) {
      elements.push_back(array_of(item, column));
    } else {
      std::string text = item.is_nested() || column.kind == ColumnKind::kJson ? item.written() : std::string(item.text);
      if (column.kind == ColumnKind::kInteger && item.type == Json::Type::kNumber) drop_zero_fraction(text);
      elements.push_back(array_element(text));
    }
  }
  return '{' + join(elements, ",") + '}';
}

}  // namespace

void ValueStyle::respell(Value& value, const Column& column, std::size_t line) {
  using enum Value::Form;
  std::string& text = value.text;
  const bool is_guarded = column.chosen && !force_;
  if (value.form == kExact && is_guarded && column.kind == ColumnKind::kTime) require_lossless(text, column, line);
  if (value.form == kExact || value.form == kBoolean) return;
  if (value.form == kNested) {
    if (!column.array || !text.starts_with('[')) return;
    try {
      text = array_of(json_.parse(text), column);
    } catch (const Refusal& refusal) {
      throw refusal.in("line " + std::to_string(line) + ": column " + shown(column.name));
    }
  } else if (value.form == kNumber) {
    if (column.is(ColumnKind::kInteger)) drop_zero_fraction(text);
  } else {
    const bool may_be_blank =
        column.kind == ColumnKind::kText || column.kind == ColumnKind::kBinary || column.kind == ColumnKind::kOther;
    if ((!may_be_blank && trimmed(text).empty()) || (!nulls_.empty() && contains(nulls_, text))) {
      value.form = kNull;
      return;
    }
    if (is_guarded) require_lossless(text, column, line);
    // The type itself drops every comma, and would read $12,50 as 1250.
    if (column.is(ColumnKind::kMoney)) std::erase(text, '$');
    if (column.is(ColumnKind::kInteger) || column.is(ColumnKind::kNumber) || column.is(ColumnKind::kMoney)) {
      numbers_.respell(text, column.kind == ColumnKind::kInteger, line, column.name);
    }
  }
  if (column.kind == ColumnKind::kTime) dates_.observe(text, line, column.name);
}

}  // namespace zipper::cli
