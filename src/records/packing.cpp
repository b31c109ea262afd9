// A batch is the number of records, and then one series after another. Numbers in it take 7 bits to a byte.
//
//   label, and a name if that is 0
//   type, and its shape if it is not built in
//   the size of the rest
//   whether any cell has no value, and if so, 2 bits for each cell
//   values passed by value: the least, a width, and what each is above the least, in that many bytes
//   other values: as in a table's row, without padding
//
// So the keys 1000 to 1255, all seen on one day, take 256 bytes and two short headers.
#include "records/packing.h"

namespace zipper {
namespace {

constexpr int kCellBits = 2;
constexpr int kCellsPerByte = BITS_PER_BYTE / kCellBits;
constexpr int kDigitBits = 7;
constexpr unsigned kMoreDigits = 1U << kDigitBits;

class Output {
 public:
  Output() { initStringInfo(&bytes_); }

  uint8* extend(std::size_t size) {
    enlargeStringInfo(&bytes_, static_cast<int>(std::min(size, MaxAllocSize)));
    return reinterpret_cast<uint8*>(bytes_.data) + std::exchange(bytes_.len, bytes_.len + static_cast<int>(size));
  }
  void bytes(const void* from, std::size_t size) { memcpy(extend(size), from, size); }

  // The sign goes into the lowest bit, which keeps small negative numbers short.
  void number(int64 value) {
    uint64 rest = (static_cast<uint64>(value) << 1) ^ (value < 0 ? ~uint64{0} : 0);
    for (; rest >= kMoreDigits; rest >>= kDigitBits)
      appendStringInfoCharMacro(&bytes_, static_cast<char>(rest | kMoreDigits));
    appendStringInfoCharMacro(&bytes_, static_cast<char>(rest));
  }

  // Writes what `fill` writes after its size, by which a reader can pass over it.
  template <typename Fill>
  void section(const Fill& fill) {
    const int start = bytes_.len;
    extend(sizeof(int32));
    fill();
    const int32 size = bytes_.len - start - static_cast<int>(sizeof(int32));
    memcpy(bytes_.data + start, &size, sizeof(size));
  }

  Datum as_varlena() const {
    SET_VARSIZE(bytes_.data, bytes_.len);
    return PointerGetDatum(bytes_.data);
  }

 private:
  StringInfoData bytes_{};
};

struct Input {
  const uint8* next;
  const uint8* end;

  const uint8* take(std::size_t size) {
    if (size > static_cast<std::size_t>(end - next)) {
      ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("a batch of zipper's records is cut short"));
    }
    return std::exchange(next, next + size);
  }

  int64 number() {
    uint64 value = 0;
    for (int shift = 0; shift < 64; shift += kDigitBits) {
      const uint8 digit = *take(1);
      value |= uint64{digit & (kMoreDigits - 1)} << shift;
      if (digit < kMoreDigits) break;
    }
    return static_cast<int64>((value >> 1) ^ (0 - (value & 1)));
  }

  Input section() {
    int32 size = 0;
    memcpy(&size, take(sizeof(size)), sizeof(size));
    const uint8* start = take(size);
    return {start, start + size};
  }
};

// What a domain, array, range or multirange is made of, or InvalidOid.
Oid inner_type(Oid type) {
  const char kind = get_typtype(type);
  if (kind == TYPTYPE_DOMAIN) return getBaseType(type);
  if (kind == TYPTYPE_RANGE) return get_range_subtype(type);
  return kind == TYPTYPE_MULTIRANGE ? get_multirange_range(type) : get_element_type(type);
}

// A batch is no column, so PostgreSQL lets the types within it be dropped or altered. The shape tells when the bytes of
// a value no longer fit its type: it lists the types that this is made of, through all levels.
void write_shape(Output& output, Oid type) {
  check_stack_depth();
  output.number(type);
  if (type < FirstNormalObjectId) return;
  output.section([&] {
    output.number(get_typlen(type));
    if (const Oid inner = inner_type(type); OidIsValid(inner)) return write_shape(output, inner);
    if (!type_is_rowtype(type)) return;
    TupleDesc attributes = lookup_rowtype_tupdesc_copy(type, -1);
    for (int place = 0; place < attributes->natts; ++place)
      write_shape(output, TupleDescAttr(attributes, place)->atttypid);
  });
}

// Returns the type, or InvalidOid if it has another shape by now. Attributes may have been dropped, or added at the
// end.
Oid read_shape(Input& input) {
  check_stack_depth();
  const auto type = static_cast<Oid>(input.number());
  if (type < FirstNormalObjectId) return type;
  Input shape = input.section();
  if (shape.number() != get_typlen(type)) return InvalidOid;
  if (const Oid inner = inner_type(type); OidIsValid(inner)) return read_shape(shape) == inner ? type : InvalidOid;
  TupleDesc attributes = type_is_rowtype(type) ? lookup_rowtype_tupdesc_copy(type, -1) : nullptr;
  for (int place = 0; shape.next != shape.end; ++place) {
    const Oid stored = read_shape(shape);
    if (attributes == nullptr || place >= attributes->natts) return InvalidOid;
    const FormData_pg_attribute& attribute = *TupleDescAttr(attributes, place);
    if (!attribute.attisdropped && attribute.atttypid != stored) return InvalidOid;
  }
  return type;
}

// The bits of a Datum beyond the type's length are not defined.
int64 as_number(const Series& series, Datum value) {
  const int unused = BITS_PER_BYTE * (static_cast<int>(sizeof(Datum)) - series.length);
  return static_cast<int64>(value << unused) >> unused;
}

struct Spread {
  int64 least = PG_INT64_MAX;
  int width = 0;
  std::size_t values = 0;
  bool is_used = false;
};

Spread spread_of(const Series& series, std::span<const uint32> chosen) {
  Spread spread;
  int64 greatest = PG_INT64_MIN;
  for (const uint32 record : chosen) {
    const Cell cell = series.cell(record);
    spread.is_used = spread.is_used || cell != Cell::kAbsent;
    if (cell != Cell::kValue) continue;
    ++spread.values;
    if (!series.by_value) continue;
    const int64 number = as_number(series, series.value(record));
    spread.least = std::min(spread.least, number);
    greatest = std::max(greatest, number);
  }
  if (greatest < spread.least) return {0, 0, spread.values, spread.is_used};
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64>(greatest) - static_cast<uint64>(spread.least)));
  spread.width = (bits + BITS_PER_BYTE - 1) / BITS_PER_BYTE;
  return spread;
}

void write_cells(Output& output, const Series& series, std::span<const uint32> chosen) {
  const std::size_t size = (chosen.size() + kCellsPerByte - 1) / kCellsPerByte;
  uint8* cells = output.extend(size);
  std::fill_n(cells, size, 0);
  for (std::size_t place = 0; place < chosen.size(); ++place) {
    cells[place / kCellsPerByte] |= static_cast<unsigned>(series.cell(chosen[place]))
                                    << (place % kCellsPerByte * kCellBits);
  }
}

void write_numbers(Output& output, const Series& series, std::span<const uint32> chosen, const Spread& spread) {
  output.number(spread.least);
  output.number(spread.width);
  if (spread.width == 0) return;
  uint8* into = output.extend(spread.values * spread.width);
  for (const uint32 record : chosen) {
    if (series.cell(record) != Cell::kValue) continue;
    uint64 above = static_cast<uint64>(as_number(series, series.value(record))) - static_cast<uint64>(spread.least);
    for (int left = spread.width; left > 0; --left, above >>= BITS_PER_BYTE) *into++ = static_cast<uint8>(above);
  }
}

void write_value(Output& output, const Series& series, const char* value) {
  if (series.length != -1) return output.bytes(value, series.length);
  if (VARATT_IS_EXTERNAL(value))
    value = reinterpret_cast<char*>(detoast_external_attr(reinterpret_cast<varlena*>(const_cast<char*>(value))));
  if (!series.takes_short_header || !VARATT_CAN_MAKE_SHORT(value)) return output.bytes(value, VARSIZE_ANY(value));
  const std::size_t size = VARATT_CONVERTED_SHORT_SIZE(value);
  uint8* into = output.extend(size);
  SET_VARSIZE_SHORT(into, size);
  memcpy(into + VARHDRSZ_SHORT, value + VARHDRSZ, size - VARHDRSZ_SHORT);
}

void write_series(Output& output, const Series& series, std::span<const uint32> chosen) {
  const Spread spread = spread_of(series, chosen);
  if (!spread.is_used) return;
  output.number(series.label.number);
  if (series.label.number == 0) output.bytes(series.label.name, strlen(series.label.name) + 1);
  write_shape(output, series.type);
  output.section([&] {
    output.number(spread.values < chosen.size() ? 1 : 0);
    if (spread.values < chosen.size()) write_cells(output, series, chosen);
    if (series.by_value) return write_numbers(output, series, chosen, spread);
    for (const uint32 record : chosen) {
      if (series.cell(record) == Cell::kValue) write_value(output, series, DatumGetPointer(series.value(record)));
    }
  });
}

// Only a value with a short header may stay where it is, as the others must be aligned.
Datum read_value(Input& input, const Series& series) {
  std::size_t size = series.length;
  if (series.length == -1) {
    if (VARATT_IS_1B(Input(input).take(1))) return PointerGetDatum(input.take(VARSIZE_1B(input.next)));
    varattrib_4b header{};
    memcpy(&header, Input(input).take(VARHDRSZ), VARHDRSZ);
    size = VARSIZE_4B(&header);
  }
  const uint8* value = input.take(size);
  return PointerGetDatum(memcpy(palloc(size), value, size));
}

void read_series(Input input, Series& series, std::size_t count) {
  const uint8* cells = input.number() != 0 ? input.take((count + kCellsPerByte - 1) / kCellsPerByte) : nullptr;
  const bool has_numbers = series.by_value && OidIsValid(series.type);
  const auto least = static_cast<uint64>(has_numbers ? input.number() : 0);
  const int64 width = has_numbers ? input.number() : 0;
  series.reserve(count);
  for (std::size_t record = 0; record < count; ++record) {
    const Cell cell =
        cells == nullptr ? Cell::kValue
                         : static_cast<Cell>(cells[record / kCellsPerByte] >> (record % kCellsPerByte * kCellBits) & 3);
    if (cell != Cell::kValue) {
      series.set(record, cell);
    } else if (has_numbers) {
      const uint8* bytes = input.take(width);
      uint64 above = 0;
      for (int64 place = width; place-- > 0;) above = above << BITS_PER_BYTE | bytes[place];
      series.set(record, cell, least + above);
    } else {
      const bool is_readable = OidIsValid(series.type);
      series.set(record, is_readable ? cell : Cell::kLost, is_readable ? read_value(input, series) : 0);
    }
  }
}

}  // namespace

std::span<uint32> all_of(std::size_t count) {
  const std::span numbers(make_array<uint32>(count), count);
  for (uint32 record = 0; record < count; ++record) numbers[record] = record;
  return numbers;
}

int packed_width(const Series& series, std::span<const uint32> chosen) { return spread_of(series, chosen).width; }

Datum pack(const RecordSet& records, std::span<const uint32> chosen) {
  Output output;
  output.extend(VARHDRSZ);
  output.number(std::ssize(chosen));
  for (const Series* series : records.series()) write_series(output, *series, chosen);
  return output.as_varlena();
}

Datum pack(const RecordSet& records) { return pack(records, all_of(records.size())); }

RecordSet& unpack(Datum batch) {
  const varlena* whole = PG_DETOAST_DATUM_PACKED(batch);
  const auto* start = reinterpret_cast<const uint8*>(VARDATA_ANY(whole));
  Input input{start, start + VARSIZE_ANY_EXHDR(whole)};
  RecordSet& records = *make<RecordSet>();
  records.add_records(input.number());
  while (input.next != input.end) {
    Label label{static_cast<int>(input.number())};
    if (label.number == 0) {
      label.name = reinterpret_cast<const char*>(input.next);
      input.take(strnlen(label.name, input.end - input.next) + 1);
    }
    Series& series = records.add_series(label, read_shape(input));
    read_series(input.section(), series, records.size());
  }
  return records;
}

}  // namespace zipper
