// Rows that leave values out, shuffled and repeated, against a model that fills them in one by one in their true order.
#include <algorithm>
#include <array>
#include <optional>

#include "support/dice.h"
#include "support/server_test.h"

namespace zipper::test {
namespace {

constexpr int kKeys = 3;
constexpr int kDays = 6;
constexpr unsigned kScenarios = 100;

constexpr const char* kTables = R"(
    SET synchronous_commit = off; SET client_min_messages = error; SET jit = off;
    CREATE FUNCTION day(n int) RETURNS date LANGUAGE sql IMMUTABLE RETURN date '2020-01-01' + n;
    CREATE TABLE t (k int, v text, w text DEFAULT 'd', seen text, name text, n int);
    CREATE TABLE s (k int, v text, w text, seen text, name text, n int, gone boolean, dt date);
    CREATE VIEW no_w AS SELECT k, v, name, n, gone, dt FROM s)";

constexpr const char* kHistory = R"(
    SELECT coalesce(string_agg(concat(k, coalesce(v, '_'), coalesce(w, '_'), coalesce(seen, '_'), coalesce(name, '_'),
                                      start_date - day(0), '-', least(end_date + 1 - day(0), 9), ' '), '' ORDER BY k, start_date), '')
    FROM t)";

// How a load's rows leave values out. With kPartial they lack w and seen.
enum class Style { kInsert, kWhole, kPartial, kNulls, kMarker };

// One letter for each of v, w, seen and name. A '?' is kept, and a '_' is NULL.
using Values = std::array<char, 4>;

struct Event {
  int key;
  int day;
  int rank;
  Style style;
  // Nothing for a deletion.
  std::optional<Values> values;
};

struct Load {
  Style style;
  bool is_snapshot;
  std::vector<Event> events;
};

struct Variant {
  const char* name;
  const char* settings;
  bool has_sequence;
  bool has_uncompared;
};

std::string row_of(const Event& event) {
  std::string row = cat(event.key);
  for (const char value : event.values.value_or(Values{'_', '_', '_', '_'})) {
    const bool is_null = value == '_' || (value == '?' && event.style != Style::kMarker);
    row += is_null ? ", NULL" : cat(", '", std::string(1, value), "'");
  }
  return cat(row, ", ", event.rank);
}

std::string sql_of(const Load& load) {
  std::string sql = "DELETE FROM s;";
  for (const Event& event : load.events) {
    if (load.style == Style::kInsert) {
      sql += cat("INSERT INTO t VALUES (", row_of(event), ", day(", event.day, "));");
    } else if (event.values || !load.is_snapshot) {
      sql += cat("INSERT INTO s VALUES (", row_of(event), ", ", event.values ? "false" : "true", ", day(", event.day,
                 "));");
    }
  }
  if (load.style == Style::kInsert) return sql;
  const std::array options{"", "", "partial => true, ", "ignore_nulls => true, ", "unchanged_marker => '?', "};
  return cat(sql, "SELECT zipper_merge('t', '", load.style == Style::kPartial ? "no_w" : "s", "', ",
             load.is_snapshot ? cat("day(", load.events.front().day, "), 'snapshot', ") : "",
             options.at(static_cast<std::size_t>(load.style)),
             "date_column => 'dt', deleted_column => 'gone', force => true)");
}

class Scenario {
 public:
  Scenario(unsigned seed, const Variant& variant) : dice_(seed), variant_(variant) {
    for (int day = 0; day < kDays; ++day) {
      if (dice_.one_in(5)) {
        add_snapshot(day);
      } else {
        for (int key = 0; key < kKeys; ++key) add_changes(key, day);
      }
    }
    for (int count = loads_.empty() ? 0 : dice_.below(3); count > 0; --count) loads_.push_back(dice_.pick(loads_));
    dice_.shuffle(loads_);
  }

  [[nodiscard]] const std::vector<Load>& loads() const { return loads_; }

  [[nodiscard]] std::string history(int retracted_day = -1) const {
    std::string text;
    for (int key = 0; key < kKeys; ++key) text += history_of(key, retracted_day);
    return text;
  }

 private:
  Style any_style() { return dice_.pick<Style>({Style::kWhole, Style::kPartial, Style::kNulls, Style::kMarker}); }

  Event add_event(int key, int day, Style style, bool deletes) {
    Values values{};
    for (char& value : values) {
      const bool is_kept = (style == Style::kNulls || style == Style::kMarker) && dice_.one_in(2);
      value = is_kept ? '?' : dice_.pick<char>({'a', 'a', 'b'});
    }
    if (style == Style::kPartial) values[1] = values[2] = '?';
    const int rank = static_cast<int>(events_.size());
    return events_.emplace_back(Event{key, day, rank, style, deletes ? std::nullopt : std::optional(values)});
  }

  void add_snapshot(int day) {
    Load load{any_style(), true, {}};
    for (int key = 0; key < kKeys; ++key) load.events.push_back(add_event(key, day, load.style, dice_.one_in(5)));
    loads_.push_back(load);
  }

  // A row that a deletion of its own day replaces still overwrites a column, if it comes first. So there is none.
  void add_changes(int key, int day) {
    const int count = dice_.below(variant_.has_sequence ? 4 : 2);
    for (int index = 0; index < count; ++index) {
      const Style style = dice_.one_in(6) ? Style::kInsert : any_style();
      const bool deletes = style != Style::kInsert && (index == 0 || !variant_.has_uncompared) && dice_.one_in(7);
      const auto fits = [&](const Load& load) { return load.style == style && !load.is_snapshot && dice_.one_in(2); };
      const auto found = std::ranges::find_if(loads_, fits);
      Load& load = found != loads_.end() ? *found : loads_.emplace_back(Load{style, false, {}});
      load.events.push_back(add_event(key, day, style, deletes));
    }
  }

  static std::optional<Values> after(const Event& event, const std::optional<Values>& before) {
    std::optional<Values> values = event.values;
    for (std::size_t column = 0; values && column < values->size(); ++column) {
      const char fallback = event.style == Style::kPartial && column == 1 ? 'd' : '_';
      if ((*values)[column] == '?') (*values)[column] = before ? (*before)[column] : fallback;
    }
    return values;
  }

  [[nodiscard]] std::string history_of(int key, int retracted_day) const {
    std::array<std::optional<Values>, kDays> days;
    std::optional<Values> held;
    char last_name = '_';
    for (int day = 0; day < kDays; ++day) {
      for (const Event& event : events_) {
        if (event.key == key && event.day == day && day != retracted_day) held = after(event, held);
      }
      days.at(static_cast<std::size_t>(day)) = held;
      if (held) last_name = (*held)[3];
    }
    const auto same = [&](const Values& left, const std::optional<Values>& right) {
      return right && std::equal(left.begin(), left.begin() + (variant_.has_uncompared ? 2 : 4), right->begin());
    };
    std::string text;
    for (std::size_t start = 0, end = 1; start < days.size(); start = end++) {
      const std::optional<Values> first = days.at(start);
      if (!first) continue;
      while (end < days.size() && same(*first, days.at(end))) ++end;
      Values values = days.at(end - 1).value_or(*first);
      if (variant_.has_uncompared) values[3] = last_name;
      text += cat(key, std::string(values.begin(), values.end()), start, "-", end == days.size() ? 9 : end, " ");
    }
    return text;
  }

  Dice dice_;
  const Variant& variant_;
  // In their true order.
  std::vector<Event> events_;
  std::vector<Load> loads_;
};

struct PartialRows : ServerTest, testing::WithParamInterface<Variant> {};

TEST_P(PartialRows, GiveOneHistoryInAnyOrder) {
  db.run(cat(kTables, "; SELECT zipper_track('t', 'k', ", GetParam().settings, ")"));
  const unsigned first = first_seed(0);
  for (unsigned seed = first; seed < first + kScenarios; ++seed) {
    const Scenario scenario(seed, GetParam());
    std::string script;
    for (const Load& load : scenario.loads()) {
      script += sql_of(load) + "\n";
      ASSERT_EQ(db.failure(sql_of(load)), "") << "seed " << seed << "\n" << script;
    }
    ASSERT_EQ(db.text(kHistory), scenario.history()) << "seed " << seed << "\n" << script;
    if (!GetParam().has_uncompared) {
      const int day = static_cast<int>(seed) % kDays;
      db.run(cat("SELECT zipper_retract('t', day(", day, "))"));
      ASSERT_EQ(db.text(kHistory), scenario.history(day)) << "seed " << seed << ", retracted " << day << "\n" << script;
    }
    db.run("SELECT zipper_rollback('t', '-infinity', force => true)");
    db.run("SELECT zipper_trim_journal('t', 'infinity')");
  }
}

INSTANTIATE_TEST_SUITE_P(Journal, PartialRows,
                         testing::Values(Variant{"plain", "ignore => 'n'", false, false},
                                         Variant{"sequence", "sequence => 'n'", true, false},
                                         Variant{"uncompared", "ignore => 'seen, n', overwrite => 'name'", false, true},
                                         Variant{"all", "ignore => 'seen', overwrite => 'name', sequence => 'n'", true,
                                                 true}),
                         [](const testing::TestParamInfo<Variant>& info) { return info.param.name; });

}  // namespace
}  // namespace zipper::test
