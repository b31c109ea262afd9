#include "cli/formats/delta_changes.h"

#include <algorithm>
#include <array>

#include "cli/errors.h"
#include "cli/formats/events.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

enum FeedColumn : std::uint8_t { kType, kVersion, kTimestamp };
constexpr std::array<const char*, 3> kFeedColumns{"_change_type", "_commit_version", "_commit_timestamp"};

// What the file itself must have.
Expected of_file(Expected expected) {
  const Names own = [&] {
    Names names;
    for (const FileColumn& column : event_columns(expected)) names.push_back(column.name);
    return names;
  }();
  for (Names* names : {&expected.required, &expected.known, &expected.positional}) {
    std::erase_if(*names, [&](const std::string& name) { return contains(own, name); });
    names->insert(names->end(), kFeedColumns.begin(), kFeedColumns.end());
  }
  // Spark writes it as a timestamp of UTC that names no zone.
  Column& time = expected.columns.emplace_back();
  time.name = kFeedColumns[kTimestamp];
  time.type = "timestamp with time zone";
  time.kind = ColumnKind::kTime;
  return expected;
}

// A commit's rows come in no order. An update is the old row and the new one, so the old one closes its key, and the
// new one follows it.
class DeltaChanges final : public Reader {
 public:
  DeltaChanges(const Expected& expected, const std::function<std::unique_ptr<Reader>(const Expected&)>& open)
      : expected_(of_file(expected)), file_(open(expected_)) {
    if (expected.sequence.size() > 1) {
      throw Refusal("the table's sequence has several columns\nHINT:  A change feed needs one, for its versions.");
    }
    for (const FileColumn& own : event_columns(expected)) add_column(own.name, own.type);
    map_new_columns();
  }

  bool next() override {
    if (!file_->next()) return false;
    map_new_columns();
    line_ = file_->line();
    fault_ = file_->fault();
    std::array<Value, kFeedColumns.size()> feed;
    for (std::size_t column = 0; column < places_.size(); ++column) {
      const auto [is_of_feed, place] = places_[column];
      std::swap(is_of_feed ? feed.at(place) : row_[place], file_->row()[column]);
    }
    for (std::size_t place = 0; place < feed.size(); ++place) {
      if (!feed.at(place).has_text())
        throw Refusal(line_, "the row has no " + shown(kFeedColumns.at(place)), sqlstate::kNoColumn);
    }
    const std::string& type = feed[kType].text;
    bare_deletion_ = type == "delete" || type == "update_preimage";
    if (!bare_deletion_ && type != "insert" && type != "update_postimage")
      throw Refusal(line_, shown(type) + " is no type of change in a Delta change feed");
    row_[0] = feed[kTimestamp];
    row_[1] = {Value::Form::kBoolean, bare_deletion_ ? "true" : "false"};
    row_[2] = {Value::Form::kExact, std::to_string(bare_deletion_ ? core::kEventDeletes | core::kEventComesFirst : 0)};
    row_[3] = position_value(feed[kVersion].text, columns_[3].name, expected_.column(columns_[3].name));
    return true;
  }

  [[nodiscard]] bool rows_name_columns() const override { return file_->rows_name_columns(); }
  [[nodiscard]] bool has_semicolons() const override { return file_->has_semicolons(); }
  [[nodiscard]] std::size_t bytes_read() const override { return file_->bytes_read(); }
  [[nodiscard]] Names notes() const override { return file_->notes(); }

 private:
  void map_new_columns() {
    while (places_.size() < file_->columns().size()) {
      const FileColumn& column = file_->columns()[places_.size()];
      const auto* const own = std::ranges::find(kFeedColumns, column.name);
      if (own == kFeedColumns.end()) add_column(column.name, column.type);
      places_.push_back({own != kFeedColumns.end(), own != kFeedColumns.end()
                                                        ? static_cast<std::size_t>(own - kFeedColumns.begin())
                                                        : columns_.size() - 1});
    }
  }

  struct Place {
    bool is_of_feed;
    std::size_t index;
  };

  const Expected expected_;
  std::unique_ptr<Reader> file_;
  std::vector<Place> places_;  // One for each of the file's columns.
};

}  // namespace

std::unique_ptr<Reader> open_delta_changes(const Expected& expected,
                                           const std::function<std::unique_ptr<Reader>(const Expected&)>& open) {
  return std::make_unique<DeltaChanges>(expected, open);
}

}  // namespace zipper::cli
