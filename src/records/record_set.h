// Records in memory, column by column. Every kind of record is some of a table's values, in their own types, with a few
// fields of zipper's.
#pragma once

#include "pg/memory.h"

namespace zipper {

// The numbers are stored.
enum class Field : std::int8_t {
  // Times of the table:
  kAt = 1,
  kUntil = 2,
  kFirstAt = 3,
  kLastAt = 4,
  kReach = 5,
  // Of the journal's entries, and of rejected rows:
  kPlace = 6,
  kTag = 7,
  kRole = 8,
  kScope = 9,
  kReason = 10,
  kData = 11,
  // Of loads:
  kId = 12,
  kAction = 13,
  kFlags = 14,
  kUndoes = 15,
  kClock = 16,
  kDuration = 17,
  kSource = 18,
  kSourceRows = 19,
  kInserted = 20,
  kUpdated = 21,
  kDeleted = 22,
  kUnchanged = 23,
  kDays = 24,
  kUser = 25,
  kActor = 26,
  kNote = 27,
  kRankedBy = 28,
  kUncompared = 29,
  kFile = 30,
};
inline constexpr int kMostFields = 48;

// What a series holds: a field, a key column by its place in the key, or any other column by its name.
struct Label {
  int number = 0;
  const char* name = nullptr;

  static Label of(Field field) { return {static_cast<int>(field)}; }
  static Label of_key(int place) { return {-1 - place}; }
  static Label of_column(const char* name) { return {0, name}; }

  bool is_field() const { return number > 0; }
  bool is_time() const { return is_field() && number <= static_cast<int>(Field::kReach); }
  bool is_key() const { return number < 0; }
  int key_place() const { return -1 - number; }
  bool operator==(const Label& other) const {
    return number == other.number && (number != 0 || strcmp(name, other.name) == 0);
  }
};

// A lost value is one that a change of the table's definition could not convert.
enum class Cell : std::uint8_t { kAbsent, kNull, kValue, kLost };

// The type in which a column's values are kept: no domain, and text for varchar.
Oid stored_type(Oid type);

// One column of a set of records.
class Series {
 public:
  // Without a type, all its values are lost.
  Series(Label label, Oid type);

  Cell cell(std::size_t record) const { return record < capacity_ ? cells_[record] : Cell::kAbsent; }
  Datum value(std::size_t record) const { return values_[record]; }

  // The value is not copied.
  void set(std::size_t record, Cell cell, Datum value = 0) {
    if (record >= capacity_) reserve(2 * record + 1);
    cells_[record] = cell;
    values_[record] = value;
  }
  void set(std::size_t record, NullableDatum given) {
    set(record, given.isnull ? Cell::kNull : Cell::kValue, given.value);
  }
  void reserve(std::size_t records);

  Label label;
  Oid type;
  int16 length = sizeof(Datum);
  bool by_value = true;
  bool takes_short_header = false;

 private:
  MemoryContext context_ = CurrentMemoryContext;
  std::size_t capacity_ = 0;
  Datum* values_ = nullptr;
  Cell* cells_ = nullptr;
};

class RecordSet {
 public:
  std::size_t size() const { return size_; }
  // Returns the number of the first new record.
  std::size_t add_records(std::size_t count = 1) { return std::exchange(size_, size_ + count); }

  std::span<Series* const> series() const { return series_; }
  Series& add_series(Label label, Oid type);
  // Adds it if it is missing.
  Series& series_for(Label label, Oid type);
  // Tells whether there was one.
  bool remove_series(Label label);

  void set(Field field, std::size_t record, int64 number) {
    field_series(field, INT8OID).set(record, Cell::kValue, Int64GetDatum(number));
  }
  // nullptr leaves the field absent.
  void set(Field field, std::size_t record, const char* words);
  void set(Field field, std::size_t record, Oid type, Datum value) {
    field_series(field, type).set(record, Cell::kValue, value);
  }

  // A restored record may hold anything, so a field of another type counts as absent.
  std::optional<Datum> value(Field field, std::size_t record, Oid type) const {
    const Series* found = fields_.at(static_cast<std::size_t>(field));
    if (found == nullptr || found->type != type || found->cell(record) != Cell::kValue) return std::nullopt;
    return found->value(record);
  }
  int64 number(Field field, std::size_t record, int64 otherwise = 0) const {
    return DatumGetInt64(value(field, record, INT8OID).value_or(Int64GetDatum(otherwise)));
  }
  const char* text(Field field, std::size_t record) const;

 private:
  Series& field_series(Field field, Oid type) {
    Series* found = fields_.at(static_cast<std::size_t>(field));
    return found != nullptr ? *found : add_series(Label::of(field), type);
  }

  MemoryContext context_ = CurrentMemoryContext;
  std::size_t size_ = 0;
  Vector<Series*> series_;
  std::array<Series*, kMostFields> fields_{};
};

}  // namespace zipper
