// The rules of extracts against their naive model.

#include "core/extracts.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "core/periods.h"
#include "support/extracts_model.h"

namespace zipper::core::test {
namespace {

using zipper::test::Dice;
using zipper::test::ExtractsModel;
using zipper::test::KeyNews;
using Kind = KeyNews::Kind;

// One key of a table. A value's id is its number.
class ExtractedKey final : ExtractFacts, Values {
 public:
  void load(const KeyNews& news, std::int64_t instant = 0) {
    const Time at{news.day};
    const Observation row{news.is_extract() ? Time{news.date} : at,
                          news.value == KeyNews::kGone ? kAbsent : ValueId{news.value}, true};
    const std::span<const Observation> rows(&row, news.has_row ? 1 : 0);
    const std::span<const Time> snapshots(&at, news.kind == Kind::kSnapshot ? 1 : 0);
    if (news.says_nothing()) {
    } else if (news.is_extract()) {
      store(rewrite(
          {.extract = {at, instant, news.kind == Kind::kFullExtract}, .rows = rows, .is_listed = news.has_row}, *this));
    } else if (has_extract_from(at)) {
      store(rewrite({rows, snapshots}, *this));
    } else {
      store(observe(versions_, rows, snapshots, *this));
    }
    if (news.is_extract()) extracts_.insert(at);
    if (news.kind == Kind::kFullExtract) full_.insert(std::ranges::lower_bound(full_, at), at);
    if (news.kind == Kind::kSnapshot) snapshots_.insert(at);
  }

  void retract(int day) {
    store(rewrite({.retracted = Time{day}, .retracts_extracts = true}, *this));
    forget(Time{day}, Time{day});
  }

  void roll_back_to(int day) {
    store({roll_back(versions_, Time{day}), {}, {}});
    store(roll_back_listings(Time{day}, *this));
    forget(Time{day + 1}, kNever);
  }

  void correct(Period period, int value) {
    const Version corrected{period, ValueId{value}};
    store(replace_periods(versions_, {&corrected, 1}, *this));
  }

  std::string history() const {
    std::string text;
    for (const Version& version : versions_) {
      text += (text.empty() ? "" : ", ") + std::to_string(static_cast<int>(version.value)) + " from " +
              std::to_string(ticks(version.period.start));
      if (!version.period.is_open() &&
          (&version == &versions_.back() || (&version + 1)->period.start != version.period.end))
        text += ", gone from " + std::to_string(ticks(version.period.end));
    }
    return text;
  }

  int value_on(int day) { return std::max(KeyNews::kGone, static_cast<int>(stretch_at(Time{day}).value)); }
  std::size_t stored_listings() { return listings_from(kDawn).size(); }

 private:
  static Time next_in(const std::set<Time>& times, Time time) {
    const auto found = times.upper_bound(time);
    return found == times.end() ? kNever : *found;
  }

  bool same(ValueId left, ValueId right) override { return left == right; }
  Time evidence_after(Time time) override { return std::min(next_in(sightings_, time), next_in(snapshots_, time)); }
  Version stretch_at(Time time) override { return core::stretch_at(versions_, time); }
  Time gap_start(Time time) override { return core::gap_start(versions_, time); }
  bool is_snapshot(Time time) override { return snapshots_.contains(time); }
  Time pruned_before() override { return kDawn; }
  bool has_extract_from(Time time) override { return !extracts_.empty() && *extracts_.rbegin() >= time; }
  Time extract_before(Time time) override {
    const auto found = extracts_.lower_bound(time);
    return found == extracts_.begin() ? kDawn : *std::prev(found);
  }
  std::span<const Time> full_extracts() override { return full_; }
  Vector<Listing> listings_from(Time time) override {
    Vector<Listing> found;
    for (const auto& [at, all] : listings_) {
      for (const Listing& listing : at >= time ? all : std::span<const Listing>()) found.push_back(listing);
    }
    return found;
  }
  bool has_uncompared() const override { return false; }
  ValueId take(ValueId value, Uncompared /*columns*/, ValueId /*from*/) override { return value; }

  void store(const Plan& plan) {
    versions_.clear();
    for (const Run& run : plan.runs) versions_.push_back({run.period, run.value});
    sightings_.insert(plan.sightings.begin(), plan.sightings.end());
  }
  void store(const Vector<Listings>& changed) {
    for (const auto& [at, all] : changed) {
      listings_[at] = all;
      if (!has_extract_from(at)) extracts_.insert(at);
    }
  }
  void store(const Rewrite& rewritten) {
    store(plan_rewrite(versions_, rewritten, *this, *this));
    store(rewritten.listings);
  }
  void forget(Time first, Time last) {
    const auto is_gone = [&](Time time) { return time >= first && time <= last; };
    std::erase_if(sightings_, is_gone);
    std::erase_if(snapshots_, is_gone);
    std::erase_if(full_, is_gone);
  }

  std::vector<Version> versions_;
  std::set<Time> sightings_;
  std::set<Time> snapshots_;
  std::set<Time> extracts_;
  std::vector<Time> full_;
  std::map<Time, std::span<const Listing>> listings_;
};

KeyNews extract(int day, int value, int date) { return {Kind::kFullExtract, day, true, value, date}; }
KeyNews lacked(int day) { return {Kind::kFullExtract, day}; }
KeyNews change(int day, int value) { return {Kind::kChange, day, true, value}; }

ExtractedKey loaded(const std::vector<KeyNews>& loads) {
  ExtractedKey key;
  for (const KeyNews& news : loads) key.load(news);
  return key;
}

std::vector<KeyNews> shuffled_with_repeats(Dice& dice, std::vector<KeyNews> loads) {
  for (int repeats = loads.empty() ? 0 : dice.below(3); repeats > 0; --repeats) loads.push_back(dice.pick(loads));
  dice.shuffle(loads);
  return loads;
}

void expect_in_any_order(std::vector<KeyNews> loads, const std::string& history) {
  EXPECT_EQ(ExtractsModel(loads).history(), history);
  std::ranges::sort(loads, {}, &KeyNews::day);
  do {
    EXPECT_EQ(loaded(loads).history(), history) << spell(loads);
  } while (std::ranges::next_permutation(loads, {}, &KeyNews::day).found);
}

TEST(Extracts, AChangedRowStartsAtItsDateOnlyIfThatIsLaterThanWhatItEnds) {
  expect_in_any_order({extract(10, 1, 1), extract(20, 2, 9)}, "1 from 1, 2 from 9");
  expect_in_any_order({extract(10, 1, 1), extract(20, 2, 1)}, "1 from 1, 2 from 20");
  expect_in_any_order({extract(10, 1, 1), extract(14, 2, 12), extract(20, 1, 1)}, "1 from 1, 2 from 12, 1 from 20");
  expect_in_any_order({extract(10, 1, 1), lacked(14), extract(20, 1, 1)}, "1 from 1, gone from 14, 1 from 20");
  expect_in_any_order({extract(10, 1, 1), lacked(14), lacked(18), extract(20, 1, 15)},
                      "1 from 1, gone from 14, 1 from 15");
}

TEST(Extracts, AKeyStartsAtItsDateWhenItIsFirstListed) {
  expect_in_any_order({{Kind::kSnapshot, 5}, lacked(10), extract(20, 1, 3)}, "1 from 3");
  expect_in_any_order({change(15, 1), extract(20, 1, 3)}, "1 from 3");
  expect_in_any_order({lacked(10), change(15, 2), extract(20, 1, 3)}, "1 from 3, 2 from 15, 1 from 20");
  expect_in_any_order({{Kind::kSnapshot, 15, true, 2}, extract(20, 1, 3)}, "2 from 15, 1 from 20");
}

TEST(Extracts, ARepeatedRowDoesNotCutADatedChangeShort) {
  expect_in_any_order({extract(10, 1, 1), change(15, 2), extract(20, 1, 1), extract(22, 1, 1)}, "1 from 1, 2 from 15");
  expect_in_any_order({extract(5, 1, 1), lacked(10), change(15, 2), extract(20, 1, 1)},
                      "1 from 1, gone from 10, 2 from 15");
  expect_in_any_order({extract(10, 1, 1), {Kind::kSnapshot, 15, true, 2}, extract(20, 1, 1)},
                      "1 from 1, 2 from 15, 1 from 20");
}

TEST(Extracts, GiveTheModelsHistoryInAnyOrderAndWithRepeats) {
  for (unsigned seed = 1; seed <= 100'000; ++seed) {
    Dice dice(seed);
    const bool only_extracts = dice.one_in(4);
    const std::vector<KeyNews> loads =
        ExtractsModel::invent_rows(dice, ExtractsModel::invent_loads(dice, only_extracts));
    const std::vector<KeyNews> arrivals = dice.one_in(8) ? loads : shuffled_with_repeats(dice, loads);
    ExtractedKey key = loaded(arrivals);
    ASSERT_EQ(key.history(), ExtractsModel(loads).history()) << "seed " << seed << "\n" << spell(arrivals);
    if (only_extracts && !loads.empty() && !loads.back().says_nothing()) {
      ASSERT_EQ(key.value_on(ExtractsModel::kDays), loads.back().value) << "seed " << seed;
    }
  }
}

TEST(Extracts, WithDatesAheadOfThemGiveOneHistoryThatEndsInTheNewestRow) {
  for (unsigned seed = 1; seed <= 5'000; ++seed) {
    Dice dice(seed);
    std::vector<KeyNews> loads = ExtractsModel::invent_rows(dice, ExtractsModel::invent_loads(dice, true));
    for (KeyNews& news : loads) news.date += dice.one_in(3) ? dice.below(8) : 0;
    const std::vector<KeyNews> arrivals = shuffled_with_repeats(dice, loads);
    ExtractedKey key = loaded(arrivals);
    ASSERT_EQ(key.history(), loaded(loads).history()) << "seed " << seed << "\n" << spell(arrivals);
    if (!loads.empty() && !loads.back().says_nothing()) {
      ASSERT_EQ(key.value_on(2 * ExtractsModel::kDays), loads.back().value) << "seed " << seed << "\n"
                                                                            << spell(arrivals);
    }
  }
}

TEST(Extracts, ARetractedOneNeverWas) {
  for (unsigned seed = 1; seed <= 5'000; ++seed) {
    Dice dice(seed);
    std::vector<KeyNews> loads = ExtractsModel::invent_rows(dice, ExtractsModel::invent_loads(dice, false));
    const std::vector<KeyNews> arrivals = shuffled_with_repeats(dice, loads);
    ExtractedKey key = loaded(arrivals);
    const int day = 1 + dice.below(ExtractsModel::kDays);
    if (std::ranges::none_of(loads, [&](const KeyNews& news) { return news.is_extract() && news.day >= day; }))
      continue;
    key.retract(day);
    std::erase_if(loads, [&](const KeyNews& news) { return news.day == day || (news.has_row && news.date == day); });
    ASSERT_EQ(key.history(), ExtractsModel(loads).history()) << "seed " << seed << ", day " << day << "\n"
                                                             << spell(arrivals);
  }
}

TEST(Extracts, AfterARollbackTheNextOneGivesTheCurrentRow) {
  for (unsigned seed = 1; seed <= 5'000; ++seed) {
    Dice dice(seed);
    const std::vector<KeyNews> loads = ExtractsModel::invent_rows(dice, ExtractsModel::invent_loads(dice, true));
    if (loads.empty()) continue;
    ExtractedKey key = loaded(loads);
    key.roll_back_to(dice.below(ExtractsModel::kDays));
    KeyNews again = dice.pick(loads);
    again.kind = Kind::kFullExtract;
    again.day = ExtractsModel::kDays + 1;
    key.load(again);
    ASSERT_EQ(key.value_on(again.day), again.value) << "seed " << seed << "\n" << spell(loads);
  }
}

TEST(Extracts, ACorrectionOutlastsTheirRepeats) {
  ExtractedKey key = loaded({extract(10, 1, 1), extract(20, 2, 12)});
  key.correct({Time{3}, Time{15}}, 3);
  key.load(change(2, 1));
  key.load(extract(22, 2, 12));
  EXPECT_EQ(key.history(), "1 from 1, 3 from 3, 2 from 15");
}

TEST(Extracts, OfOneDayAreOrderedByTheirInstantsAndAReloadReplaces) {
  ExtractedKey key;
  key.load(extract(10, 2, 1), 7);
  key.load(extract(10, 3, 1), 5);
  EXPECT_EQ(key.history(), "3 from 1, 2 from 10");
  key.load(extract(10, 1, 1), 5);
  EXPECT_EQ(key.history(), "1 from 1, 2 from 10");
}

TEST(Extracts, OfEveryKeyStoreNothingForAnUnchangedRow) {
  EXPECT_EQ(loaded({extract(10, 1, 1), extract(11, 1, 1), extract(12, 1, 1), lacked(13), lacked(14)}).stored_listings(),
            2U);
}

}  // namespace
}  // namespace zipper::core::test
