#include "cli/formats/debezium_values.h"

#include <algorithm>
#include <map>
#include <utility>

#include "cli/errors.h"
#include "cli/formats/json_lines.h"

namespace zipper::cli {
namespace {

constexpr const char* kPlaceholder = "__debezium_unavailable_value";
// What stands for it in an array of UUIDs.
constexpr std::string_view kPlaceholderUuid = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";
// PostgreSQL's own limit on a declared precision.
constexpr std::int64_t kMaxDigits = 1000;

struct Encoding {
  std::string_view type;
  TimeUnit unit = TimeUnit::kSecond;
};

// By a schema's name, or else its type.
const Encoding* find_encoding(const Json& schema) {
  static const std::map<std::string_view, Encoding> encodings = {
      {"io.debezium.time.Date", {"date"}},
      {"io.debezium.time.IsoDate", {"date"}},
      {"io.debezium.time.Time", {"time", TimeUnit::kMilli}},
      {"io.debezium.time.MicroTime", {"time", TimeUnit::kMicro}},
      {"io.debezium.time.NanoTime", {"time", TimeUnit::kNano}},
      {"io.debezium.time.IsoTime", {"time"}},
      {"io.debezium.time.ZonedTime", {"timetz"}},
      {"io.debezium.time.Timestamp", {"timestamp", TimeUnit::kMilli}},
      {"io.debezium.time.MicroTimestamp", {"timestamp", TimeUnit::kMicro}},
      {"io.debezium.time.NanoTimestamp", {"timestamp", TimeUnit::kNano}},
      {"io.debezium.time.IsoTimestamp", {"timestamp"}},
      {"io.debezium.time.ZonedTimestamp", {"timestamptz"}},
      {"io.debezium.time.MicroDuration", {"interval", TimeUnit::kMicro}},
      {"io.debezium.time.NanoDuration", {"interval", TimeUnit::kNano}},
      {"io.debezium.time.Interval", {"interval"}},
      {"io.debezium.time.StructuredDate", {"date"}},
      {"io.debezium.time.StructuredTime", {"time"}},
      {"io.debezium.time.StructuredZonedTime", {"timetz"}},
      {"io.debezium.time.StructuredTimestamp", {"timestamp"}},
      {"io.debezium.time.StructuredZonedTimestamp", {"timestamptz"}},
      {"io.debezium.data.geometry.Point", {"point"}},
      {"io.debezium.data.Bits", {"varbit"}},
      {"io.debezium.data.Json", {"jsonb"}},
      {"io.debezium.data.Uuid", {"uuid"}},
      {"io.debezium.data.VariableScaleDecimal", {"numeric"}},
      {"org.apache.kafka.connect.data.Date", {"date"}},
      {"org.apache.kafka.connect.data.Time", {"time", TimeUnit::kMilli}},
      {"org.apache.kafka.connect.data.Timestamp", {"timestamp", TimeUnit::kMilli}},
      {"org.apache.kafka.connect.data.Decimal", {"numeric"}},
      {"int8", {"smallint"}},
      {"int16", {"smallint"}},
      {"int32", {"integer"}},
      {"int64", {"bigint"}},
      {"float", {"real"}},
      {"double", {"double precision"}},
      {"boolean", {"boolean"}},
      {"string", {"text"}},
      {"bytes", {"bytea"}},
      {"struct", {"jsonb"}},
      {"map", {"jsonb"}}};
  auto found = encodings.find(schema["name"].text);
  if (found == encodings.end()) found = encodings.find(schema["type"].text);
  return found == encodings.end() ? nullptr : &found->second;
}

// The PostgreSQL connector sends infinities as these numbers.
std::string date_of(std::int64_t days) {
  constexpr std::int64_t kInfinity = -2147472692;
  if (days == kInfinity) return "infinity";
  return days == kInfinity + 1 ? "-infinity" : spell_date(days);
}

std::optional<std::string> infinite_timestamp(std::int64_t count) {
  constexpr std::int64_t kInfinity = 9223372036825200000;
  if (count >= kInfinity) return "infinity";
  if (count <= -kInfinity) return "-infinity";
  return std::nullopt;
}

// `bytes` has the lowest bit first. A length that is past all reason stands for a bit string of varying length.
std::string bits_of(const std::string& bytes, std::int64_t length) {
  std::string bits;
  for (const unsigned char byte : bytes) {
    for (unsigned bit = 0; bit < 8; ++bit) bits += (byte >> bit & 1U) != 0 ? '1' : '0';
  }
  bits.erase(bits.find_last_of('1') + 1);
  if (length > std::ssize(bits) && length <= kMaxDigits) bits.resize(length, '0');
  return {bits.rbegin(), bits.rend()};
}

// Its fields are missing where they do not apply.
std::string structured_time(const Json& json) {
  if (!json["specialValue"].text.empty())
    return json["specialValue"].text.starts_with("NEG") ? "-infinity" : "infinity";
  const auto number = [&](const char* field) { return to_integer(json[field].text).value_or(0) % 1'000'000'000'000; };
  std::string text;
  const std::int64_t year = number("year");
  if (json.has("year")) {
    const std::string digits = std::to_string(year > 0 ? year : 1 - year);
    text = std::string(4 - std::min<std::size_t>(4, digits.size()), '0') + digits + "-" +
           std::to_string(number("month")) + "-" + std::to_string(number("day"));
  }
  if (json.has("hour")) {
    const std::int64_t seconds = (number("hour") % 1000 * 60 + number("minute") % 60) * 60 + number("second") % 61;
    text += " " + spell_time(seconds * 1'000'000'000 + number("nanos") + number("picoseconds") / 1000, TimeUnit::kNano);
  }
  if (!json["offsetSeconds"].is_null()) {
    text += (number("offsetSeconds") < 0 ? "-" : "+") +
            spell_time(std::abs(number("offsetSeconds")) % 86'400, TimeUnit::kSecond);
  }
  return json.has("year") && year <= 0 ? text + " BC" : text;
}

}  // namespace

std::string sql_type(const Json& schema) {
  if (schema["type"].text == "array") {
    const std::string element = sql_type(schema["items"]);
    return element.empty() || element == "jsonb" || element.ends_with("[]") ? "jsonb" : element + "[]";
  }
  const Encoding* encoding = find_encoding(schema);
  return encoding == nullptr ? "" : std::string(encoding->type);
}

FieldDecoder::FieldDecoder(std::string name, const Column& column, const Options& options)
    : name_(std::move(name)),
      column_(&column),
      placeholder_(options.merge.unchanged_marker.empty() ? kPlaceholder : options.merge.unchanged_marker),
      units_(name_, column, options),
      bytes_encoding_(choice_for(options.input.bytes, name_)) {}

void FieldDecoder::decode(const Json& json, const Json& schema, Connector connector, Value& value) {
  connector_ = connector;
  // A schema that says only "string" does not say how the column's bytes or numbers are spelled.
  const bool goes_by_column =
      schema.is_null() || (schema["type"].text == "string" && column_->kind == ColumnKind::kBinary);
  if (is_placeholder(json)) {
    value.form = Value::Form::kUnchanged;
  } else if (json.type == Json::Type::kArray) {
    decode_array(json, schema, value);
  } else if (auto spelled = by_members(json)) {
    value = {Value::Form::kExact, std::move(*spelled)};
  } else if (auto text = goes_by_column ? by_column(json) : by_schema(json, schema)) {
    value = {Value::Form::kExact, std::move(*text)};
  } else {
    // Not for the table's column: Debezium sends JSON inside a string.
    take_json(json, {}, value);
  }
}

// It takes the shape of the value that it stands for.
bool FieldDecoder::is_placeholder(const Json& json) const {
  if (json.type == Json::Type::kString) {
    const std::string_view text = json.text;
    if (text == placeholder_) return true;
    if (text.size() == (placeholder_.size() + 2) / 3 * 4 && from_base64(text) == placeholder_) return true;
    return text.starts_with("{\"") && text == "{\"" + placeholder_ + "\":\"" + placeholder_ + "\"}";
  }
  if (json.items.size() == 1) {
    const Json& item = json.items.front();
    if (json.type == Json::Type::kObject) return item.name == placeholder_;
    return item.type == Json::Type::kString && (item.text == kPlaceholderUuid || is_placeholder(item));
  }
  return std::ranges::equal(json.items, placeholder_,
                            [](const Json& item, char byte) { return to_integer(item.text) == byte; });
}

void FieldDecoder::decode_array(const Json& json, const Json& schema, Value& value) {
  Names elements;
  for (const Json& item : json.items) {
    Value element;
    decode(item, schema["items"], connector_, element);
    const bool holds_json = column_->kind == ColumnKind::kJson && column_->array;
    const bool quoted = element.form == Value::Form::kExact || (element.form == Value::Form::kString && !holds_json);
    elements.push_back(!element.has_text() ? item.written() : quoted ? json_string(element.text) : element.text);
  }
  value = {Value::Form::kNested, '[' + join(elements, ",") + ']'};
}

// The values that say by themselves what they are, given the column.
std::optional<std::string> FieldDecoder::by_members(const Json& json) const {
  const std::string& type = column_->type;
  if (json.type == Json::Type::kBoolean && (type.starts_with("bit") || type == R"("bit")"))
    return json.text == "true" ? "1" : "0";
  if (json.type == Json::Type::kString && column_->kind == ColumnKind::kNumber) {
    if (json.text == "POSITIVE_INFINITY") return "Infinity";
    if (json.text == "NEGATIVE_INFINITY") return "-Infinity";
  }
  if (json.type != Json::Type::kObject) return std::nullopt;
  if (type == "point" && json.has("x"))
    return "(" + std::string(json["x"].text) + "," + std::string(json["y"].text) + ")";
  const bool is_time = type.starts_with("date") || type.starts_with("time");
  return is_time && (json.has("year") || json.has("hour") || json.has("specialValue"))
             ? std::optional(structured_time(json))
             : std::nullopt;
}

// Hexadecimal digits are base64 too, but few bytes have a base64 of only those.
std::string FieldDecoder::bytes_by_column(std::string_view text) {
  constexpr std::size_t kDigitsPastChance = 8;
  const bool is_hex = text.size() % 2 == 0 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  if (bytes_encoding_.empty() && !text.empty()) {
    if (is_hex && text.size() % 4 == 0 && text.size() < kDigitsPastChance) {
      refuse("holds " + shown(text) + ", which may be base64 or hex\nHINT:  Say which with --bytes " +
             printable(name_) + "=hex or base64.");
    }
    bytes_encoding_ = is_hex ? "hex" : "base64";
  }
  if (bytes_encoding_ != "hex") return spell_bytes(bytes_of(text));
  if (!is_hex)
    refuse("holds " + shown(text) + ", which is not hex\nHINT:  If its values are base64, pass --bytes " +
           printable(name_) + "=base64.");
  return "\\x" + std::string(text);
}

std::optional<std::string> FieldDecoder::by_schema(const Json& json, const Json& schema) const {
  const Encoding* encoding = find_encoding(schema);
  if (encoding == nullptr) return std::nullopt;
  const std::string_view type = encoding->type;
  if (json.type == Json::Type::kObject && type == "numeric") {
    return decimal(json["value"].text, to_integer(json["scale"].text));
  }
  if (json.type == Json::Type::kString) {
    if (type == "numeric") return decimal(json.text, to_integer(schema["parameters"]["scale"].text));
    if (type == "bytea") return spell_bytes(bytes_of(json.text));
    if (type == "varbit")
      return bits_of(bytes_of(json.text), column_->type == "bit varying" && column_->digits
                                              ? 0
                                              : to_integer(schema["parameters"]["length"].text).value_or(0));
    // The modes that spell times out put a Z even after a date.
    if (type == "date" && json.text.ends_with('Z')) return std::string(json.text.substr(0, json.text.size() - 1));
  }
  const std::optional<std::int64_t> count = json.type == Json::Type::kNumber ? to_integer(json.text) : std::nullopt;
  if (!count) return std::nullopt;
  if (type == "date") return date_of(*count);
  if (type == "time" || type == "interval") return spell_time(*count, encoding->unit);
  if (type != "timestamp") return std::nullopt;
  const bool utc = column_->type.starts_with("timestamp with time zone");
  return infinite_timestamp(*count).value_or(spell_timestamp(*count, encoding->unit, utc));
}

std::optional<std::string> FieldDecoder::by_column(const Json& json) {
  const std::string& type = column_->type;
  const bool has_fraction = column_->kind == ColumnKind::kNumber || column_->kind == ColumnKind::kMoney;
  if (json.type == Json::Type::kObject) {
    const bool is_decimal = column_->kind != ColumnKind::kJson && json.items.size() == 2 && json.has("scale") &&
                            json["value"].type == Json::Type::kString;
    return is_decimal ? std::optional(decimal(json["value"].text, to_integer(json["scale"].text))) : std::nullopt;
  }
  if (json.type == Json::Type::kString) {
    if (column_->kind == ColumnKind::kBinary) return bytes_by_column(json.text);
    return has_fraction ? decimal_by_column(json.text) : std::nullopt;
  }
  const std::optional<std::int64_t> count = json.type == Json::Type::kNumber ? to_integer(json.text) : std::nullopt;
  if (!count) return std::nullopt;
  if (type == "date" || type == "date[]") return date_of(*count);
  if (type.starts_with("timestamp")) {
    if (auto infinite = infinite_timestamp(*count)) return infinite;
    return spell_timestamp(*count, units_.of_timestamp(*count, connector_),
                           type.starts_with("timestamp with time zone"));
  }
  if (type.starts_with("interval")) return spell_time(*count, TimeUnit::kMicro);
  if (!type.starts_with("time ")) return std::nullopt;
  return spell_time(*count, units_.of_time(*count, connector_));
}

// A few negative decimals, such as 1234 for -2658824, have a base64 that is itself a number.
std::optional<std::string> FieldDecoder::decimal_by_column(std::string_view text) {
  if (text.empty() || text.size() % 4 != 0 || !from_base64(text) || text == "Infinity") return std::nullopt;
  if (is_plain_number(text) && !seen_base64_) {
    seen_digits_ = text;
    return std::nullopt;
  }
  if (!seen_digits_.empty()) {
    refuse("has " + shown(seen_digits_) + " as a number and " + shown(text) +
           " as base64\nHINT:  Send the events with their schema.");
  }
  seen_base64_ = true;
  const std::optional<int> scale = column_->kind == ColumnKind::kMoney ? 2 : column_->digits;
  if (!scale) {
    refuse(
        "holds a decimal in base64, whose scale only a schema gives\nHINT:  Declare the column as the source does, "
        "such as numeric(10, 2), or set the connector's decimal.handling.mode to string.");
  }
  return decimal(text, *scale);
}

std::string FieldDecoder::bytes_of(std::string_view base64) const {
  std::optional<std::string> bytes = from_base64(base64);
  if (!bytes) refuse("holds " + shown(base64) + ", which is not base64");
  return std::move(*bytes);
}

std::string FieldDecoder::decimal(std::string_view base64, std::optional<std::int64_t> scale) const {
  if (base64.empty() || !scale) refuse("holds a decimal without its value or its scale");
  if (std::ssize(base64) > kMaxDigits || *scale > kMaxDigits || *scale < -kMaxDigits) {
    refuse("holds a decimal past the limit of " + std::to_string(kMaxDigits) + " digits");
  }
  return spell_decimal(spell_integer(bytes_of(base64)), static_cast<int>(*scale));
}

void FieldDecoder::refuse(const std::string& problem) const { throw Refusal("column " + shown(name_) + " " + problem); }

}  // namespace zipper::cli
