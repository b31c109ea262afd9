// A batch is written key by key, so a key that changes a thousand times is read and indexed once. But the log leaves
// out a large value that an update did not change, and a change of the key takes that value to another key. So the
// values are filled in first, in the order of the log:
//
//   place  change           the key's previous change  its value comes from
//   0      U  id=7  doc=?   none                       the current version of key 7
//   1      D  id=7          0
//   2      M  id=3  doc=?   none                       what place 1 deleted, which is place 0
//   3      U  id=3  doc=?   2                          place 2
#include "stream/apply.h"

#include "apply/applier.h"
#include "store/scan.h"

namespace zipper {
namespace {

using Kind = StreamedChange::Kind;

constexpr int kNoChange = -1;

class HistoryWriter {
 public:
  HistoryWriter(const Table& history, Time first)
      : table_(history),
        store_(history, RowExclusiveLock),
        evidence_(history),
        applier_(store_, evidence_, Writer::Setting::kBulk, nullptr),
        snapshot_(snapshot_with_own_writes(GetLatestSnapshot())) {
    evidence_.settle(first, nullptr);
  }

  void close() {
    evidence_.close();
    UnregisterSnapshot(snapshot_);
    applier_.close();
    store_.close();
  }

  Misfits write(std::span<const StreamedChange> changes) {
    Vector<int> by_key;
    for (int place = 0; place < std::ssize(changes); ++place) by_key.push_back(place);
    std::ranges::sort(by_key, [&](int left, int right) {
      const int order = table_.key.compare(changes[left].row, changes[right].row, table_.key.all());
      return order != 0 ? order < 0 : left < right;
    });
    int* previous = make_array<int>(changes.size());
    for (int last = kNoChange; const int place : by_key) {
      previous[place] = last != kNoChange && table_.key.equal(changes[last].row, changes[place].row) ? last : kNoChange;
      last = place;
    }
    fill_unchanged(changes, previous);

    MemoryContext scratch = make_context();
    for (const int* first = by_key.begin(); first != by_key.end();) {
      const int* beyond = first + 1;
      while (beyond != by_key.end() && previous[*beyond] != kNoChange) ++beyond;
      in_scratch(scratch, [&] { write_key(changes, {first, beyond}); });
      first = beyond;
    }
    return misfits_;
  }

  void close_all(const Signature& signature) {
    scan_versions_from(store_, snapshot_, signature.at + 1, [&](const StoredVersion& version) {
      if (!version.period.is_open()) return;
      const StreamedChange deletion{Kind::kDeletion, &signature, table_.clone(version.row), {}};
      write_key({&deletion, 1}, std::array{0});
    });
  }

 private:
  static Row current_row(KeyHistory& key, Time at) {
    const std::span<StoredVersion> versions = key.versions_from(at);
    return !versions.empty() && versions.back().period.is_open() ? versions.back().row : Row{};
  }

  void fill_unchanged(std::span<const StreamedChange> changes, const int* previous) {
    for (int place = 0; place < std::ssize(changes); ++place) {
      const StreamedChange& change = changes[place];
      if (change.unchanged.empty()) continue;
      CHECK_FOR_INTERRUPTS();
      const int of_old_key = change.kind == Kind::kMove ? place - 1 : place;
      Row before{};
      if (previous[of_old_key] == kNoChange) {
        KeyHistory key(store_, evidence_, changes[of_old_key].row, snapshot_);
        before = current_row(key, change.signature->at);
      } else if (changes[previous[of_old_key]].kind != Kind::kDeletion) {
        before = changes[previous[of_old_key]].row;
      }
      if (before) copy_values(change.unchanged, before, change.row);
      if (!before && !misfits_.lacks_value_at) misfits_.lacks_value_at = change.signature->at;
    }
  }

  // Of a transaction's changes to the key, the last counts.
  void write_key(std::span<const StreamedChange> changes, std::span<const int> places) {
    const StreamedChange& first = changes[places.front()];
    KeyHistory key(store_, evidence_, first.row, snapshot_);
    bool exists = static_cast<bool>(current_row(key, first.signature->at));
    Vector<core::Input> inputs;
    Vector<Signature> signatures;
    for (std::size_t index = 0; index < places.size(); ++index) {
      const StreamedChange& change = changes[places[index]];
      misfits_.has_keys = misfits_.has_keys || exists == (change.kind == Kind::kInsert || change.kind == Kind::kMove);
      exists = change.kind != Kind::kDeletion;
      const Time at = change.signature->at;
      if (index + 1 < places.size() && changes[places[index + 1]].signature->at == at) continue;
      inputs.push_back({.at = at,
                        .value = exists ? key.add_row(change.row) : kAbsent,
                        .kind = exists ? core::Input::Kind::kRow : core::Input::Kind::kDeletion,
                        .dated = false,
                        .ranked = false});
      if (!table_.audit.empty()) signatures.push_back(*change.signature);
    }
    key.leave_no_undated_sighting();
    key.resolve({inputs}, nullptr);
    applier_.apply(key, signatures);
  }

  const Table& table_;
  Store store_;
  Evidence evidence_;
  Applier applier_;
  Snapshot snapshot_;
  Misfits misfits_;
};

}  // namespace

Misfits apply_changes(const Table& history, std::span<const StreamedChange> changes) {
  if (changes.empty()) return {};
  HistoryWriter writer(history, changes.front().signature->at);
  const Misfits misfits = writer.write(changes);
  writer.close();
  return misfits;
}

void apply_truncation(const Table& history, const Signature& signature) {
  history.calendar.require_writable(signature.at);
  HistoryWriter writer(history, signature.at);
  writer.close_all(signature);
  writer.close();
}

}  // namespace zipper
