#include "cli/arrow/orc_cells.h"

#include <stdexcept>

#include "cli/arrow/cell_text.h"

namespace zipper::cli {
namespace {

using arrow_protocol::Tag;

template <typename Batch>
const Batch& as(const orc::ColumnVectorBatch& batch) {
  return dynamic_cast<const Batch&>(batch);
}

// A damaged file can give any offset.
template <typename Value>
const Value& at(const orc::DataBuffer<Value>& buffer, std::uint64_t index) {
  if (index >= buffer.size()) throw std::runtime_error("a list is longer than its values");
  return buffer.data()[index];
}

void append_json(const orc::Type& type, const orc::ColumnVectorBatch& batch, std::uint64_t index, std::string& out) {
  append_as_json([&](std::string& text) { return append_orc_value(type, batch, index, text); }, out);
}

Tag append_timestamp(const orc::TimestampVectorBatch& batch, std::uint64_t index, bool utc, std::string& out) {
  constexpr std::int64_t kBillion = 1'000'000'000;
  const std::int64_t nanoseconds = at(batch.nanoseconds, index);
  if (nanoseconds <= -kBillion || nanoseconds >= kBillion) throw std::runtime_error("a timestamp is damaged");
  // Some writers count the fraction of a time before 1970 backwards.
  const std::int64_t borrowed = nanoseconds < 0 ? 1 : 0;
  std::string text = spell_timestamp(at(batch.data, index) - borrowed, TimeUnit::kSecond, utc);
  constexpr std::size_t kClockBytes = std::string_view("00:00:00").size();
  const std::string fraction = spell_time(nanoseconds + borrowed * kBillion, TimeUnit::kNano).substr(kClockBytes);
  return append(text.insert(text.find(' ') + 1 + kClockBytes, fraction), Tag::kExact, out);
}

Tag append_decimal(const orc::ColumnVectorBatch& batch, std::uint64_t index, std::string& out) {
  if (const auto* small = dynamic_cast<const orc::Decimal64VectorBatch*>(&batch)) {
    return append(spell_decimal(std::to_string(at(small->values, index)), small->scale), Tag::kNumber, out);
  }
  const auto& large = as<orc::Decimal128VectorBatch>(batch);
  return append(spell_decimal(at(large.values, index).toString(), large.scale), Tag::kNumber, out);
}

Tag append_list(const orc::Type& type, const orc::ListVectorBatch& list, std::uint64_t index, std::string& out) {
  out += '[';
  for (std::int64_t item = at(list.offsets, index); item < at(list.offsets, index + 1); ++item) {
    if (item > at(list.offsets, index)) out += ',';
    append_json(*type.getSubtype(0), *list.elements, item, out);
  }
  return append("]", Tag::kNested, out);
}

Tag append_map(const orc::Type& type, const orc::MapVectorBatch& map, std::uint64_t index, std::string& out) {
  out += '{';
  for (std::int64_t item = at(map.offsets, index); item < at(map.offsets, index + 1); ++item) {
    if (item > at(map.offsets, index)) out += ',';
    append_as_name([&](std::string& name) { return append_orc_value(*type.getSubtype(0), *map.keys, item, name); },
                   out);
    append_json(*type.getSubtype(1), *map.elements, item, out);
  }
  return append("}", Tag::kNested, out);
}

Tag append_struct(const orc::Type& type, const orc::StructVectorBatch& batch, std::uint64_t index, std::string& out) {
  out += '{';
  for (std::uint64_t field = 0; field < type.getSubtypeCount(); ++field) {
    if (field > 0) out += ',';
    out += json_string(type.getFieldName(field)) + ':';
    append_json(*type.getSubtype(field), *batch.fields.at(field), index, out);
  }
  return append("}", Tag::kNested, out);
}

}  // namespace

Tag append_orc_value(const orc::Type& type, const orc::ColumnVectorBatch& batch, std::uint64_t index,
                     std::string& out) {
  if (batch.hasNulls && at(batch.notNull, index) == 0) return Tag::kNull;
  const auto whole = [&] { return at(as<orc::LongVectorBatch>(batch).data, index); };
  switch (type.getKind()) {
    case orc::BOOLEAN:
      return append(whole() != 0 ? "true" : "false", Tag::kBoolean, out);
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT:
    case orc::LONG:
      return append_number(whole(), out);
    case orc::FLOAT:
      return append_float(static_cast<float>(at(as<orc::DoubleVectorBatch>(batch).data, index)), out);
    case orc::DOUBLE:
      return append_float(at(as<orc::DoubleVectorBatch>(batch).data, index), out);
    case orc::DECIMAL:
      return append_decimal(batch, index, out);
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
    case orc::BINARY: {
      const auto& strings = as<orc::StringVectorBatch>(batch);
      const std::string_view text(at(strings.data, index), at(strings.length, index));
      return append(text, type.getKind() == orc::BINARY ? Tag::kBytes : Tag::kString, out);
    }
    case orc::DATE:
      return append(spell_date(whole()), Tag::kExact, out);
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return append_timestamp(as<orc::TimestampVectorBatch>(batch), index, type.getKind() != orc::TIMESTAMP, out);
    case orc::LIST:
      return append_list(type, as<orc::ListVectorBatch>(batch), index, out);
    case orc::MAP:
      return append_map(type, as<orc::MapVectorBatch>(batch), index, out);
    case orc::STRUCT:
      return append_struct(type, as<orc::StructVectorBatch>(batch), index, out);
    default:
      throw std::runtime_error("zipper does not read the type " + type.toString());
  }
}

}  // namespace zipper::cli
