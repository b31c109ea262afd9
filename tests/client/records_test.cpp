// The records follow their table: amid random writes, a new spelling of keys and values, a savepoint, or a dump and
// restore changes nothing that a naive replay predicts. After an erase, no relation holds the key.

#include <ostream>

#include "support/driver.h"
#include "support/server_test.h"
#include "support/spelling.h"

namespace zipper::test {
namespace {

struct Variant {
  std::string name;
  Layout layout;
  Values values;
  unsigned seed;
};

std::ostream& operator<<(std::ostream& out, const Variant& variant) { return out << variant.name; }

// One mix, with disturbances between its steps. Each check returns "" or the first difference.
class Play {
 public:
  Play(Session& db, const Variant& variant, unsigned seed)
      : db_(db),
        dice_(seed),
        now_{Replay(variant.layout.keys, variant.layout.keys_per_scope()),
             Spelling(variant.layout.keys, variant.values, seed % 2 == 0)},
        layout_(spelt(variant.layout)),
        driver_(db, layout_),
        mix_(random_mix(seed, layout_.keys)) {}

  std::string run() {
    send(now_.spelling.create_types() + layout_.create_table());
    for (std::size_t index = 0; index < mix_.size(); ++index) {
      std::string difference = write(mix_[index]);
      if (difference.empty() && index == mix_.size() / 2 && dice_.one_in(4)) restore();
      if (difference.empty()) difference = disturb();
      if (difference.empty()) difference = driver_.check_versions(layout_.table, now_.replay.versions());
      if (!difference.empty()) return difference;
    }
    while (!savepoints_.empty()) end_savepoint(dice_.one_in(2));
    return erase();
  }

  [[nodiscard]] const std::string& script() const { return script_; }

 private:
  struct State {
    Replay replay;
    Spelling spelling;
  };

  Layout spelt(Layout layout) {
    layout.spelling = &now_.spelling;
    layout.source = Source::AllText;
    return layout;
  }

  void note(const std::string& sql) { script_ += sql + ";\n"; }
  void send(const std::string& sql) {
    note(sql);
    db_.run(sql);
  }

  // With a journal, some merges are undone after the table has changed under them.
  std::string write(const Step& step) {
    const Replay before = now_.replay;
    const bool undoes = layout_.journal && step.action == Action::Merge && dice_.one_in(3);
    const std::string last_load = cat("SELECT max(load_id) FROM zipper_journal('", layout_.table, "')");
    const std::string earlier = undoes ? db_.text(last_load) : "";
    note(layout_.statements(step));
    std::string difference = driver_.play_step(step, now_.replay, savepoints_.empty());
    if (!difference.empty() || !undoes || db_.text(last_load) == earlier) return difference;
    send(now_.spelling.change(layout_.table, dice_));
    send(cat("SELECT zipper_undo('", layout_.table, "', (", last_load, "))"));
    now_.replay = before;
    return "";
  }

  std::string disturb() {
    const int roll = dice_.below(12);
    if (roll < 5) send(now_.spelling.change(layout_.table, dice_));
    if (roll == 5 || roll == 6) set_savepoint();
    if ((roll == 7 || roll == 8) && !savepoints_.empty()) end_savepoint(roll == 7);
    // A reject keeps the text that it came with, which would then look like another key.
    if (roll == 9 && !now_.spelling.trades_keys()) reject_a_row();
    return roll == 10 ? erase() : "";
  }

  void set_savepoint() {
    send(savepoints_.empty() ? "BEGIN; SAVEPOINT s" : "SAVEPOINT s");
    savepoints_.push_back(now_);
  }

  void end_savepoint(bool rolls_back) {
    if (rolls_back) now_ = savepoints_.back();
    savepoints_.pop_back();
    send(cat(rolls_back ? "ROLLBACK TO s; " : "", "RELEASE s", savepoints_.empty() ? "; COMMIT" : ""));
  }

  void restore() {
    while (!savepoints_.empty()) end_savepoint(false);
    note("-- dump and restore");
    dump_and_restore();
  }

  // On a day of its own, so that it bears on no snapshot.
  void reject_a_row() {
    const Step step{.rows = {{.key = dice_.below(layout_.keys)}}};
    send(cat(layout_.fill_source(step), "UPDATE stage SET n = 'no number'; SELECT zipper_merge('", layout_.table,
             "', 'stage', '2021-01-01', max_rejected => 1, force => true)"));
  }

  std::string erase() {
    const int key = dice_.below(layout_.keys);
    send(layout_.empty_sources());
    send(cat("SELECT zipper_erase('", layout_.table, "', '{",
             layout_.key == Key::Compound ? cat(R"("tenant": "tenant )", key / 2, "\", ") : "", R"("k": ")",
             now_.spelling.key(key), "\"}')"));
    now_.replay.erase(key);
    const Lines holders = now_.spelling.holders_of(key, db_);
    return holders.empty() ? "" : cat("the erased key is still in ", join(holders));
  }

  Session& db_;
  Dice dice_;
  State now_;
  Layout layout_;
  Driver driver_;
  Mix mix_;
  std::vector<State> savepoints_;
  std::string script_;
};

using Records = testing::TestWithParam<Variant>;

TEST_P(Records, FollowTheirTableThroughAnyChange) {
  Session db(own_database());
  for (unsigned seed = first_seed(GetParam().seed); seed < first_seed(GetParam().seed + 14); ++seed) {
    start_afresh(db);
    Play play(db, GetParam(), seed);
    std::string difference;
    try {
      difference = play.run();
    } catch (const SqlError& error) {
      difference = error.what();
    }
    ASSERT_TRUE(difference.empty()) << "seed " << seed << ": " << abridged(difference + "\nafter\n" + play.script());
  }
}

INSTANTIATE_TEST_SUITE_P(
    Tables, Records,
    testing::Values(Variant{"long_values", {.key = Key::Text}, Values::Long, 100},
                    Variant{"long_values_journal", {.key = Key::Text, .journal = true}, Values::Long, 200},
                    Variant{"labels_compound_key",
                            {.grain = "timestamptz", .bounds = "[)", .key = Key::Compound, .keys = 6},
                            Values::Labels,
                            300},
                    Variant{"labels_journal",
                            {.open_end = "null", .key = Key::Text, .storage = Storage::EndPartitions, .journal = true},
                            Values::Labels,
                            400}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace zipper::test
