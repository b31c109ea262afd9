#include "apply/input_entries.h"

#include "journal/entry.h"
#include "journal/recorder.h"

namespace zipper {
namespace {

using core::Input;
using Completed = core::Resolution::Completed;
using Kind = Entry::Kind;
using SetBy = KeyValues::SetBy;

class InputJournal {
 public:
  InputJournal(const Table& table, const KeyHistory& history, const Gap* source_gaps, Recorder& journal)
      : table_(table), history_(history), source_gaps_(source_gaps), journal_(journal) {}

  void run() {
    for (std::span<const Input> rest = history_.inputs(); !rest.empty();) {
      const std::size_t count = std::ranges::upper_bound(rest, rest.front().at, {}, &Input::at) - rest.begin();
      add_lacking_before(rest.front().at);
      add_rivals(std::exchange(rest, rest.subspan(count)).first(count));
    }
    add_lacking_before(kNever);
    if (history_.inputs().empty() && planned_at(journal_.full_extract())) journal_.add({Kind::kLacked});
    if (has_added_ && table_.has_horizon() &&
        (history_.inputs().front().has_period() || history_.values().has_uncompared())) {
      journal_.add({Kind::kPresent, table_.present()});
    }
  }

 private:
  // A snapshot that lacks the key would be taken to have the row that a later extract has dated back over it.
  void add_lacking_before(Time until) {
    for (; !snapshots_.empty() && snapshots_.front() <= until; snapshots_ = snapshots_.subspan(1)) {
      if (snapshots_.front() == until || !planned_at(snapshots_.front())) continue;
      journal_.add({Kind::kDated, snapshots_.front()});
      journal_.add({Kind::kDeletion});
    }
  }

  // A rejected row stays rejected in a replay, and matters only if no other row of its time stands in for it.
  void add_rivals(std::span<const Input> rivals) {
    std::size_t count = 0;
    while (count < completed_.size() && completed_[count].input->at == rivals.front().at) ++count;
    const std::span<const Completed> completed = std::exchange(completed_, completed_.subspan(count)).first(count);
    bool has_survivor = false;
    for (const Input& input : rivals) {
      const auto is_own = [&](const Completed& each) { return each.input == &input; };
      if (!core::survives(input, history_.resolution())) continue;
      has_survivor = true;
      const auto first = std::ranges::find_if(completed, is_own);
      const Vector<Entry> details = details_of(input, first != completed.end() ? first->value : input.value);
      if (details.empty() && rivals.size() == 1 && is_implied(input)) continue;
      add_time(input);
      for (const Entry& entry : details) journal_.add(entry);
    }
    if (has_survivor) return;
    add_time(rivals.back());
    journal_.add({Kind::kSkipped});
  }

  void add_time(const Input& input) {
    has_added_ = true;
    if (!input.has_period()) return journal_.add({input.dated ? Kind::kDated : Kind::kUndated, input.at});
    journal_.add({Kind::kPeriod, input.at});
    journal_.add({Kind::kUntil, input.until});
  }

  // Whether the load's snapshot, or its extract of every key, stands for the input.
  bool is_implied(const Input& input) const {
    const Time extract = journal_.full_extract();
    if ((!journal_.implies_unchanged_rows() && extract == kNever) || input.has_period() ||
        history_.inputs().back().at == kNever) {
      return false;
    }
    const std::span<const core::Outcome> outcomes = history_.plan().outcomes;
    const auto outcome = std::ranges::lower_bound(outcomes, input.at, {}, &core::Outcome::at);
    if (outcome == outcomes.end() || outcome->at != input.at || core::is_change(outcome->change)) return false;
    if (extract != kNever) {
      const core::Run* run = run_at(extract);
      return history_.inputs().size() == 1 && input.is_row() && run != nullptr && run->period.start == input.at;
    }
    if (input.dated) return std::ranges::binary_search(history_.resolution().snapshots, input.at);
    return history_.inputs().size() == 1;
  }

  const core::Run* run_at(Time at) const {
    const std::span<const core::Run> runs = history_.runs();
    const auto found = std::ranges::upper_bound(runs, at, {}, [](const core::Run& run) { return run.period.end; });
    return found != runs.end() && found->period.contains(at) ? &*found : nullptr;
  }

  Row planned_at(Time at) const {
    const core::Run* run = run_at(at);
    return run != nullptr ? history_.row(run->value) : Row{};
  }

  bool is_shown(Row row, Time at) const {
    const Row planned = planned_at(at);
    return planned && (planned.values == row.values || std::ranges::all_of(table_.columns, [&](const Column& column) {
                         return !column.is_data() || column.same(planned, row);
                       }));
  }

  // A replay gives the row its own period, ids and audit columns.
  Row only_given_columns(Row row) const {
    const Row given = make_row(table_.width());
    for (const Column& column : table_.columns) {
      if (column.is_data() || column.kind == ColumnKind::kKey) given.set(column.index, row.get(column.index));
    }
    return given;
  }

  template <typename Has>
  Entry column_set(Kind kind, const Has& has) const {
    auto* set = make<Correction>(Correction{{}, make_row(table_.width())});
    for (const Column& column : table_.columns) {
      if (has(column)) set->columns.push_back(column);
    }
    return {.kind = kind, .changes = set};
  }

  Vector<Entry> details_of(const Input& input, ValueId completed) const {
    Vector<Entry> details;
    const bool is_ranked = input.ranked && !table_.sequence.empty();
    if (!input.is_row()) {
      const auto* rank = is_ranked ? make<Correction>(Correction{table_.sequence, history_.row(input.value)}) : nullptr;
      if (is_ranked || history_.resolution().rewrite || planned_at(input.at))
        details.push_back({.kind = Kind::kDeletion, .changes = rank});
      return details;
    }
    const KeyValues::Value given = history_.values().value(input.value);
    const KeyValues::Value whole = history_.values().value(completed);
    if (!is_shown(whole.row, input.at)) details.push_back({.kind = Kind::kRow, .after = only_given_columns(whole.row)});
    if (!is_ranked && !table_.sequence.empty()) details.push_back({Kind::kUnranked});
    if (given.gaps == source_gaps_ && whole.set_by == nullptr) return details;

    // A value that a BEFORE INSERT trigger has set counts as given, as long as the row keeps the same values.
    const auto is_left_out = [&](const Column& column) {
      return given.gap(column) != Gap::kNone && !whole.is_set_by(column, SetBy::kTrigger);
    };
    const auto differs_from_source = [&](const Column& column) {
      return is_left_out(column) != (source_gaps_ != nullptr && source_gaps_[column.index] != Gap::kNone);
    };
    const auto took_default = [&](const Column& column) { return whole.is_set_by(column, SetBy::kDefault); };
    if (std::ranges::any_of(table_.columns, differs_from_source))
      details.push_back(column_set(Kind::kLeftOut, is_left_out));
    if (std::ranges::any_of(table_.columns, took_default))
      details.push_back(column_set(Kind::kDefaulted, took_default));
    const auto was_triggered = [&](const Column& column) {
      return given.gap(column) != Gap::kNone && !is_left_out(column);
    };
    if (std::ranges::any_of(table_.columns, was_triggered))
      details.push_back(column_set(Kind::kTriggered, was_triggered));
    return details;
  }

  const Table& table_;
  const KeyHistory& history_;
  const Gap* source_gaps_;
  Recorder& journal_;
  // Those of the inputs that are still to come.
  std::span<const Completed> completed_ = history_.resolution().completed;
  // Under the rules of extracts, the load's snapshots that are still to come.
  std::span<const Time> snapshots_ =
      history_.resolution().rewrite ? history_.resolution().snapshots : std::span<const Time>();
  bool has_added_ = false;
};

}  // namespace

void journal_inputs(const Table& table, const KeyHistory& history, const Gap* source_gaps, Recorder& journal) {
  InputJournal(table, history, source_gaps, journal).run();
}

}  // namespace zipper
