// The one place through which every edit of a version passes, whatever asked for it. It gives new versions their ids
// and audit columns, has Writer store them and fire the users' triggers, and keeps the evidence and the journal.
#pragma once

#include "apply/audit.h"
#include "extracts/listings.h"
#include "store/writer.h"

namespace zipper {

class Recorder;
struct Correction;

class Applier {
 public:
  // `journal` is nullptr where nothing is to be recorded.
  Applier(Store& store, Evidence& evidence, Writer::Setting setting, Recorder* journal)
      : table_(store.table()),
        evidence_(evidence),
        writer_(store, setting),
        journal_(journal),
        has_table_(setting == Writer::Setting::kBulk) {}
  // Fires the AFTER triggers of a bulk operation.
  void close();

  // For what it knows of triggers. Edits do not go through it directly.
  Writer& writer() { return writer_; }
  Recorder* journal() const { return journal_; }
  // For KeyHistory::consult(). nullptr without a journal.
  JournalLookup* journal_lookup();

  // Writes all that the history has planned, and journals its inputs even if none of them counted.
  void apply(KeyHistory& history, std::span<const Signature> signatures = {});
  // In its place, in a dry run: fails where a foreign key to one of the versions would.
  void preview(const KeyHistory& history);
  // For how many keys apply() has replaced stored values; see replaced.h.
  int64 replaced_keys() const { return replaced_keys_; }
  // For edits that no observation asks for: those of prune, erase and repair.
  void update(StoredVersion& version, Row row);
  void remove(const StoredVersion& version);

  // For a version that overlaps none of its key, and that no rule would change: it needs no plan. A table must not
  // need it signed or ranked.
  static bool can_append(const Table& table) { return table.audit.empty() && table.sequence.empty(); }
  void append(Row row);
  // Likewise for one that the writer has inserted. A current version is journaled as the observation that made it.
  void record_appended(Row row, bool dated);

  // A key's only row in a load, which repeats the version in force.
  struct Repeat {
    Row key;
    Time at;
    // Of that version.
    Time start;
    bool dated = true;
    bool is_of_snapshot = false;
    core::Extract extract{};
    // All the columns that it leaves out, if those are more than its source lacks.
    const Correction* left_out = nullptr;
  };
  // In place of apply(), for such a row.
  void note_unchanged(const Repeat& row);
  // A merge's source lacks these columns. `gaps` are those of its rows that leave out no others.
  void note_source(std::span<const Column> lacking, bool partial, const Gap* gaps, const core::Extract& extract);
  // Stores a key's listings by themselves. `stored` are those that it has.
  void store_listings(Row key, std::span<const core::Listings> changed, std::span<const SerialListings> stored,
                      const KeyValues& values);
  // A snapshot is being stored as evidence.
  void note_snapshot(KeyMask mask, Time at, Row scope);

  // apply() in its three stages, for a user's statement, whose executor makes one of the edits itself.
  struct RowEdit {
    Row before;
    Row after;
  };
  // A plan, with its edits as the journal is to show them: before any row is reused.
  struct Prepared {
    KeyHistory* history = nullptr;
    Vector<RowEdit> edits{};
  };
  Prepared prepare(KeyHistory& history, std::span<const Signature> signatures = {});
  void perform(Prepared& prepared, const core::Edit& edit);
  // In place of perform(), where the executor is about to insert what the edit would leave.
  void lift(const Prepared& prepared, const core::Edit& edit) {
    writer_.lift(prepared.history->stored()[edit.run.version]);
  }
  void record(const Prepared& prepared);

 private:
  void sight(Time at, Row key, bool dated);
  void write_listings(Row key, std::span<const core::Listings> changed, std::span<const SerialListings> stored,
                      const KeyValues& values);
  Vector<RowEdit> row_edits_of(const KeyHistory& history);

  const Table& table_;
  Evidence& evidence_;
  Writer writer_;
  Recorder* journal_;
  bool has_table_;
  const Gap* source_gaps_ = nullptr;
  MemoryContext context_ = CurrentMemoryContext;
  ListingWriter listings_{table_};
  Time last_listed_ = kDawn;
  JournalLookup* journal_lookup_ = nullptr;
  int64 replaced_keys_ = 0;
};

}  // namespace zipper
