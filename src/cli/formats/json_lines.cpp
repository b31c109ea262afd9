#include "cli/formats/json_lines.h"

#include <algorithm>
#include <utility>

#include "cli/errors.h"
#include "cli/formats/layout.h"
#include "cli/input_limits.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

bool has_key(const Json& object, const Expected& expected) {
  Names names;
  for (const Json& member : object.items) names.emplace_back(member.name);
  return names_key(names, expected);
}

// Empty if `object` holds no array of rows.
std::string pointer_to_records(const Json& object, const Expected& expected) {
  for (const Json& member : object.items) {
    if (member.items.empty()) continue;
    if (member.type == Json::Type::kArray && has_key(member.items.front(), expected)) return pointer_step(member.name);
    const std::string rest = member.type == Json::Type::kObject ? pointer_to_records(member, expected) : "";
    if (!rest.empty()) return pointer_step(member.name) + rest;
  }
  return "";
}

}  // namespace

void take_json(const Json& json, const Column& column, Value& value) {
  if (json.is_null()) {
    value.form = Value::Form::kNull;
  } else if (json.is_nested() || column.is(ColumnKind::kJson)) {
    value = {Value::Form::kNested, json.written()};
  } else {
    value.form = json.type == Json::Type::kString   ? Value::Form::kString
                 : json.type == Json::Type::kNumber ? Value::Form::kNumber
                                                    : Value::Form::kBoolean;
    value.text = json.text;
  }
}

JsonLines::JsonLines(const Part& part, const Expected& expected, Framing framing)
    : expected_(expected), lines_(part, expected.options.input) {
  const InputOptions& options = expected.options.input;
  while (std::cmp_less(line_, options.skip) && !lines_.next().empty()) ++line_;
  // Only a file of lines has a footer.
  if (framing == Framing::kDocuments && options.skip_footer == 0) records_.emplace(lines_, options.records, line_ + 1);
}

std::string_view JsonLines::next_text() {
  const std::string_view text = records_ ? records_->next() : lines_.next();
  // Where all records are on one line, their numbers tell more.
  if (!text.empty()) line_ = std::max(line_ + 1, records_ ? records_->line() : 0);
  return text;
}

bool JsonLines::next() {
  for (std::string_view line; !(line = next_text()).empty();) {
    if (trimmed(line).empty()) continue;
    try {
      const Json& json = parser_.parse(line);
      if (json.is_null()) continue;
      if (json.type != Json::Type::kObject) throw Refusal("this is an array, but each row must be an object");
      for (Value& value : row_) value.form = Value::Form::kAbsent;
      if (read_row(json)) return true;
    } catch (const Refusal& refusal) {
      const Refusal located = refusal.in("line " + std::to_string(line_));
      const bool starts_document = !records_ && (trimmed(line).starts_with('[') || trimmed(line) == "{");
      throw starts_document ? located.with_hint("An array of objects, or objects of several lines, need --format json.")
                            : located;
    }
  }
  return false;
}

// Some files would load as rows of their outer objects, which is not what their sender meant.
void JsonLines::refuse_other_shapes(const Json& object) const {
  if (!contains(expected_.known, "source")) {
    const Json& event = object.has("schema") ? object["payload"] : object;
    if (event.has("op") && event["source"].is_nested() && (event.has("after") || event.has("before")) &&
        expected_.options.input.format.empty()) {
      throw Refusal("this looks like a change event\nHINT:  Pass --format debezium, or jsonl to store it as it is.");
    }
  }
  if (has_key(object, expected_)) return;
  if (const std::string pointer = pointer_to_records(object, expected_); !pointer.empty()) {
    const std::string& given = expected_.options.input.records;
    throw Refusal("this object lacks the key, but holds an array of objects that have it" +
                      (given.empty() ? "\nHINT:  Pass --records " + printable(pointer) : ""),
                  sqlstate::kNoColumn);
  }
}

bool JsonLines::read_row(const Json& object) {
  if (!std::exchange(has_read_row_, true)) refuse_other_shapes(object);
  const std::vector<std::size_t>& columns = columns_of(object);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    take_json(object.items[index], *targets_[columns[index]], row_[columns[index]]);
  }
  return true;
}

const std::vector<std::size_t>& JsonLines::columns_of(const Json& object) {
  if (std::ranges::equal(object.items, members_, {}, &Json::name)) return member_columns_;
  if (object.items.size() + column_by_member_.size() > 2 * kMaxFields || object.items.size() > kMaxFields) {
    throw Refusal("the rows have more than the limit of " + std::to_string(kMaxFields) + " fields",
                  sqlstate::kPastLimit);
  }
  members_.clear();
  for (const Json& member : object.items) members_.emplace_back(member.name);
  if (!std::ranges::all_of(members_, [&](const std::string& name) { return column_by_member_.contains(name); })) {
    const Names names = header_names(members_, expected_.known, expected_.options.input.renames);
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (names[index].empty()) throw Refusal("a member has no name");
      if (!column_by_member_.contains(members_[index])) column_by_member_[members_[index]] = column_named(names[index]);
    }
  }
  member_columns_.clear();
  std::vector<bool> named(columns_.size());
  for (const std::string& member : members_) {
    const std::size_t column = member_columns_.emplace_back(column_by_member_.at(member));
    if (named[column]) throw Refusal("column " + shown(columns_[column].name) + " is named twice");
    named[column] = true;
  }
  return member_columns_;
}

std::size_t JsonLines::column_named(const std::string& name) {
  const auto [entry, is_new] = column_by_name_.emplace(name, columns_.size());
  if (is_new) {
    add_column(name);
    targets_.push_back(&expected_.column(name));
  }
  return entry->second;
}

}  // namespace zipper::cli
