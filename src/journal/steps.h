// How the journal stores its steps: as records that are found by their load, and by their key.
#pragma once

#include "journal/entry.h"
#include "records/writer.h"

namespace zipper {

class Pattern;

class StepWriter {
 public:
  // Steps of another `group` than 0 can also be listed by themselves, as BatchScan::of_group() does.
  explicit StepWriter(const Table& table, KeyMask group = 0)
      : table_(table), records_(table, RecordKind::kStep, group) {}

  // The row must last until the step's last entry is added. Lost keys and values are given as StepReader gives them.
  void begin(KeyMask mask, Row key);
  void add(const Entry& entry);

  bool is_empty() const { return records_.size() == 0; }
  bool is_full() const { return records_.is_full(); }
  // Stores the steps so far as that part of the load. It must come between two steps.
  void flush(int64 load, int64 part);

 private:
  void add_record(const Entry& entry, int64 role, Row key);
  bool joins_last(const Entry& entry, int64 role, Row row);
  void add_edit(const Entry& entry);
  void set_period(Field start, Field end, Row row);
  void add_role(int64 role);
  void add_value(const Column& column, Row row, bool is_part_lost);
  void add_row(const Entry& entry, int64 role, Row row);

  const Table& table_;
  RecordWriter records_;
  KeyMask mask_ = 0;
  Row key_;
  bool begins_step_ = false;
  // The last entry, if its record holds only a time, and so has room for the sighting or the edit that follows.
  std::optional<Entry> bare_;
  // If the last record is of a resize: what that took off the version's end.
  std::optional<Period> vacated_;
};

class StepReader {
 public:
  // Sets its last argument to leave a step out, which spares reading the rows. A step whose key is lost is left out
  // too.
  using Skip = Callback<KeyMask, Row, bool&>;
  using Visit = Callback<const JournalStep&>;

  // Visits the key and the start of each of the table's versions.
  using VersionScan = Callback<Callback<Row, Time>>;

  // Refuses (40001) a snapshot from before the table's columns last changed.
  StepReader(const Table& table, Snapshot snapshot);
  void close() { MemoryContextDelete(scratch_); }

  // Without it, a step that holds a lost row or key is refused (55000).
  void allow_lost_rows() { allows_lost_ = true; }

  // For records whose table lies elsewhere. It must last as long as this object.
  void scan_versions_by(const VersionScan& scan) { version_scan_ = &scan; }

  // nullptr unless the journal has a first load; see first_load.h.
  const Pattern* pattern();
  // From now on, the steps that the pattern stands for are left out. Finding them takes a look at the table.
  void skip_implied_steps() { reads_implied_ = false; }

  // A load's steps in their order. Each lasts only for the call, as does what the call allocates.
  void read(int64 load, Visit visit) { read(load, nullptr, visit); }
  void read(int64 load, Skip skip, Visit visit) { read(load, &skip, visit); }

  // The step that says what holds for a whole merge, if it has one. That is its first, and names no key.
  void read_source(int64 load, Visit visit);

  // One key's steps in the loads whose id is at least `from`, each with that id, by id and then in their order. It
  // costs what the key has, and one batch for each large load.
  void read_key(Row key, int64 from, Callback<int64, const JournalStep&> visit);
  // Likewise the steps of the scope that has the key's values in just these columns, which may be none.
  void read_scope(KeyMask columns, Row key, int64 from, Callback<int64, const JournalStep&> visit);

 private:
  struct Placed;

  void read(int64 load, const Skip* skip, Visit visit);
  void read_stored(int64 first, int64 last, const Skip* skip, Visit visit);
  void read_implied(const Skip* skip, Visit visit);
  void scan_starts(Callback<Row, Time> visit) const;
  std::optional<Time> implied_start(Row key, std::span<const Placed> stored) const;
  void read_outlines(const Placed& placed, Entry& entry) const;
  void visit_steps(std::span<Placed> records, const Skip* skip, Callback<int64, const JournalStep&> visit) const;
  void keep_records(const Batch& batch, RecordSet& stored, std::span<const uint32> chosen,
                    Vector<Placed>& records) const;
  void read_record(const Placed& placed, Vector<Entry>& entries) const;
  std::pair<Row, bool> read_row(const Placed& placed) const;

  const Table& table_;
  Snapshot snapshot_;
  // What a row holds in the columns that were added after it.
  Row defaults_ = make_row(table_.width());
  Vector<int> lost_defaults_;
  bool allows_lost_ = false;
  const VersionScan* version_scan_ = nullptr;
  bool reads_implied_ = true;
  std::optional<const Pattern*> pattern_;
  MemoryContext context_ = CurrentMemoryContext;
  MemoryContext scratch_ = make_context();
};

// 55000.
[[noreturn]] void refuse_lost_value(const Table& table);

}  // namespace zipper
