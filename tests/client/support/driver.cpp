#include "support/driver.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>

namespace zipper::test {
namespace {

constexpr std::size_t kMostRowsToShrink = 100;

std::string first_few_only_in(const Lines& these, const Lines& those) {
  Lines only;
  std::ranges::set_difference(these, those, std::back_inserter(only));
  only.resize(std::min<std::size_t>(only.size(), 10));
  return join(only, "\n  ");
}

// Every mix that lacks one step or one row of this one.
std::vector<Mix> smaller_mixes(const Mix& mix) {
  std::vector<Mix> smaller;
  for (std::size_t step = 0; step < mix.size(); ++step) {
    Mix& shorter = smaller.emplace_back(mix);
    shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(step));
  }
  for (std::size_t step = 0; step < mix.size(); ++step) {
    const std::size_t count = mix[step].rows.size();
    if (count == 1 || count > kMostRowsToShrink) continue;
    for (std::size_t row = 0; row < count; ++row) {
      std::vector<Row>& rows = smaller.emplace_back(mix)[step].rows;
      rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(row));
    }
  }
  return smaller;
}

}  // namespace

Driver::Driver(Session& session, Layout layout) : session_(&session), layout_(std::move(layout)) {
  session_->run(layout_.create_sources());
}

std::string Driver::check_mixes(unsigned first_seed, unsigned count) {
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    // Half of the mixes commit each step; in the others a step must see its own transaction's earlier ones.
    const bool commit = seed % 2 == 0;
    const Mix mix = random_mix(seed, layout_.keys, layout_.repertoire);
    const std::string difference = play(mix, commit);
    if (difference.empty()) continue;
    const Mix smallest = shrink(mix, commit);
    std::string script = commit ? "" : "BEGIN;\n";
    for (const Step& step : smallest) script += layout_.statements(step).substr(0, 2000) + ";\n";
    return cat("seed ", seed, ": ", difference, "\nsmallest case:\n", layout_.create_table(), script,
               play(smallest, commit));
  }
  return "";
}

std::string Driver::check_versions(const std::string& relation, const std::vector<Version>& versions) {
  Lines expected;
  for (const Version& version : versions) expected.push_back(layout_.line(version));
  Lines found = session_->rows(layout_.select_versions(relation));
  std::ranges::sort(expected);
  std::ranges::sort(found);
  if (found == expected) return "";
  return cat(relation, " (ends shown as exclusive) lacks\n  ", first_few_only_in(expected, found),
             "\nand should not have\n  ", first_few_only_in(found, expected));
}

std::string Driver::play(const Mix& mix, bool commit) {
  Replay replay(layout_.keys, layout_.keys_per_scope(), layout_.tag);
  ids_.clear();
  std::string difference;
  if (!commit) session_->run("BEGIN");
  try {
    for (const Step& step : mix) {
      if (difference.empty()) difference = play_step(step, replay, commit);
    }
    if (difference.empty()) difference = check_asof(replay, static_cast<int>(mix.size()) % (kLastTime + 1));
  } catch (const SqlError& error) {
    difference = error.what();
  }
  if (!commit || !difference.empty()) session_->run("ROLLBACK");
  if (commit) session_->run(layout_.empty_table());
  return difference;
}

std::string Driver::play_step(const Step& step, Replay& replay, bool commit) {
  if (const std::string state = replay.refusal(step); !state.empty()) return check_refusal(step, state, commit);
  if (commit && replay.repeats_sighting(step)) return "";
  const std::string sql = layout_.statements(step);
  const bool insert = step.action == Action::Insert;
  if (step.undated && commit) session_->run("BEGIN");
  const std::string expected = replay.apply(step, step.undated ? std::stoi(session_->text(layout_.read_clock())) : 0);
  const std::string counts = insert || step.undated ? cat(session_->run(sql)) : session_->text(sql);
  if (step.undated && commit) session_->run("COMMIT");
  std::string difference = check_versions(layout_.table, replay.versions());
  if (difference.empty() && layout_.tag != Tag::None) difference = check_tags(replay);
  if (!difference.empty()) return difference;
  // A late row that belongs in another partition may count 0.
  const bool may_count_less = insert && layout_.storage == Storage::EndPartitions;
  if (may_count_less ? std::stoi(counts) > std::stoi(expected) : counts != expected) {
    return cat("counted ", counts, " instead of ", expected);
  }
  return layout_.storage == Storage::SurrogateId ? check_ids(step) : "";
}

std::string Driver::check_refusal(const Step& step, const std::string& state, bool commit) {
  if (!commit) session_->run("SAVEPOINT refused");
  const std::string found = session_->failure(layout_.statements(step));
  if (!commit) session_->run("ROLLBACK TO refused; RELEASE refused");
  return found == state ? "" : cat("the last step gave SQLSTATE \"", found, "\" instead of ", state);
}

std::string Driver::check_tags(const Replay& replay) {
  const Lines found = session_->rows(layout_.select_versions(layout_.table, ", tag"));
  for (const Version& version : replay.versions()) {
    const std::optional<int> tag = replay.tag_of(version);
    if (!tag || std::ranges::find(found, cat(layout_.line(version), "|", *tag)) != found.end()) continue;
    return cat("version ", layout_.line(version), " should have tag ", *tag, " in\n  ", join(found, "\n  "));
  }
  return "";
}

std::string Driver::check_ids(const Step& step) {
  const std::map<std::string, std::string> before = std::exchange(ids_, {});
  // A later row of an INSERT can make again the version that an earlier row removed.
  const bool versions_last = step.action != Action::Insert || step.rows.size() == 1;
  for (const std::string& row :
       session_->rows(cat("SELECT id, ", layout_.key_columns(), ", v, n, start_date FROM ", layout_.table))) {
    const std::string id = row.substr(0, row.find('|'));
    const std::string version = row.substr(id.size() + 1);
    ids_[version] = id;
    if (versions_last && before.contains(version) && before.at(version) != id) {
      return cat("version ", version, " had id ", before.at(version), " and now has ", id);
    }
  }
  return "";
}

std::string Driver::check_asof(const Replay& replay, int time) {
  time = std::max(time, replay.pruned_before());
  std::vector<Version> versions = replay.versions();
  std::erase_if(versions, [&](const Version& version) { return !version.in_force(time); });
  return check_versions(
      cat(layout_.table, " h WHERE zipper_asof(h, ", layout_.time_literal(time), "::", layout_.grain, ")"), versions);
}

Mix Driver::shrink(Mix mix, bool commit) {
  for (;;) {
    const std::vector<Mix> smaller = smaller_mixes(mix);
    const auto failing = std::ranges::find_if(smaller, [&](const Mix& each) { return !play(each, commit).empty(); });
    if (failing == smaller.end()) return mix;
    mix = *failing;
  }
}

}  // namespace zipper::test
