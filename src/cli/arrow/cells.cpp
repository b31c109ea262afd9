#include "cli/arrow/cells.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include <array>
#include <limits>
#include <stdexcept>

#include "cli/arrow/cell_text.h"
#include "cli/input_limits.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

using arrow::Type;
using arrow_protocol::Tag;

template <typename To, typename From>
const To& as(const From& from) {
  return static_cast<const To&>(from);
}

TimeUnit unit_of(arrow::TimeUnit::type unit) {
  constexpr std::array kUnits = {TimeUnit::kSecond, TimeUnit::kMilli, TimeUnit::kMicro, TimeUnit::kNano};
  return kUnits.at(unit);
}

template <typename Number>
Number number_at(const arrow::Array& array, std::int64_t index) {
  return array.data()->GetValues<Number>(1)[index];
}

// DuckDB and zipper write the largest number for an infinite date or timestamp, and its negative. Empty for any other.
template <typename Number>
std::string_view infinity_of(Number number) {
  constexpr Number kLargest = std::numeric_limits<Number>::max();
  if (number == kLargest) return "infinity";
  return number == -kLargest ? "-infinity" : "";
}

template <typename Decimal>
Tag append_decimal(const arrow::Array& array, std::int64_t index, std::string& out) {
  const Decimal unscaled(as<arrow::FixedSizeBinaryArray>(array).GetValue(index));
  const auto& type = as<arrow::DecimalType>(*array.type());
  // Arrow's own printing takes several times as long.
  const std::string digits = type.precision() <= std::numeric_limits<std::int64_t>::digits10
                                 ? std::to_string(static_cast<std::int64_t>(unscaled.low_bits()))
                                 : unscaled.ToIntegerString();
  return append(spell_decimal(digits, type.scale()), Tag::kNumber, out);
}

void append_json(const arrow::Array& array, std::int64_t index, std::string& out) {
  append_as_json([&](std::string& text) { return append_value(array, index, text); }, out);
}

template <typename List>
Tag append_list(const arrow::Array& array, std::int64_t index, std::string& out) {
  const auto& list = as<List>(array);
  out += '[';
  for (std::int64_t item = 0; item < list.value_length(index); ++item) {
    if (item > 0) out += ',';
    append_json(*list.values(), list.value_offset(index) + item, out);
  }
  return append("]", Tag::kNested, out);
}

Tag append_map(const arrow::MapArray& map, std::int64_t index, std::string& out) {
  out += '{';
  for (std::int64_t item = map.value_offset(index); item < map.value_offset(index + 1); ++item) {
    if (item > map.value_offset(index)) out += ',';
    append_as_name([&](std::string& name) { return append_value(*map.keys(), item, name); }, out);
    append_json(*map.items(), item, out);
  }
  return append("}", Tag::kNested, out);
}

Tag append_struct(const arrow::StructArray& array, std::int64_t index, std::string& out) {
  out += '{';
  for (int field = 0; field < array.num_fields(); ++field) {
    if (field > 0) out += ',';
    out += json_string(array.type()->field(field)->name()) + ':';
    append_json(*array.field(field), index, out);
  }
  return append("}", Tag::kNested, out);
}

Tag append_extension(const arrow::ExtensionArray& array, std::int64_t index, std::string& out) {
  const std::string name = array.extension_type()->extension_name();
  if (name != "arrow.uuid") return append_value(*array.storage(), index, out);
  std::string uuid = spell_bytes(as<arrow::FixedSizeBinaryArray>(*array.storage()).GetView(index)).substr(2);
  for (const std::size_t dash : {20, 16, 12, 8}) uuid.insert(dash, "-");
  return append(uuid, Tag::kExact, out);
}

std::string nested_type(const arrow::DataType& type, std::size_t depth) {
  std::string element;
  for (const auto& field : type.fields()) element = sql_type(*field->type(), depth + 1);
  const bool flat_list = type.id() != Type::STRUCT && element != "jsonb" && !element.ends_with("[]");
  return flat_list ? element + "[]" : "jsonb";
}

}  // namespace

std::string sql_type(const arrow::DataType& type, std::size_t depth) {
  if (depth > kMaxNesting) throw std::runtime_error(nested_too_deep());
  switch (type.id()) {
    case Type::BOOL:
      return "boolean";
    case Type::INT8:
    case Type::UINT8:
    case Type::INT16:
      return "smallint";
    case Type::UINT16:
    case Type::INT32:
      return "integer";
    case Type::UINT32:
    case Type::INT64:
      return "bigint";
    case Type::UINT64:
      return "numeric(20,0)";
    case Type::HALF_FLOAT:
    case Type::FLOAT:
      return "real";
    case Type::DOUBLE:
      return "double precision";
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256: {
      const auto& decimal = as<arrow::DecimalType>(type);
      return "numeric(" + std::to_string(decimal.precision()) + "," + std::to_string(decimal.scale()) + ")";
    }
    case Type::NA:
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW:
      return "text";
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY:
      return "bytea";
    case Type::DATE32:
    case Type::DATE64:
      return "date";
    case Type::TIME32:
    case Type::TIME64:
      return "time";
    case Type::TIMESTAMP:
      return as<arrow::TimestampType>(type).timezone().empty() ? "timestamp" : "timestamptz";
    case Type::DURATION:
      return "interval";
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST:
    case Type::MAP:
    case Type::STRUCT:
      return nested_type(type, depth);
    case Type::DICTIONARY:
      return sql_type(*as<arrow::DictionaryType>(type).value_type(), depth + 1);
    case Type::EXTENSION: {
      const auto& extension = as<arrow::ExtensionType>(type);
      if (extension.extension_name() == "arrow.uuid") return "uuid";
      return extension.extension_name() == "arrow.json" ? "jsonb" : sql_type(*extension.storage_type(), depth + 1);
    }
    default:
      throw std::runtime_error("zipper does not read the type " + type.ToString());
  }
}

Tag append_value(const arrow::Array& array, std::int64_t index, std::string& out) {
  if (array.IsNull(index)) return Tag::kNull;
  const arrow::DataType& type = *array.type();
  const auto int32 = [&] { return number_at<std::int32_t>(array, index); };
  const auto int64 = [&] { return number_at<std::int64_t>(array, index); };
  switch (type.id()) {
    case Type::BOOL:
      return append(as<arrow::BooleanArray>(array).Value(index) ? "true" : "false", Tag::kBoolean, out);
    case Type::INT8:
      return append_number(number_at<std::int8_t>(array, index), out);
    case Type::UINT8:
      return append_number(number_at<std::uint8_t>(array, index), out);
    case Type::INT16:
      return append_number(number_at<std::int16_t>(array, index), out);
    case Type::UINT16:
      return append_number(number_at<std::uint16_t>(array, index), out);
    case Type::INT32:
      return append_number(int32(), out);
    case Type::UINT32:
      return append_number(number_at<std::uint32_t>(array, index), out);
    case Type::INT64:
      return append_number(int64(), out);
    case Type::UINT64:
      return append_number(number_at<std::uint64_t>(array, index), out);
    case Type::HALF_FLOAT:
      return append_float(arrow::util::Float16::FromBits(number_at<std::uint16_t>(array, index)).ToFloat(), out);
    case Type::FLOAT:
      return append_float(number_at<float>(array, index), out);
    case Type::DOUBLE:
      return append_float(number_at<double>(array, index), out);
    case Type::DECIMAL32:
      return append_decimal<arrow::Decimal32>(array, index, out);
    case Type::DECIMAL64:
      return append_decimal<arrow::Decimal64>(array, index, out);
    case Type::DECIMAL128:
      return append_decimal<arrow::Decimal128>(array, index, out);
    case Type::DECIMAL256:
      return append_decimal<arrow::Decimal256>(array, index, out);
    case Type::STRING:
      return append(as<arrow::BinaryArray>(array).GetView(index), Tag::kString, out);
    case Type::LARGE_STRING:
      return append(as<arrow::LargeBinaryArray>(array).GetView(index), Tag::kString, out);
    case Type::STRING_VIEW:
      return append(as<arrow::BinaryViewArray>(array).GetView(index), Tag::kString, out);
    case Type::BINARY:
      return append(as<arrow::BinaryArray>(array).GetView(index), Tag::kBytes, out);
    case Type::LARGE_BINARY:
      return append(as<arrow::LargeBinaryArray>(array).GetView(index), Tag::kBytes, out);
    case Type::BINARY_VIEW:
      return append(as<arrow::BinaryViewArray>(array).GetView(index), Tag::kBytes, out);
    case Type::FIXED_SIZE_BINARY:
      return append(as<arrow::FixedSizeBinaryArray>(array).GetView(index), Tag::kBytes, out);
    case Type::DATE32:
      if (!infinity_of(int32()).empty()) return append(infinity_of(int32()), Tag::kExact, out);
      return append(spell_date(int32()), Tag::kExact, out);
    case Type::DATE64:
      return append(spell_date(int64() / 86'400'000), Tag::kExact, out);
    case Type::TIME32:
      return append(spell_time(int32(), unit_of(as<arrow::TimeType>(type).unit())), Tag::kExact, out);
    case Type::TIME64:
      return append(spell_time(int64(), unit_of(as<arrow::TimeType>(type).unit())), Tag::kExact, out);
    case Type::DURATION:
      return append(spell_time(int64(), unit_of(as<arrow::DurationType>(type).unit())), Tag::kExact, out);
    case Type::TIMESTAMP: {
      if (!infinity_of(int64()).empty()) return append(infinity_of(int64()), Tag::kExact, out);
      const auto& timestamp = as<arrow::TimestampType>(type);
      return append(spell_timestamp(int64(), unit_of(timestamp.unit()), !timestamp.timezone().empty()), Tag::kExact,
                    out);
    }
    case Type::LIST:
      return append_list<arrow::ListArray>(array, index, out);
    case Type::LARGE_LIST:
      return append_list<arrow::LargeListArray>(array, index, out);
    case Type::FIXED_SIZE_LIST:
      return append_list<arrow::FixedSizeListArray>(array, index, out);
    case Type::MAP:
      return append_map(as<arrow::MapArray>(array), index, out);
    case Type::STRUCT:
      return append_struct(as<arrow::StructArray>(array), index, out);
    case Type::DICTIONARY: {
      const auto& dictionary = as<arrow::DictionaryArray>(array);
      return append_value(*dictionary.dictionary(), dictionary.GetValueIndex(index), out);
    }
    case Type::EXTENSION:
      return append_extension(as<arrow::ExtensionArray>(array), index, out);
    default:
      throw std::runtime_error("zipper does not read the type " + type.ToString());
  }
}

}  // namespace zipper::cli
