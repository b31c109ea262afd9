#include "life.h"

#include <algorithm>

#include "inventor.h"

namespace zipper::test {
namespace {

using Kind = Load::Kind;

constexpr int kSteps = 80;

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

std::string drawn(const History& history, int key) {
  std::string text;
  for (const Version& version : history) {
    if (version.key != key) continue;
    Lines values;
    for (const int value : version.values) values.push_back(value == kNull ? "null" : cat(value));
    text +=
        cat(" ", version.from, "-", version.until == kForever ? "" : cat(version.until), " (", join(values, " "), ")");
  }
  return text;
}

// The earliest time that it speaks of. An extract's rows may be dated in a time that was pruned.
int first_day(const Load& load) {
  int first = load.days.empty() ? kForever : load.day();
  for (const Row& row : load.rows) first = std::min(first, load.is_extract() ? first : row.day);
  return first;
}

// The manual does not say whether such a shop is in a snapshot's scope.
bool has_shop_of_bad_rows(const Load& load) {
  std::set<int> shops = load.shops;
  for (const Row& row : load.rows) {
    if (!row.is_bad) shops.erase(row.key / kKeysPerShop);
  }
  return !shops.empty();
}

}  // namespace

// Any six seeds in a row have each kind of subscriber with and without extracts.
Life::Life(unsigned seed, Tally& tally)
    : dice_(seed),
      tally_(tally),
      has_extracts_(seed % 2 == 1),
      has_undated_(!dice_.one_in(4)),
      databases_(seed, seed % 3 != 0),
      state_{Table(dice_, seed % 4 >= 2), {.defaults = {}, .has_sequence = seed % 4 >= 2}} {
  state_.model.defaults = state_.table.defaults();
}

const std::vector<Life::Move>& Life::moves() {
  const auto load = [](Kind kind) { return [kind](Life& life) { return life.plan_load(kind); }; };
  const auto ddl = [](const std::string& sql) { return Step{.sql = sql, .is_ddl = true}; };
  const auto followed = [](std::string (Followed::*step)(Dice&, int), bool is_ddl = false) {
    return
        [=](Life& life) { return Step{.sql = (life.state_.followed.*step)(life.dice_, life.now()), .is_ddl = is_ddl}; };
  };
  static const std::vector<Move> all{
      {"snapshot", 10, load(Kind::kSnapshot)},
      {"increment", 8, load(Kind::kIncrement)},
      {"dated log", 8, load(Kind::kLog)},
      {"extract", 8, load(Kind::kExtract)},
      {"full extract", 12, load(Kind::kFullExtract)},
      {"repeat", 4, &Life::plan_repeat},
      {"INSERT", 8, load(Kind::kInsert)},
      {"UPDATE", 3, load(Kind::kUpdate)},
      {"DELETE", 3, load(Kind::kDelete)},
      {"rollback", 3, load(Kind::kRollback)},
      {"retract", 3, load(Kind::kRetract)},
      {"compact", 3, load(Kind::kCompact)},
      {"undo", 16, load(Kind::kUndo)},
      {"prune", 3, &Life::plan_prune},
      {"erase", 2, &Life::plan_erase},
      {"add column", 3, &Life::plan_add_column},
      {"drop column", 4, &Life::plan_drop_column},
      {"rename column", 2, [=](Life& life) { return ddl(life.state_.table.rename_column(life.step_, life.dice_)); }},
      {"retype column", 2, [=](Life& life) { return ddl(life.state_.table.retype_column(life.dice_)); }},
      {"retype key or rename labels", 3, [=](Life& life) { return ddl(life.state_.table.respell(life.dice_)); }},
      {"rename table", 2, [=](Life& life) { return ddl(life.state_.table.rename(life.step_)); }},
      {"followed: write", 8, followed(&Followed::write)},
      {"followed: restore", 2, followed(&Followed::restore)},
      {"followed: alter", 2, followed(&Followed::alter, true)},
      {"followed: prune", 2, followed(&Followed::prune)},
      {"followed: erase", 2, followed(&Followed::erase)}};
  return all;
}

Lines Life::expected_events() {
  Lines events{"late rows",        "deletions",       "ranked rows",      "partial rows",    "rejects",
               "undated load",     "undo of undo",    "refusal",          "journal trimmed", "ROLLBACK",
               "dump and restore", "publisher crash", "subscriber crash", "cutover",         "subscriber compared"};
  for (const Move& move : moves()) events.emplace_back(move.name);
  return events;
}

// Planning a step. One without SQL cannot be taken now.

Life::Step Life::plan_load(Kind kind) {
  const int clock = state_.table.has_timestamps() ? now() : kToday;
  const std::optional<Load> load =
      Inventor(dice_, state_.model, state_.idle, day(), clock).invent(kind, !dice_.one_in(8));
  if (!load || (load->is_extract() && !has_extracts_) || (!load->is_dated && !has_undated_)) return {};
  return plan(*load);
}

Life::Step Life::plan_repeat() {
  if (state_.model.loads.empty()) return {};
  Load load = dice_.pick(state_.model.loads);
  if (load.rows.empty() || !load.is_dated) return {};
  // An erase may have taken a day's or a shop's last row, and a column may be new.
  if (load.kind == Kind::kSnapshot) load.days.clear();
  const bool is_scoped = !std::exchange(load.shops, {}).empty();
  for (Row& row : load.rows) {
    if (load.kind == Kind::kSnapshot) load.days.insert(row.day);
    if (is_scoped) load.shops.insert(row.key / kKeysPerShop);
    for (const auto& [column, value] : state_.model.defaults)
      row.cells.try_emplace(column, value == kNull && load.gaps == Load::Gaps::kNulls ? kKept : value);
  }
  return plan(load);
}

Life::Step Life::plan(Load load) {
  Model& model = state_.model;
  Step step;
  if (load.kind == Kind::kUndo && !model.loads[load.undoes].is_in_journal) return {};
  if (has_shop_of_bad_rows(load)) throw LeftOpen();
  const bool has_bad_rows = std::ranges::any_of(load.rows, &Row::is_bad);
  if (first_day(load) < model.pruned_before + (load.kind == Kind::kRetract ? 1 : 0)) {
    if (has_bad_rows) return {};
    step.refusal = "55000";
  } else if (has_bad_rows && dice_.one_in(6)) {
    step.refusal = "22P02";
  }
  step.sql = state_.table.sql_of(load, model, dice_, step.refusal != "22P02");
  if (load.kind == Kind::kUndo) plan_undo(load, step);
  if (!step.refusal.empty() && !step.may_be_refused) return step;

  const History history = model.history();
  const auto is_late = [&](const Row& row) {
    return std::ranges::any_of(history,
                               [&](const Version& each) { return each.key == row.key && each.from > row.day; });
  };
  if (std::ranges::any_of(load.rows, is_late)) step.events.emplace_back("late rows");
  if (std::ranges::any_of(load.rows, &Row::deletes)) step.events.emplace_back("deletions");
  if (model.has_sequence && !load.rows.empty()) step.events.emplace_back("ranked rows");
  if (load.gaps != Load::Gaps::kNone) step.events.emplace_back("partial rows");
  if (has_bad_rows) step.events.emplace_back("rejects");
  if (!load.is_dated) step.events.emplace_back("undated load");
  if (load.kind == Kind::kCompact) state_.may_have_equal_neighbours = false;
  load.step = step_;
  load.is_in_journal = load.is_last_trimmed = false;
  model.loads.push_back(load);
  return step;
}

void Life::plan_undo(const Load& undo, Step& step) {
  const std::vector<Load>& loads = state_.model.loads;
  step.refusal = state_.model.counting(loads.size())[undo.undoes] ? "" : "55000";
  if (!step.refusal.empty()) return;
  // It may wind back to before the load that the first of a chain of undos took out, and any later undo likewise.
  std::size_t first = undo.undoes;
  for (std::size_t index = loads.size(); index-- > first;) {
    if (loads[index].kind == Kind::kUndo) first = std::min(first, loads[index].undoes);
  }
  // The manual: a later load "undid a load that has since been trimmed".
  step.may_be_refused = !loads[first].is_in_journal;
  if (step.may_be_refused) step.refusal = "55000";
  if (loads[undo.undoes].kind == Kind::kUndo) step.events.emplace_back("undo of undo");
  state_.may_have_equal_neighbours = state_.has_dropped;
}

Life::Step Life::plan_prune() {
  const int before = day() - 2 - dice_.below(8);
  if (before < 1 || before < state_.model.pruned_before) return {};
  state_.model.pruned_before = before;
  return {"SELECT " + state_.table.call("zipper_prune", cat("day(", before, ")"))};
}

Life::Step Life::plan_erase() {
  const int key = dice_.below(kKeys);
  state_.model.erase(key);
  return {.sql = "SELECT " + state_.table.call("zipper_erase", state_.table.key_json(key)), .erased = key};
}

Life::Step Life::plan_add_column() {
  const int number = 1 + step_;
  if (has_extracts_ && !dice_.one_in(3)) state_.idle.insert(number);
  const int default_value = state_.idle.contains(number) || dice_.one_in(2) ? kNull : dice_.below(3);
  state_.model.defaults[number] = default_value;
  return {.sql = state_.table.add_column(number, default_value, dice_), .is_ddl = true};
}

// Where an extract's row has started may depend on the column, and the manual does not say what becomes of that.
Life::Step Life::plan_drop_column() {
  Cells& defaults = state_.model.defaults;
  const int number = std::next(defaults.begin(), 1 + dice_.below(static_cast<int>(defaults.size()) - 1))->first;
  if (defaults.size() == 2 || (has_extracts_ && !state_.idle.contains(number))) return {};
  defaults.erase(number);
  if (!state_.idle.contains(number)) state_.has_dropped = state_.may_have_equal_neighbours = true;
  return {.sql = state_.table.drop_column(number), .is_ddl = true};
}

Life::Step Life::plan_next() {
  std::vector<const Move*> lots;
  for (const Move& move : moves()) lots.insert(lots.end(), static_cast<std::size_t>(move.weight), &move);
  for (const State before = state_;; state_ = before) {
    const Move& move = *dice_.pick(lots);
    try {
      Step step = move.plan(*this);
      if (step.sql.empty()) continue;
      std::ignore = state_.model.history();
      step.events.emplace_back(move.name);
      return step;
    } catch (const LeftOpen&) {
      ++tally_["not taken, as the manual leaves the result open"];
    }
  }
}

// Taking it.

void Life::live() {
  databases_.create(cat(create_helpers(), ";\n", state_.table.create(), ";\n", Followed::create()));
  while (step_ <= kSteps) {
    take_step();
    check_committed();
    disturb();
  }
  check_subscriber();
}

// False if it was rightly refused.
bool Life::send(const Step& step) {
  try {
    databases_.send(
        cat("BEGIN; SET LOCAL zipper.note = ", step_, "; INSERT INTO clock VALUES (", step_, "); ", step.sql));
  } catch (const SqlError& error) {
    if (step.refusal.empty() || error.state() != step.refusal) throw;
    ++tally_["refusal"];
    return false;
  }
  require(step.refusal.empty() || step.may_be_refused, cat("the last step should have failed with ", step.refusal));
  return true;
}

void Life::take_step() {
  const State before = state_;
  const Step step = plan_next();
  const bool is_done = send(step) && follow_journal(before, step);
  if (is_done) check_tracked(step.prunes());
  const bool crashes = is_done && dice_.one_in(2 * kSteps / 3);
  if (!is_done || crashes || dice_.one_in(25)) {
    state_ = before;
    if (is_done) ++tally_[crashes ? "publisher crash" : "ROLLBACK"];
    return crashes ? databases_.crash_publisher() : databases_.send("ROLLBACK");
  }
  if (step.is_ddl) databases_.subscriber(step_ - 1).run(step.sql);
  databases_.send("COMMIT");
  ++step_;
  for (const std::string& event : step.events) ++tally_[event];
  // A reject keeps the text that it came with, which may since have become the spelling of another key.
  if (step.erased && !state_.table.spelling().trades_keys()) {
    const Lines holders = state_.table.spelling().holders_of(*step.erased, databases_.publisher());
    require(holders.empty(), "the erased key is still in " + join(holders));
  }
}

// Notes which loads the journal has. False if a prune has trimmed it so that the result is left open.
bool Life::follow_journal(const State& before, const Step& step) {
  const Lines notes = databases_.publisher().rows("SELECT note FROM " + state_.table.call("zipper_journal"));
  Load* last_trimmed = nullptr;
  bool has_kept = false;
  for (Load& load : state_.model.loads) {
    const bool was_there = std::exchange(load.is_in_journal, std::ranges::count(notes, cat(load.step)) > 0);
    if (was_there && !load.is_in_journal) last_trimmed = &load;
    require(last_trimmed != &load || (!has_kept && step.prunes()),
            cat("the journal has lost the load of step ", load.step));
    has_kept = has_kept || load.is_in_journal;
  }
  const std::vector<Load>& loads = state_.model.loads;
  require(loads.size() == before.model.loads.size() || loads.back().is_in_journal || !loads.back().is_merge(),
          "the journal lacks the last merge");
  if (last_trimmed == nullptr) return true;
  ++tally_["journal trimmed"];
  const Model untrimmed = state_.model;
  last_trimmed->is_last_trimmed = true;
  try {
    // An undo or zipper_known can bring back the history after any of the loads that are left.
    for (std::size_t count = loads.size(); count > static_cast<std::size_t>(last_trimmed - loads.data()); --count) {
      if (state_.model.history(count) != untrimmed.history(count)) return false;
    }
    return true;
  } catch (const LeftOpen&) {
    return false;
  }
}

void Life::disturb() {
  const int roll = dice_.below(kSteps);
  const std::string& table = state_.table.name();
  if (roll == 0) {
    databases_.dump_and_restore(dice_.one_in(2));
    ++tally_["dump and restore"];
  } else if (roll == 1) {
    databases_.crash_subscriber();
    ++tally_["subscriber crash"];
  } else if (roll <= 3 && databases_.publishes_records()) {
    databases_.cut_over(step_ - 1);
    // PostgreSQL does not replicate sequences.
    if (state_.table.has_surrogate_id())
      databases_.send(cat("SELECT setval(pg_get_serial_sequence('", table, "', 'id'), ", step_, "0000)"));
    ++tally_["cutover"];
  } else if (roll >= 4 && roll <= 5) {
    databases_.send(
        dice_.pick<std::string>({"CHECKPOINT", "VACUUM ANALYZE " + table + ", zipper_internal.record_store"}));
  } else {
    // Otherwise the subscriber may still be behind at the next step.
    if (dice_.one_in(2)) check_subscriber();
    return;
  }
  check_committed();
  check_subscriber();
}

// Checking.

void Life::compare(const std::string& what, const History& found, const History& expected) {
  for (int key = 0; key < kKeys && found != expected; ++key) {
    require(drawn(found, key) == drawn(expected, key),
            cat(what == "f_history" ? "" : state_.model.account_of(key), "At step ", step_, ", key ", key, " of ", what,
                " has\n ", drawn(found, key), "\nand the model\n ", drawn(expected, key)));
  }
  require(found == expected, what + " has a key that was never written");
}

void Life::check_tracked(bool has_just_pruned) {
  const Model& model = state_.model;
  const History stored = history_of(databases_.publisher().rows(state_.table.select_versions()));
  const History rest = since(model.pruned_before, stored);
  compare("the table", state_.may_have_equal_neighbours ? compacted(rest) : rest, model.history());
  // A write of the pruned time can make a version end then.
  require(since(model.pruned_before - (has_just_pruned ? 0 : 1), stored).size() == stored.size(),
          "the table has a version that should have been pruned");
}

void Life::check_committed() {
  Session& db = databases_.publisher();
  const Table& table = state_.table;
  const Model& model = state_.model;
  check_tracked();
  compare("f_history", history_of(db.rows(state_.followed.select_versions())), state_.followed.history());
  const std::string problems =
      db.text(cat("SELECT * FROM ", table.call("zipper_check"), " UNION ALL SELECT * FROM zipper_check('f')"));
  require(problems.empty(), "zipper_check finds " + problems);
  const std::string rejects = db.text("SELECT count(*) FROM " + table.call("zipper_rejects"));
  require(rejects == cat(model.rejects()), cat("there are ", rejects, " rejects, and the model has ", model.rejects()));
  const std::string faults = db.text(table.select_feed_faults());
  require(faults.empty(), "the feed does not add up to the table: " + faults);

  if (model.loads.empty()) return;
  const auto index = static_cast<std::size_t>(dice_.below(static_cast<int>(model.loads.size())));
  if (!model.loads[index].is_in_journal) return;
  const int step = model.loads[index].step;
  const History known = since(model.pruned_before, history_of(db.rows(table.select_versions(step))));
  try {
    compare(cat("zipper_known after step ", step), state_.has_dropped ? compacted(known) : known,
            model.history(index + 1));
  } catch (const LeftOpen&) {
    return;
  }
}

void Life::check_subscriber() {
  Session& copy = databases_.subscriber(step_ - 1);
  Lines sources{state_.table.name(), "f", "f_history"};
  if (databases_.publishes_records()) sources.push_back(state_.table.call("zipper_feed"));
  for (const std::string& source : sources) {
    const std::string query = cat("SELECT whole::text FROM ", source, " whole ORDER BY 1");
    const std::string published = databases_.publisher().text(query);
    const std::string copied = copy.text(query);
    require(copied == published, cat("the subscriber's ", source, " has\n", copied, "\ninstead of\n", published));
  }
  ++tally_["subscriber compared"];
}

}  // namespace zipper::test
