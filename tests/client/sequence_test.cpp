// On a table with a sequence, a stream gives one history however it is shuffled, repeated and cut into writes.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <ostream>

#include "support/dice.h"
#include "support/server_test.h"
#include "support/spelling.h"

namespace zipper::test {
namespace {

constexpr int kKeys = 6;
constexpr int kDays = 8;
constexpr int kUnranked = -1;

// ZIPPER_TEST_ROUNDS=N plays N times as many.
unsigned seeds(unsigned usual) {
  const char* rounds = std::getenv("ZIPPER_TEST_ROUNDS");
  return usual * (rounds == nullptr ? 1 : static_cast<unsigned>(std::stoul(rounds)));
}

struct Event {
  int key;
  int day;
  int rank;
  std::string value;  // empty for a deletion
};

Lines spelt(const Event& event, const Spelling& spelling) {
  return {spelling.key(event.key), spelling.value(event.value), spelling.tens(event.rank / 10), cat(event.rank % 10)};
}

// The highest event of each key and day, and nothing else, makes the history.
class Model {
 public:
  void observe(const Event& event) {
    Event& winner = winners_.try_emplace({event.key, event.day}, event).first->second;
    if (event.rank >= winner.rank) winner = event;
  }
  void forget(int first, int last) {
    std::erase_if(winners_, [&](const auto& entry) { return entry.second.day >= first && entry.second.day <= last; });
  }
  void erase(int key) {
    std::erase_if(winners_, [&](const auto& entry) { return entry.second.key == key; });
  }
  [[nodiscard]] int highest(int key) const {
    int rank = kUnranked;
    for (const auto& [place, event] : winners_) rank = std::max(rank, event.key == key ? event.rank : kUnranked);
    return rank;
  }

  // A version has the rank of its last observation.
  [[nodiscard]] Lines versions(const Spelling* spelling = nullptr) const {
    Lines lines;
    for (auto first = winners_.begin(); first != winners_.end();) {
      const Event& opener = first->second;
      int rank = 0;
      for (; first != winners_.end() && first->second.key == opener.key && first->second.value == opener.value;
           ++first) {
        rank = first->second.rank;
      }
      const bool is_closed = first != winners_.end() && first->second.key == opener.key;
      if (opener.value.empty()) continue;
      const std::string fields = spelling == nullptr
                                     ? cat(opener.key, "|", opener.value, "|", rank)
                                     : join(spelt({opener.key, opener.day, rank, opener.value}, *spelling), "|");
      lines.push_back(cat(fields, "|", opener.day, "|", is_closed ? cat(first->second.day) : "NULL"));
    }
    return lines;
  }

 private:
  std::map<std::pair<int, int>, Event> winners_;
};

// Ranks mostly rise with the days, but repeat and fall too. Within one key and day they differ.
std::vector<Event> make_stream(Dice& dice) {
  std::vector<Event> events;
  for (int key = 0; key < kKeys; ++key) {
    int rank = 20;
    std::string value = "a";
    for (int day = 1; day <= kDays; ++day) {
      if (dice.one_in(8)) rank = dice.below(40);
      for (int count = dice.below(4); count > 0; --count) {
        if (dice.one_in(2)) value = dice.pick<std::string>({"a", "b", ""});
        events.push_back({key, day, rank, value});
        if (count > 1 || dice.one_in(3)) rank += 1 + dice.below(3);
      }
    }
  }
  return events;
}

struct Variant {
  std::string name;
  std::string setup;
  std::string grain = "date";
  std::string arguments{};
};

std::ostream& operator<<(std::ostream& out, const Variant& variant) { return out << variant.name; }

class Sequence : public ServerTest, public testing::WithParamInterface<Variant> {
 protected:
  void start() {
    model = {};
    db.run(cat("DROP TABLE IF EXISTS t, s; ", GetParam().setup, "; SELECT zipper_track('t', 'k', grain => '",
               GetParam().grain, "', bounds => '[)', open_end => 'null', sequence => 'tens, ones');",
               "CREATE TEMP TABLE s (k text, v text, tens text, ones text, dt date, gone boolean)"));
  }

  static std::string day(int number) { return cat("date '2019-12-31' + ", number); }
  static std::string fields(const Event& event) {
    return cat(event.key, ", nullif('", event.value, "', ''), ", event.rank / 10, ", ", event.rank % 10);
  }

  // An INSERT cannot delete.
  void write(const std::vector<Event>& events, bool inserts, const std::string& mode = "changes") {
    inserts = inserts && std::ranges::none_of(events, [](const Event& event) { return event.value.empty(); });
    Lines rows;
    for (const Event& event : events) {
      model.observe(event);
      rows.push_back(
          cat("(", fields(event), ", ", day(event.day), inserts ? "" : cat(", ", event.value.empty(), " = 1"), ")"));
    }
    db.run(inserts ? cat("INSERT INTO t (k, v, tens, ones, start_date) VALUES ", join(rows))
                   : cat("DELETE FROM s; INSERT INTO s VALUES ", join(rows),
                         "; SELECT zipper_merge('t', 's', date_column => 'dt', deleted_column => 'gone', mode => '",
                         mode, "'", GetParam().arguments, ")"));
  }

  // It lists one event, which need not be the highest, of each key that has any on that day.
  void write_snapshot(const std::vector<Event>& events, int at) {
    std::map<int, Event> listed;
    for (const Event& event : events) {
      if (event.day == at) listed.emplace(event.key, event);
    }
    if (listed.empty()) return;
    std::vector<Event> rows;
    for (int key = 0; key < kKeys; ++key) {
      if (listed.contains(key)) {
        rows.push_back(listed[key]);
      } else {
        model.observe({key, at, kUnranked, ""});
      }
    }
    write(rows, false, "snapshot");
  }

  void deliver(std::vector<Event> events, Dice& dice, bool with_snapshots = false) {
    for (std::size_t repeats = events.size() / 3; repeats > 0; --repeats) events.push_back(dice.pick(events));
    dice.shuffle(events);
    const int most = dice.pick<int>({3, 12, 60});
    for (auto next = events.begin(); next != events.end();) {
      const auto end = next + std::min<std::ptrdiff_t>(1 + dice.below(most), events.end() - next);
      write({next, end}, !dice.one_in(3));
      next = end;
      if (with_snapshots && dice.one_in(4)) write_snapshot(events, 1 + dice.below(kDays));
    }
  }

  Lines stored() {
    return db.rows(
        "SELECT k, v, tens * 10 + ones, start_date::date - date '2019-12-31', end_date::date - date '2019-12-31' "
        "FROM t ORDER BY k, start_date");
  }

  // An undated write counts from the key's highest rank on.
  void check_highest() {
    for (int key = 0; key < kKeys; ++key) {
      const int highest = model.highest(key);
      const auto insert = [&](int rank) {
        return db.run(cat("INSERT INTO t (k, v, tens, ones) VALUES (", fields({key, 0, rank, "new"}), ")"));
      };
      if (highest > 0) {
        ASSERT_EQ(insert(highest - 1), 0) << "key " << key;
      }
      ASSERT_EQ(insert(std::max(highest, 0)), 1) << "key " << key;
    }
  }

  Model model;
};

TEST_P(Sequence, AnyDeliveryGivesOneHistory) {
  for (unsigned seed = 1; seed <= seeds(12); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    start();
    deliver(make_stream(dice), dice, seed % 2 == 0);
    ASSERT_EQ(stored(), model.versions());
    ASSERT_NO_FATAL_FAILURE(check_highest());
  }
}

TEST_P(Sequence, RollbackAndRetractForgetRanks) {
  for (unsigned seed = 101; seed <= 100 + seeds(8); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    start();
    std::vector<Event> events = make_stream(dice);
    deliver(events, dice, seed % 2 == 0);
    for (int round = 0; round < 3; ++round) {
      const int at = 1 + dice.below(kDays);
      const bool retracts = !dice.one_in(3);
      db.run(retracts ? cat("SELECT zipper_retract('t', ", day(at), ")")
                      : cat("SELECT zipper_rollback('t', ", day(at), ", force => true)"));
      model.forget(retracts ? at : at + 1, retracts ? at : kDays);
      ASSERT_EQ(stored(), model.versions());
      dice.shuffle(events);
      deliver({events.begin(), events.begin() + std::ssize(events) / 4}, dice);
      ASSERT_EQ(stored(), model.versions());
    }
    ASSERT_NO_FATAL_FAILURE(check_highest());
  }
}

constexpr const char* kPlain = "CREATE TABLE t (k int, v text, tens int, ones numeric)";

INSTANTIATE_TEST_SUITE_P(
    Tables, Sequence,
    testing::Values(Variant{"plain", kPlain}, Variant{"with_rejects", kPlain, "timestamptz", ", max_rejected => 1"},
                    Variant{"partitions",
                            "CREATE TABLE t (k text, v text, tens int, ones int) PARTITION BY HASH (k);"
                            "CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);"
                            "CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
                            "date", ", unchanged_marker => '?'"}),
    testing::PrintToStringParamName());

// The same streams, while the spelling of keys, values and ranks changes, with savepoints, restores and erases.
class DisturbedSequence : public testing::TestWithParam<bool> {
 protected:
  struct State {
    Model model;
    Spelling spelling;
  };

  void send(const std::string& sql) {
    script += sql + ";\n";
    db.run(sql);
  }

  void write(const std::vector<Event>& events, State& state, bool inserts) {
    inserts = inserts && std::ranges::none_of(events, [](const Event& event) { return event.value.empty(); });
    Lines rows;
    for (const Event& event : events) {
      state.model.observe(event);
      rows.push_back(cat("('", join(spelt(event, state.spelling), "', '"), "', date '2019-12-31' + ", event.day,
                         inserts ? "" : cat(", ", event.value.empty(), " = 1"), ")"));
    }
    send(inserts
             ? cat("INSERT INTO t (k, v, tens, ones, start_date) VALUES ", join(rows))
             : cat("INSERT INTO s VALUES ", join(rows),
                   "; SELECT zipper_merge('t', 's', date_column => 'dt', deleted_column => 'gone'); DELETE FROM s"));
  }

  void check(const State& state) {
    Lines found =
        db.rows("SELECT k, v, tens, ones, start_date - date '2019-12-31', end_date - date '2019-12-31' FROM t");
    Lines expected = state.model.versions(&state.spelling);
    std::ranges::sort(found);
    std::ranges::sort(expected);
    ASSERT_TRUE(found == expected) << abridged(
        cat("found\n", join(found, "\n"), "\ninstead of\n", join(expected, "\n"), "\nafter\n", script));
  }

  void erase(State& state, int key) {
    send(cat("SELECT zipper_erase('t', jsonb_build_object('k', '", state.spelling.key(key), "'))"));
    state.model.erase(key);
    EXPECT_EQ(state.spelling.holders_of(key, db), Lines()) << abridged(script);
  }

  Session db{own_database()};
  std::string script;
};

TEST_P(DisturbedSequence, RanksFollowTheirTable) {
  for (unsigned seed = first_seed(201); seed <= first_seed(200 + seeds(4)); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    Dice dice(seed);
    State state{{}, Spelling(kKeys, seed % 4 < 2 ? Values::Long : Values::Labels, seed % 2 == 0)};
    script.clear();
    start_afresh(db);
    send(cat(state.spelling.create_types(), "CREATE TABLE t (k text, v ", state.spelling.value_type(),
             ", tens tens, ones int); CREATE TABLE s (k text, v text, tens text, ones text, dt date, gone boolean);",
             "SELECT zipper_track('t', 'k', bounds => '[)', open_end => 'null', sequence => 'tens, ones', journal => ",
             GetParam(), " = 1)"));
    const std::vector<Event> events = make_stream(dice);
    constexpr int kWrites = 24;
    for (int count = 0; count < kWrites; ++count) {
      const bool has_savepoint = dice.one_in(3);
      const State saved = state;
      if (has_savepoint) send("BEGIN; SAVEPOINT s");
      std::vector<Event> batch;
      for (int rows = dice.pick<int>({2, 6, 20}); rows > 0; --rows) batch.push_back(dice.pick(events));
      write(batch, state, dice.one_in(2));
      if (dice.one_in(2)) send(state.spelling.change("t", dice));
      if (dice.one_in(8)) erase(state, dice.below(kKeys));
      if (has_savepoint && dice.one_in(2)) {
        send("ROLLBACK TO s");
        state = saved;
      }
      if (has_savepoint) send("COMMIT");
      if (count == kWrites / 2) dump_and_restore();
      ASSERT_NO_FATAL_FAILURE(check(state));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Journal, DisturbedSequence, testing::Bool());

}  // namespace
}  // namespace zipper::test
