#include "merge/value_forms.h"

#include "pg/decimals.h"
#include "pg/types.h"

extern "C" {
#include <utils/uuid.h>
}

namespace zipper {
namespace {

using core::ValueForm;

// These read back what they print, under the settings of the command.
constexpr std::array<Oid, 10> kPrintedTypes{BPCHAROID, BYTEAOID,  JSONOID, JSONBOID, INTERVALOID,
                                            TIMEOID,   TIMETZOID, INETOID, CIDROID,  MACADDROID};

std::optional<ValueForm> form_of_scalar(Oid type) {
  switch (type) {
    case TEXTOID:
    case VARCHAROID:
      return ValueForm::kText;
    case UUIDOID:
      return ValueForm::kUuid;
    case BOOLOID:
      return ValueForm::kBoolean;
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return ValueForm::kInteger;
    case NUMERICOID:
      return ValueForm::kDecimal;
    case FLOAT4OID:
      return ValueForm::kReal;
    case FLOAT8OID:
      return ValueForm::kDouble;
    case DATEOID:
      return ValueForm::kDate;
    case TIMESTAMPOID:
      return ValueForm::kTimestamp;
    case TIMESTAMPTZOID:
      return ValueForm::kInstant;
    default:
      if (std::ranges::count(kPrintedTypes, type) > 0 || type_is_enum(type)) return ValueForm::kOutput;
      return std::nullopt;
  }
}

void require_range(bool holds, int code, Oid type) {
  if (!holds) ereport(ERROR, errcode(code), errmsg("a value is out of range for type %s", format_type_be(type)));
}

// Nothing for a type that might read the text of a stored value as another value, or refuse it. A stored value need
// not meet a domain's constraint that is NOT VALID, or whose function has changed.
std::optional<ValueForm> form_of(Oid type) {
  if (get_typtype(type) == TYPTYPE_DOMAIN && DomainHasConstraints(type)) return std::nullopt;
  const Oid base = getBaseType(type);
  const Oid element = get_element_type(base);
  if (!OidIsValid(element)) return form_of_scalar(base);
  const std::optional<ValueForm> form = form_of_scalar(element);
  // How exactly a float is printed, and whether NULL is read as such, depends on settings.
  if (!form || form == ValueForm::kReal || form == ValueForm::kDouble || !Array_nulls) return std::nullopt;
  return ValueForm::kOutput;
}

}  // namespace

Datum value_of(uint64 word, Oid type) {
  const auto number = static_cast<int64>(word);
  constexpr int kBadNumber = ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE;
  switch (type) {
    case BOOLOID:
      return BoolGetDatum(word != 0);
    case INT2OID:
      require_range(std::in_range<int16>(number), kBadNumber, type);
      return Int16GetDatum(static_cast<int16>(number));
    case INT4OID:
      require_range(std::in_range<int32>(number), kBadNumber, type);
      return Int32GetDatum(static_cast<int32>(number));
    case INT8OID:
      return Int64GetDatum(number);
    case NUMERICOID:
      return numeric_of(core::Decimal::from_word(word));
    case FLOAT4OID:
      return Float4GetDatum(static_cast<float>(std::bit_cast<double>(word)));
    case FLOAT8OID:
      return Float8GetDatum(std::bit_cast<double>(word));
    case DATEOID:
      require_range(IS_VALID_DATE(number), ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, type);
      return DateADTGetDatum(static_cast<DateADT>(number));
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      require_range(IS_VALID_TIMESTAMP(number), ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, type);
      return TimestampGetDatum(number);
    default:
      ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
              errmsg("a value of type %s must be sent as text", format_type_be(type)));
  }
}

RowDigester::RowDigester(const Table& table)
    : table_(table), key_(make_array<core::Digest>(core::RowHasher::kMaxWords)) {
  if (!pg_strong_random(key_, core::RowHasher::kKeyBytes)) elog(ERROR, "could not draw a random key");
}

bool RowDigester::add_column(int column) {
  if (column == kNoColumn) {
    forms_.push_back(ValueForm::kUnread);
    return true;
  }
  const FormData_pg_attribute& attribute = table_.attribute(column);
  const std::optional<ValueForm> form = form_of(attribute.atttypid);
  if (!form) return false;
  FmgrInfo* output = nullptr;
  if (form == ValueForm::kOutput) fmgr_info(output_function(attribute.atttypid), output = make<FmgrInfo>());
  forms_.push_back(*form);
  parts_.push_back({column, *form, attribute.attlen, output});
  return true;
}

inline bool RowDigester::add_value(core::RowHasher& hasher, const Part& part, Datum value) {
  switch (part.form) {
    case ValueForm::kText: {
      const auto* text = reinterpret_cast<const varlena*>(DatumGetPointer(value));
      if (VARATT_IS_EXTERNAL(text) || VARATT_IS_COMPRESSED(text)) {
        if (toast_raw_datum_size(value) > core::RowHasher::kMaxWords * sizeof(uint64)) return false;
        text = PG_DETOAST_DATUM_PACKED(value);
      }
      return hasher.add_bytes({VARDATA_ANY(text), VARSIZE_ANY_EXHDR(text)});
    }
    case ValueForm::kOutput:
      return hasher.add_bytes(OutputFunctionCall(part.output, value));
    case ValueForm::kUuid:
      return hasher.add_bytes({DatumGetPointer(value), UUID_LEN});
    case ValueForm::kBoolean:
      return hasher.add_word(DatumGetBool(value) ? 1 : 0);
    case ValueForm::kDecimal: {
      const std::optional<core::Decimal> decimal = decimal_of(value);
      const std::optional<uint64> word = decimal ? decimal->to_word() : std::nullopt;
      return word && hasher.add_word(*word);
    }
    case ValueForm::kReal:
      return hasher.add_word(std::bit_cast<uint64>(static_cast<double>(DatumGetFloat4(value))));
    case ValueForm::kDouble:
      return hasher.add_word(std::bit_cast<uint64>(DatumGetFloat8(value)));
    default:
      if (part.length == sizeof(int64)) return hasher.add_word(DatumGetInt64(value));
      return hasher.add_word(part.length == sizeof(int32) ? DatumGetInt32(value) : DatumGetInt16(value));
  }
}

// In one piece, the sums stay in registers.
[[gnu::flatten]] core::Digest RowDigester::digest_of(Row row) const {
  core::RowHasher hasher(key_);
  for (const Part& part : parts_) {
    if (!(row.nulls[part.column] ? hasher.add_null() : add_value(hasher, part, row.values[part.column]))) {
      return core::kNoDigest;
    }
  }
  return hasher.finish();
}

Vector<core::ZoneSpan> zone_spans() {
  constexpr int64 kCentury = int64{36525} * SECS_PER_DAY;
  constexpr int64 kEpochGap = int64{POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE} * SECS_PER_DAY;
  Vector<core::ZoneSpan> spans;
  int64 from = -kCentury;
  while (from < kCentury) {
    const pg_time_t time = from + kEpochGap;
    pg_time_t next = 0;
    long before = 0;
    long after = 0;
    int is_summer = 0;
    const int found = pg_next_dst_boundary(&time, &before, &is_summer, &next, &after, &is_summer, session_timezone);
    if (found < 0 || (found > 0 && next <= time)) break;
    spans.push_back({from, before});
    from = found > 0 ? next - kEpochGap : kCentury;
  }
  spans.push_back({from, 0});
  return spans;
}

}  // namespace zipper
