#include "cli/formats/mysql_events.h"

#include "cli/errors.h"
#include "cli/formats/events.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

// An update has the whole new row, and of the old one the columns that changed.
class MysqlEvents : public JsonEvents {
 public:
  MysqlEvents(const Part& part, const Expected& expected) : JsonEvents(part, expected) {
    if (positions_.size() > 1) {
      throw Refusal("the table's sequence has several columns\nHINT:  These events need one, of the type numeric.");
    }
  }

 protected:
  void read_change(const Json& row, const Json& old, bool deletes) {
    if (row.type != Json::Type::kObject) throw Refusal(R"(the event has no row in "data")");
    read_image(row, deletes);
    if (deletes || old.type != Json::Type::kObject) return end();
    end_update(old, [&] { read_image(old, true); });
  }

  static std::string time_of(const Json& event, const char* field, TimeUnit unit) {
    const std::int64_t count = to_integer(event[field].text).value_or(0);
    if (count == 0) throw Refusal("the event has no time in " + shown(field));
    return spell_timestamp(count, unit, true);
  }

  // nullopt if the text cannot be such bytes.
  [[nodiscard]] virtual std::optional<std::string> bytes_of(std::string_view text) const = 0;
  virtual void respell(const Column& /*column*/, Value& /*value*/) const {}

 private:
  void read_image(const Json& image, bool key_only) {
    read_members(image, [&](const Json& json, std::size_t /*member*/, std::size_t column) {
      if (key_only && !is_key(column)) return;
      const Column& target = *targets_[column];
      // A JSON column's value may come inside a string.
      take_json(json, json.type == Json::Type::kString ? Column{} : target, row_[column]);
      if (json.type != Json::Type::kString) return;
      respell(target, row_[column]);
      if (!target.is(ColumnKind::kBinary)) return;
      const std::optional<std::string> bytes = bytes_of(json.text);
      if (!bytes) throw Refusal("column " + shown(target.name) + " holds " + shown(json.text) + ", which are no bytes");
      row_[column] = {Value::Form::kExact, spell_bytes(*bytes)};
    });
  }
};

class Maxwell final : public MysqlEvents {
 public:
  using MysqlEvents::MysqlEvents;

  [[nodiscard]] Names notes() const override {
    if (!lacks_position_) return {};
    return {"the events have no position, so their clocks order them; set Maxwell's output_binlog_position"};
  }

 private:
  // A bootstrap may have had a condition, which its events do not show. So it closes no key.
  void read_event(const Json& event) override {
    const std::string_view type = event["type"].text;
    const bool is_read = type == "bootstrap-insert";
    if (!is_read && type != "insert" && type != "update" && type != "delete") {
      if (type.starts_with("bootstrap-") || type.starts_with("table-") || type.starts_with("database-") ||
          type == "heartbeat")
        return;
      throw Refusal(R"(this is not an event of Maxwell's: it has no "type" of insert, update or delete)");
    }
    check_table({event["database"].text, event["table"].text});
    const unsigned kind = is_read ? core::kEventIsRead : type == "delete" ? core::kEventDeletes : 0U;
    begin(time_of(event, "ts", TimeUnit::kSecond), is_read ? std::nullopt : std::optional(position_of(event)), kind);
    read_change(event["data"], event["old"], type == "delete");
  }

  // A transaction's last row has "commit" in place of its offset.
  std::string position_of(const Json& event) {
    Position position;
    const std::string_view given = event["position"].text;
    if (const std::size_t colon = given.rfind(':'); colon != std::string_view::npos) {
      // The first number puts these after any that lack a position, so that the option can be turned on later.
      position.add("1", 4).add_file(given.substr(0, colon)).add(given.substr(colon + 1), 8);
    } else {
      position.add(event["ts"].text, 4).add(event["xid"].text, 8);
      lacks_position_ = true;
    }
    return position.add(event["commit"].text == "true" ? "4294967295" : event["xoffset"].text, 4).number();
  }

  [[nodiscard]] std::optional<std::string> bytes_of(std::string_view text) const override { return from_base64(text); }

  // Maxwell writes a TIMESTAMP in UTC.
  void respell(const Column& column, Value& value) const override {
    if (column.type == "timestamp with time zone" &&
        value.text.find_first_not_of("0123456789-:. ") == std::string::npos)
      value.text += "+00";
  }

  bool lacks_position_ = false;
};

// A message has no position in the log. It has its statement's time, the time at which Canal made it, and the number of
// its batch.
class Canal final : public MysqlEvents {
 public:
  using MysqlEvents::MysqlEvents;

 private:
  void read_event(const Json& event) override {
    const std::string_view type = event["type"].text;
    const bool truncates = type == "TRUNCATE";
    if (!truncates && type != "INSERT" && type != "UPDATE" && type != "DELETE") {
      if (event.has("isDdl")) return;
      throw Refusal(R"(this is not a message of Canal's: it has no "type" of INSERT, UPDATE or DELETE)");
    }
    check_table({event["database"].text, event["table"].text});
    const std::string time = time_of(event, "es", TimeUnit::kMilli);
    const std::string_view made = event["ts"].text.empty() ? event["es"].text : event["ts"].text;
    const std::string position = Position().add(made, 6).add(event["id"].text, 6).add(event["es"].text, 6).number();
    if (truncates) {
      begin(time, position, core::kEventTruncates);
      return end();
    }
    if (event["data"].type != Json::Type::kArray) throw Refusal(R"(the message has no rows in "data")");
    const std::vector<Json>& old = event["old"].items;
    for (std::size_t index = 0; index < event["data"].items.size(); ++index) {
      begin(time, position, type == "DELETE" ? core::kEventDeletes : 0U);
      read_change(event["data"].items[index], index < old.size() ? old[index] : Json{}, type == "DELETE");
    }
  }

  // Each byte is the character of ISO 8859-1 with its number.
  [[nodiscard]] std::optional<std::string> bytes_of(std::string_view text) const override {
    std::string bytes;
    for (std::size_t index = 0; index < text.size(); ++index) {
      const auto lead = static_cast<unsigned char>(text[index]);
      if (lead > 0xC3 || (lead >= 0x80 && index + 1 == text.size())) return std::nullopt;
      bytes +=
          static_cast<char>(lead < 0x80 ? lead : (lead << 6U) | (static_cast<unsigned char>(text[++index]) & 0x3FU));
    }
    return bytes;
  }
};

}  // namespace

std::unique_ptr<Reader> open_maxwell(const Part& part, const Expected& expected) {
  return std::make_unique<Maxwell>(part, expected);
}

std::unique_ptr<Reader> open_canal(const Part& part, const Expected& expected) {
  return std::make_unique<Canal>(part, expected);
}

}  // namespace zipper::cli
