// A record of release 0.1.0 or 0.2.0: a row of one of their tables, as JSON. It holds a table's values as text.
#pragma once

#include "catalog/table.h"
#include "pg/types.h"

namespace zipper {

// In the order of a dump, which is also the order in which they can be converted. The numbers are stored.
enum class OldKind : std::uint8_t { kAdoption, kEvidence, kLayout, kDays, kCommit, kSteps, kLoad, kRank, kReject };

struct OldTable {
  OldKind kind;
  const char* name;
  // The column by which its rows are sorted, and looked up.
  const char* order;
};

inline constexpr auto kOldTables = std::to_array<OldTable>({{OldKind::kAdoption, "adoptions", "at"},
                                                            {OldKind::kEvidence, "evidence", "key_columns"},
                                                            {OldKind::kLayout, "journal_columns", "load_id"},
                                                            {OldKind::kDays, "journal_days", "merge_id"},
                                                            {OldKind::kCommit, "journal_loads", "seq"},
                                                            {OldKind::kSteps, "journal_steps", "load_id"},
                                                            {OldKind::kLoad, "loads", "load_id"},
                                                            {OldKind::kRank, "ranks", "at"},
                                                            {OldKind::kReject, "rejects", "load_id"}});

// Refuses (22023) a name that no release had.
const OldTable& old_table(const char* name);

// 22023. Anyone may send records for a table of their own, so nothing in one is taken on trust.
[[noreturn]] void refuse_old_record();

class OldRecord {
 public:
  explicit OldRecord(Datum jsonb) : fields_(&DatumGetJsonbP(jsonb)->root) {}

  // Whether it is there and not NULL. The others refuse one that is not, unless they say what they give for it.
  bool has(const char* field) const { return find(field) != nullptr; }
  int64 number(const char* field) const;
  Time time(const char* field) const { return Time{number(field)}; }
  bool flag(const char* field) const;
  // As jsonb.
  Datum json(const char* field) const;
  // Through the input function of a built-in type.
  Datum parsed(const char* field, PGFunction input) const;
  // nullptr for NULL.
  const char* text(const char* field) const;
  // A NULL array has no elements, and a NULL element is nullptr.
  std::span<const int64> numbers(const char* field) const;
  std::span<const char* const> texts(const char* field) const;

 private:
  JsonbValue* find(const char* field) const;
  JsonbValue& require(const char* field) const;
  Vector<JsonbValue> elements(const char* field) const;

  JsonbContainer* fields_;
};

// Turns the text of a table's values into values. Text that its column's type no longer takes is *lost*, as after a
// label of an enum was renamed. That must not fail the update, and catching errors is cheapest for many values at once.
class OldValues {
 public:
  explicit OldValues(const Table& table);

  // Notes that parse() is to set this column of `row`, or else `is_lost`. nullptr stands for NULL.
  void expect(int column, const char* text, Row row, bool* is_lost);
  void parse();

 private:
  struct Expected {
    int column;
    const char* text;
    Row row;
    bool* is_lost;
  };

  const Table& table_;
  ValueParser* parsers_;
  bool has_users_type_ = false;
  Vector<Expected> expected_;
};

}  // namespace zipper
