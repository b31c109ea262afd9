#include "cli/formats/debezium.h"

#include <algorithm>
#include <utility>

#include "cli/errors.h"
#include "cli/formats/debezium_source.h"
#include "cli/formats/debezium_values.h"
#include "cli/formats/events.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// That of the field `name` in a struct's schema. It is most often at `index`.
const Json& field_schema(const Json& schema, std::string_view name, std::size_t index = 0) {
  const std::vector<Json>& fields = schema["fields"].items;
  const auto is_it = [&](const Json& field) { return field["field"].text == name; };
  if (index < fields.size() && is_it(fields[index])) return fields[index];
  const auto found = std::ranges::find_if(fields, is_it);
  static const Json none;
  return found == fields.end() ? none : *found;
}

// What Debezium puts in a NOT NULL column whose old value the log does not have.
bool is_stand_in(const Json& json, const Json& schema) {
  if (json.is_nested()) return json.items.empty();
  static const Names zeros{"",
                           "0",
                           "0.0",
                           "false",
                           "AA==",
                           "1970-01-01T00:00:00Z",
                           "1970-01-01T00:00:00.000000Z",
                           "00000000-0000-0000-0000-000000000000"};
  return json.is_null() || contains(zeros, std::string(json.text)) ||
         (schema.has("default") && schema["default"].text == json.text);
}

class Debezium final : public JsonEvents {
 public:
  using JsonEvents::JsonEvents;

  [[nodiscard]] Names notes() const override {
    if (!lacks_position_) return {};
    return {"the events have no position in a log that zipper knows, so their clocks and lines order them"};
  }

 private:
  void read_event(const Json& object) override;
  void begin_event(const Json& event, unsigned kind);
  void read_image(const Json& image, const Json& schema,
                  const std::function<bool(const Json&, const Json&, std::size_t)>& wanted);
  void read_old_key(const Json& before, const Json& schema, bool is_update);

  Connector connector_ = Connector::kUnknown;
  bool lacks_position_ = false;
  std::vector<FieldDecoder> decoders_;  // One for each column.
};

void Debezium::read_event(const Json& object) {
  const Json& event = object.has("payload") ? object["payload"] : object;
  const std::string_view op = event["op"].text;
  // A tombstone only lets Kafka forget the deletion before it, and a message belongs to no table.
  if (event.is_null() || op == "m") return;
  if (op != "r" && op != "c" && op != "u" && op != "d" && op != "t") {
    throw Refusal(R"(this is not a change event: it has no "op" of r, c, u, d or t)"
                  "\nHINT:  For Maxwell's or Canal's, name that format. For events that were flattened into rows, pass "
                  "--format jsonl.");
  }
  const char* side = op == "d" ? "before" : "after";
  if (op != "t" && event[side].type != Json::Type::kObject) throw Refusal("the event has no row in " + shown(side));
  connector_ = connector_of(event["source"]);
  unsigned kind = op == "r" || op == "c" ? snapshot_kind(event["source"]) : 0;
  if (op == "r") kind |= core::kEventIsRead;
  if (op == "c" && kind == 0) kind = core::kEventCreates;
  if (op == "t") kind = core::kEventTruncates;
  // In PostgreSQL's log, only a change of the primary key gives a deletion and a creation one position.
  if (op == "d") kind = core::kEventDeletes | (connector_ == Connector::kPostgres ? core::kEventComesFirst : 0U);
  begin_event(event, kind);

  const Json& before = field_schema(object["schema"], "before");
  if (op == "d") read_old_key(event["before"], before, false);
  if (op == "d" || op == "t") return end();
  read_image(event["after"], field_schema(object["schema"], "after"), [](auto&&... /*any*/) { return true; });
  if (op != "u" || event["before"].type != Json::Type::kObject) return end();
  // Debezium itself sends a deletion when the source's primary key changes, but the table's key may be another.
  end_update(event["before"], [&] { read_old_key(event["before"], before, true); });
}

void Debezium::begin_event(const Json& event, unsigned kind) {
  const Json& source = event["source"];
  check_table({source["db"].text, source["schema"].text, source["table"].text});
  std::optional<std::string> time = event_time(source);
  if (!time && source.is_null() && !expected_.options.date.empty()) time = expected_.options.date;
  if (!time) time = event_time(event);
  // Where there is no table yet, only the columns matter.
  if (!time && !expected_.columns.empty()) {
    throw Refusal("the event has no time in source.ts_ms or ts_ms\nHINT:  For events without a source, pass --date.");
  }
  std::optional<std::string> position = event_position(source);
  const bool is_read = (kind & core::kEventIsRead) != 0;
  // Several sequence columns name their own fields.
  if (!position && !is_read && positions_.size() > 1) position = "0";
  lacks_position_ = lacks_position_ || (!position && !is_read);
  begin(time.value_or(""), position, kind);
  for (const std::size_t column : positions_.size() > 1 ? positions_ : std::vector<std::size_t>()) {
    const Column& target = *targets_[column];
    row_[column] = target.is(ColumnKind::kTime) ? Value{Value::Form::kExact, time.value_or("")}
                                                : sequence_value(source, is_read, columns_[column].name, target);
  }
}

void Debezium::read_image(const Json& image, const Json& schema,
                          const std::function<bool(const Json&, const Json&, std::size_t)>& wanted) {
  read_members(image, [&](const Json& json, std::size_t member, std::size_t column) {
    while (decoders_.size() < columns_.size()) {
      decoders_.emplace_back(columns_[decoders_.size()].name, *targets_[decoders_.size()], expected_.options);
    }
    const Json& field = field_schema(schema, json.name, member);
    if (columns_[column].type.empty()) columns_[column].type = sql_type(field);
    if (wanted(json, field, column)) decoders_[column].decode(json, field, connector_, row_[column]);
  });
}

// PostgreSQL may log only the old row's replica identity. If the key looks like a stand-in, the row keeps the values
// that do not, by which the load finds its key.
void Debezium::read_old_key(const Json& before, const Json& schema, bool is_update) {
  std::size_t real_keys = 0;
  unsigned flags = kEventMayStandIn;
  bool has_other_values = false;
  read_image(before, schema, [&](const Json& json, const Json& field, std::size_t column) {
    const bool is_real = !is_stand_in(json, field);
    if (is_real && is_key(column)) {
      ++real_keys;
      flags |= real_key_flag(std::ranges::find(expected_.key, columns_[column].name) - expected_.key.begin());
    }
    has_other_values = has_other_values || (is_real && !is_key(column));
    return is_key(column) && !(is_update && json.is_null());
  });
  if (real_keys == expected_.key.size() || !has_other_values || connector_ != Connector::kPostgres) return;
  add_kind(flags);
  read_image(before, schema, [&](const Json& json, const Json& field, std::size_t column) {
    return !is_key(column) && !is_stand_in(json, field);
  });
  for (Value& value : row_) {
    if (value.form == Value::Form::kUnchanged) value = {};
  }
}

}  // namespace

std::unique_ptr<Reader> open_debezium(const Part& part, const Expected& expected) {
  return std::make_unique<Debezium>(part, expected);
}

}  // namespace zipper::cli
