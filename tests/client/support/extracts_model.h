// The five rules of extracts, as naively as they can be written, and random loads to try them on.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/dice.h"

namespace zipper::test {

// What a load says of one key.
struct KeyNews {
  enum class Kind { kFullExtract, kExtract, kSnapshot, kChange };
  static constexpr int kGone = 0;

  Kind kind;
  int day;
  // False if the load has no row of the key.
  bool has_row = false;
  int value = kGone;
  // The row's own date, in an extract.
  int date = 0;

  bool is_extract() const { return kind == Kind::kFullExtract || kind == Kind::kExtract; }
  bool says_nothing() const { return !has_row && (kind == Kind::kExtract || kind == Kind::kChange); }
};

class ExtractsModel {
 public:
  static constexpr int kDays = 24;

  struct Version {
    int start;
    int value;
  };

  // `complete` gives the value of a dated change or a snapshot, from its day and what the key holds before it.
  explicit ExtractsModel(std::vector<KeyNews> all, const std::function<int(int, int)>& complete = {}) {
    std::erase_if(all, [](const KeyNews& news) { return news.says_nothing(); });
    std::ranges::stable_sort(all, {}, [](const KeyNews& news) { return std::pair{news.day, !news.is_extract()}; });
    const auto first =
        std::ranges::find_if(all, [](const KeyNews& news) { return news.is_extract() && news.value != 0; });
    for (auto news = all.begin(); news != all.end(); ++news) {
      // Rule 2, where the key has only dated changes before its first extract.
      if (first != all.end() && news < first && news->kind == KeyNews::Kind::kChange && news->day > first->date &&
          versions_.empty() && std::none_of(news, first, is_in_snapshot)) {
        hold(first->date, first->value);
      }
      if (complete && !news->is_extract()) news->value = complete(news->day, current());
      take(*news);
    }
  }

  const std::vector<Version>& versions() const { return versions_; }

  // As "1 from 3, gone from 8".
  std::string history() const {
    std::string text;
    for (const auto [start, value] : versions_) {
      text += (text.empty() ? "" : ", ") + (value == KeyNews::kGone ? "gone" : std::to_string(value)) + " from " +
              std::to_string(start);
    }
    return text;
  }

  // Some kinds of load, on days of their own. Only an extract may share its day with a load of another kind.
  static std::vector<KeyNews> invent_loads(Dice& dice, bool only_extracts) {
    std::vector<KeyNews> loads;
    const int sparseness = 3 + dice.below(6);
    for (int day = 2; day <= kDays; ++day) {
      if (dice.one_in(sparseness))
        loads.push_back({dice.one_in(3) ? KeyNews::Kind::kExtract : KeyNews::Kind::kFullExtract, day});
      if (!only_extracts && dice.one_in(2 * sparseness))
        loads.push_back({dice.one_in(3) ? KeyNews::Kind::kSnapshot : KeyNews::Kind::kChange, day});
    }
    return loads;
  }

  // Gives those loads the rows of one key. Its dates are mostly honest, but may lag, stand still or go back.
  static std::vector<KeyNews> invent_rows(Dice& dice, std::vector<KeyNews> loads) {
    KeyNews row{KeyNews::Kind::kExtract, 0, true, 1, 1};
    for (KeyNews& news : loads) {
      news.has_row = !dice.one_in(5);
      if (!news.is_extract()) {
        if (news.has_row) news.value = news.kind == KeyNews::Kind::kChange ? dice.below(4) : 1 + dice.below(3);
        // Two rows of one key and date are rivals, of which the last to arrive counts.
        const KeyNews* rival = &news == &loads.front() ? nullptr : &news - 1;
        if (rival != nullptr && rival->has_row && rival->date == news.day) {
          news.has_row = rival->value != KeyNews::kGone || news.kind == KeyNews::Kind::kChange;
          news.value = rival->value;
        }
        continue;
      }
      if (dice.one_in(2)) row.value = dice.one_in(8) ? KeyNews::kGone : 1 + dice.below(3);
      if (dice.one_in(2)) row.date = dice.one_in(3) ? 1 + dice.below(news.day) : std::max(1, news.day - dice.below(4));
      if (news.has_row) news = {news.kind, news.day, true, row.value, row.date};
    }
    return loads;
  }

 private:
  static bool is_in_snapshot(const KeyNews& news) { return news.kind == KeyNews::Kind::kSnapshot && news.has_row; }
  int current() const { return versions_.empty() ? KeyNews::kGone : versions_.back().value; }

  void hold(int start, int value) {
    if (!versions_.empty() && versions_.back().start == start) versions_.pop_back();
    if (value != current()) versions_.push_back({start, value});
  }

  void take(const KeyNews& news) {
    const bool is_changed = news.value != current();
    if (!news.is_extract() || !news.has_row) {
      if (news.kind == KeyNews::Kind::kChange) {
        holds_change_ = holds_change_ || is_changed || news.value != KeyNews::kGone;
      } else if (is_changed || news.is_extract()) {
        holds_change_ = false;
      }
      if (is_changed) hold(news.day, news.value);
      return;
    }
    const bool repeats = previous_ && previous_->value == news.value && previous_->date == news.date;
    previous_ = news;
    if (is_changed && repeats && holds_change_) return;  // rule 3
    holds_change_ = false;
    if (!is_changed) return;
    hold(versions_.empty() || news.date > versions_.back().start ? news.date : news.day, news.value);  // rules 1 and 2
  }

  std::vector<Version> versions_;
  std::optional<KeyNews> previous_;
  bool holds_change_ = false;
};

inline std::string spell(const std::vector<KeyNews>& all) {
  std::string text;
  for (const KeyNews& news : all) {
    const char* kind =
        std::array{"full extract", "extract", "snapshot", "change"}.at(static_cast<std::size_t>(news.kind));
    text += std::string(kind) + " " + std::to_string(news.day) + ": " +
            (news.has_row ? std::to_string(news.value) : "-") +
            (news.has_row && news.is_extract() ? " dated " + std::to_string(news.date) : "") + "\n";
  }
  return text;
}

}  // namespace zipper::test
