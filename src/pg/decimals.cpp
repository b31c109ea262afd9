// The layout is private to numeric.c, but is that of the disk, which pg_upgrade keeps. A small number has the short
// form: a header with its sign, scale and weight, and then groups of four digits. The first counts 10000 ^ weight.
//
//   12345.60   scale 2, weight 1, groups 1 2345 6000
#include "pg/decimals.h"

namespace zipper {
namespace {

constexpr uint16 kFormMask = 0xC000;
constexpr uint16 kShortForm = 0x8000;
constexpr uint16 kNegative = 0x2000;
constexpr int kScaleShift = 7;
constexpr uint16 kNegativeWeight = 0x0040;
constexpr uint16 kWeightMask = 0x003F;
constexpr int kGroupDigits = 4;
constexpr int kGroupBase = 10000;
// Another group fits below this.
constexpr int64 kRoomyLimit = PG_INT64_MAX / kGroupBase - 1;

uint16 half_word_at(const char* bytes) {
  uint16 value = 0;
  memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace

std::optional<core::Decimal> decimal_of(Datum numeric) {
  const char* stored = DatumGetPointer(numeric);
  if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)) return std::nullopt;
  const char* bytes = VARDATA_ANY(stored);
  const uint16 header = half_word_at(bytes);
  if ((header & kFormMask) != kShortForm) return std::nullopt;
  const int weight = (header & kWeightMask) - (header & kNegativeWeight);
  const int groups = static_cast<int>(VARSIZE_ANY_EXHDR(stored) / sizeof(uint16)) - 1;
  const int places = std::max(groups, weight + 1);
  int64 digits = 0;
  for (int place = 1; place <= places; ++place) {
    if (digits > kRoomyLimit) return std::nullopt;
    digits = digits * kGroupBase + (place <= groups ? half_word_at(bytes + place * sizeof(uint16)) : 0);
  }
  return core::Decimal{(header & kNegative) != 0 ? -digits : digits, (places - weight - 1) * kGroupDigits}.shortened();
}

Datum numeric_of(core::Decimal decimal) {
  constexpr std::array<int, kGroupDigits> kPowers{1, 10, 100, 1000};
  const int padding = (kGroupDigits - decimal.scale % kGroupDigits) % kGroupDigits;
  std::array<uint16, 8> parts{};
  std::size_t first = parts.size();
  uint64 rest = std::abs(decimal.digits);
  if (padding > 0) {
    parts[--first] = rest % kPowers[kGroupDigits - padding] * kPowers[padding];
    rest /= kPowers[kGroupDigits - padding];
  }
  for (; rest > 0; rest /= kGroupBase) parts[--first] = rest % kGroupBase;
  int weight = static_cast<int>(parts.size() - first) - 1 - (decimal.scale + padding) / kGroupDigits;
  std::size_t end = parts.size();
  while (end > first && parts[end - 1] == 0) --end;
  if (decimal.digits == 0) weight = 0;
  parts[--first] = kShortForm | (decimal.digits < 0 ? kNegative : 0) | decimal.scale << kScaleShift |
                   (weight & (kNegativeWeight | kWeightMask));

  const std::size_t bytes = (end - first) * sizeof(uint16);
  auto* result = static_cast<varlena*>(palloc(VARHDRSZ + bytes));
  SET_VARSIZE(result, VARHDRSZ + bytes);
  memcpy(VARDATA(result), &parts[first], bytes);
  return PointerGetDatum(result);
}

}  // namespace zipper
