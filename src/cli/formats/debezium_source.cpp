#include "cli/formats/debezium_source.h"

#include "cli/errors.h"
#include "cli/formats/events.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

bool has(const Json& source, const char* field) { return !source[field].text.empty(); }

// As SQL Server writes it: 00000027:00000758:0003.
void add_lsn(Position& position, std::string_view lsn) {
  for (const std::size_t bytes : {4, 4, 2}) {
    const std::string_view part = lsn.substr(0, lsn.find(':'));
    position.add(part, bytes, 16);
    lsn.remove_prefix(std::min(part.size() + 1, lsn.size()));
  }
}

// Many changes share a system change number. Their commit's, and their place in its transaction, make a fraction, so
// that the whole number stays the one that Oracle shows.
std::string oracle_position(const Json& source) {
  constexpr int kFractionDigits = 30;
  std::string scn = Position().add(source["scn"].text, 8).number();
  if (!has(source, "txSeq")) return scn;
  const std::string within = Position().add(source["commit_scn"].text, 8).add(source["txSeq"].text, 4).number();
  return scn + spell_decimal(within, kFractionDigits).substr(1);
}

const Json& field_for(const Json& source, std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  if (name.starts_with("source_")) name.remove_prefix(std::string_view("source_").size());
  if (!source.has(name)) {
    throw Refusal("the event's source has no field " + shown(name) + " for the table's sequence\nHINT:  Name several " +
                  "sequence columns after the fields, or have one numeric column for the whole position.");
  }
  return source[name];
}

}  // namespace

Connector connector_of(const Json& source) {
  const std::string_view name = source["connector"].text;
  if (name == "mysql" || name == "mariadb" || has(source, "pos")) return Connector::kMysql;
  if (name == "sqlserver" || has(source, "commit_lsn")) return Connector::kSqlServer;
  if (name == "oracle" || has(source, "scn")) return Connector::kOracle;
  return name == "postgresql" || has(source, "lsn") ? Connector::kPostgres : Connector::kUnknown;
}

std::optional<std::string> event_time(const Json& object) {
  for (const auto& [field, unit] : {std::pair{"ts_us", TimeUnit::kMicro}, {"ts_ms", TimeUnit::kMilli}}) {
    if (const std::int64_t count = to_integer(object[field].text).value_or(0); count != 0)
      return spell_timestamp(count, unit, true);
  }
  return std::nullopt;
}

std::optional<std::string> event_position(const Json& source) {
  Position position;
  if (has(source, "lsn")) {
    position.add(source["lsn"].text, 8);
  } else if (has(source, "file") && has(source, "pos")) {
    // With these widths, a bigint holds the first 32,767 of MySQL's log files.
    position.add_file(source["file"].text).add(source["pos"].text, 4).add(source["row"].text, 2);
  } else if (has(source, "commit_lsn")) {
    add_lsn(position, source["commit_lsn"].text);
    add_lsn(position, source["change_lsn"].text);
    position.add(source["event_serial_no"].text, 4);
  } else {
    return has(source, "scn") ? std::optional(oracle_position(source)) : std::nullopt;
  }
  return position.number();
}

// A snapshot of several tables marks the first and last row of each, and of the whole.
unsigned snapshot_kind(const Json& source) {
  const std::string_view mark = source["snapshot"].text;
  if (mark.empty() || mark == "false") return 0;
  return core::kEventIsRead | (mark.starts_with("first") ? core::kEventIsFirst : 0) |
         (mark.starts_with("last") ? core::kEventIsLast : 0);
}

Value sequence_value(const Json& source, bool is_read, const std::string& name, const Column& column) {
  const Json& field = field_for(source, name);
  if (field.is_null() && is_read) {
    return column.is(ColumnKind::kText) ? Value{Value::Form::kString, ""} : position_value("0", name, column);
  }
  Value value;
  take_json(field, column, value);
  return value.form == Value::Form::kNumber ? position_value(value.text, name, column) : value;
}

}  // namespace zipper::cli
