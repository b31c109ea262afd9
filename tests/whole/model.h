// A naive model of a tracked table: the list of its loads, which is played anew, key by key, without the undone ones.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace zipper::test {

inline constexpr int kKeys = 6;
inline constexpr int kKeysPerShop = 2;

// Times are numbered: the days of the past, today, and then the readings of the clock.
inline constexpr int kToday = 100;
inline constexpr int kForever = 99999;

// A cell holds a small number, or one of these.
inline constexpr int kNull = -1;
inline constexpr int kKept = -2;     // the row says "as before"
inline constexpr int kLacking = -3;  // its source has no such column

// By the columns' numbers. A row has the default in each column that was added after it.
using Cells = std::map<int, int>;

struct Row {
  int key = 0;
  int day = 0;
  Cells cells{};
  int rank = 0;
  bool deletes = false;
  bool is_bad = false;
};

struct Load {
  enum class Kind : std::uint8_t {
    kSnapshot,
    kIncrement,
    kLog,
    kExtract,
    kFullExtract,
    kInsert,
    kUpdate,
    kDelete,
    kRollback,
    kRetract,
    kCompact,
    kUndo,
  };
  enum class Gaps : std::uint8_t { kNone, kPartial, kNulls, kMarker };

  Kind kind;
  // Those of its snapshots, or the one of an extract, an increment, a rollback or a retraction.
  std::set<int> days{};
  // A key's rows of one day come in the order of their ranks.
  std::vector<Row> rows{};
  Gaps gaps = Gaps::kNone;
  bool is_dated = true;
  // For a snapshot with a scope: the shops of its rows.
  std::set<int> shops{};
  std::size_t undoes = 0;

  // The step that made it, which is its note in the journal.
  int step = 0;
  bool is_in_journal = false;
  // The journal has been trimmed up to this load.
  bool is_last_trimmed = false;

  [[nodiscard]] int day() const { return *days.begin(); }
  [[nodiscard]] bool is_extract() const { return kind == Kind::kExtract || kind == Kind::kFullExtract; }
  [[nodiscard]] bool is_merge() const { return kind < Kind::kInsert; }
};

struct Version {
  int key = 0;
  int from = 0;
  int until = kForever;
  // One for each column, in the order of their numbers.
  std::vector<int> values{};

  bool operator==(const Version&) const = default;
};
using History = std::vector<Version>;

// By key and start.
History sorted(History history);
// As far as it lies at or after that time.
History since(int time, const History& history);
// With equal neighbours joined.
History compacted(const History& history);

// The model throws this where the manual leaves the result open. The test then takes another step instead.
struct LeftOpen {};

struct Model {
  // The compared columns that the table has now, each with its default.
  Cells defaults;
  bool has_sequence = false;
  std::vector<Load> loads{};
  int pruned_before = 0;

  // From the pruned time on, after all loads or the first few.
  [[nodiscard]] History history(std::optional<std::size_t> count = {}) const;
  [[nodiscard]] int rejects() const;
  // For each of the first loads, whether it is not undone by one of them.
  [[nodiscard]] std::vector<bool> counting(std::size_t count) const;

  void erase(int key);

  // What each load says of the key, for a reader.
  [[nodiscard]] std::string account_of(int key) const;
};

}  // namespace zipper::test
