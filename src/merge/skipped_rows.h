// The rows that the command leaves out of a source, as it has found them to be what the table holds.
//
//   1  list()   locks out other writers, and sends the client the digest of each version in force      1=a 2=b 3=c
//   2           the client stages only those rows of its file whose digests it was not sent            1=a 2=x 4=d
//   3  mark()   takes from it which versions the other rows were                                       1
//   4  take()   the merge compares the staged 2=x and 4=d with 2=b and 3=c, and counts 1 as unchanged
//
// The digests are of what the table holds now, so nothing is kept from one load to the next, and nothing can be stale.
// Wherever an unchanged row is more than a count and a sighting, the merge gives up, and the client sends all rows.
//
// A caller who lies in step 3 only loads rows that it may read, and could have staged.
#pragma once

#include "merge/repeat_rule.h"
#include "merge/value_forms.h"
#include "store/store.h"

namespace zipper {

class SkippedRows {
 public:
  // Sends nothing if skipping would not work, or not pay for a source of about that many rows. The caller has checked
  // the rights for a merge, and holds its lock.
  static void list(const Table& table, const MergeOptions& options, double rows);
  // `marks` has a bit for each digest, from the lowest bit of the first byte on. Several rows may be one version.
  static void mark(std::string_view marks, int64 rows);
  // nullptr unless rows were left out of this source.
  static SkippedRows* take(Oid source);

  int64 rows() const { return rows_; }
  int64 keys() const { return static_cast<int64>(places_.size() - others_.size()); }

  // Raises core::kSendAllRows unless the condition holds.
  static void require(bool condition);
  // The same unless the merge is the one that was listed for, and a row may repeat any of the versions.
  void require_listed_for(Store& store, const Mapping& mapping, const RepeatRule& rule) const;

  // Whether a row was left out for this version, which is in force.
  bool has(const StoredVersion& version) const;

  // The listed versions, with all their columns: those for which no row was left out, and those for which one was.
  void for_each_other(Store& store, Snapshot snapshot, Callback<const StoredVersion&> visit) const;
  void for_each_skipped(Store& store, Snapshot snapshot, Callback<const StoredVersion&> visit) const;

  SkippedRows(Oid source, Time at) : source_(source), at_(at) {}

 private:
  // The index of a version's leaf, its block and its offset, so that places sort in the table's order.
  using Place = uint64;

  void send_digests(Store& store, Snapshot snapshot, const RowDigester& digester);
  bool is_marked(std::size_t index) const { return (marks_[index / BITS_PER_BYTE] >> index % BITS_PER_BYTE & 1) != 0; }

  Oid source_;
  Time at_;
  Period narrowest_{kDawn, kNever};  // the latest start and the earliest end
  CommandId listed_by_ = FirstCommandId;
  Vector<Oid> leaves_;
  std::size_t columns_ = 0;
  Vector<Place> places_;  // in the order of the digests
  const char* marks_ = nullptr;
  Vector<Place> others_;  // sorted
  int64 rows_ = 0;
};

}  // namespace zipper
