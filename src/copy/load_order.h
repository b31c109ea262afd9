// Puts the loads of several sources in one order, which keeps that of each source and otherwise follows the clock.
// Loads that did the same for the same times, as the parts of one merge into several shards did, are joined:
//
//   source 1    merge of day 1    write    merge of day 2
//   source 2    merge of day 1             merge of day 2    rollback
//   position    1                 2        3                 4
#pragma once

#include "journal/loads.h"
#include "records/ledger.h"

namespace zipper {

// One source's loads: those in its list, those in its journal, and those in both.
class SourceLoads {
 public:
  // Where a load has gone. It is kept only for those that other records name.
  struct Place {
    int64 id;
    int64 position = 0;
    std::size_t parts = 0;
    // It took back other loads in this source alone, which in the gathered table it would do in all.
    bool takes_back_alone = false;
  };

  SourceLoads(const Table& source, bool is_parent);

  void open();
  void advance();
  void close() { commits_->close(); }

  // The load that comes next. It has at least one of these two, unless there is none.
  const Load* listed() const;
  const JournalLoad* journaled() const;
  bool is_done() const { return listed() == nullptr && journaled() == nullptr; }
  // NOLINTBEGIN(clang-analyzer-core.NullDereference): these are asked only while it is not done.
  int64 id() const { return listed() != nullptr ? listed()->id : commit_->id; }
  TimestampTz time() const { return listed() != nullptr ? listed()->started_at : commit_->committed_at; }
  // NOLINTEND(clang-analyzer-core.NullDereference)
  // The next that is in the list, whatever plain writes come before it.
  const Load* next_listed() const { return left_.empty() ? nullptr : left_.front(); }

  // nullptr if no record names the load.
  Place* place_of(int64 id) const;
  std::span<const Place> places() const { return places_; }

  const Table& table;
  const bool is_parent;
  const Ledger ledger;
  // From when its journal is whole.
  TimestampTz journal_start = DT_NOBEGIN;

 private:
  void read_commit();

  Vector<Place> places_;
  std::span<const Load* const> left_;
  LoadScan* commits_ = nullptr;
  const JournalLoad* commit_ = nullptr;
};

// Visits each position, from 1, with the sources that have a part in it. Their next loads are those parts.
void for_each_position(std::span<SourceLoads* const> sources, Callback<int64, std::span<SourceLoads* const>> visit);

}  // namespace zipper
