// Sends a merge's rows to a temporary table on each shard, in batches of COPY's text format.
#pragma once

#include "citus/remote.h"
#include "merge/source.h"

namespace zipper {

// Whether the source's rows, and not the arguments, say which dates or scopes a snapshot covers.
inline bool has_several_snapshots(const MergeOptions& options) {
  return options.snapshot && (!options.scope.empty() || (options.date_column != nullptr && !options.at));
}

class Outbox {
 public:
  Outbox(const Table& table, const MergeOptions& options, const Source& source, std::span<const Shard> shards);

  void add(int shard, const SourceRow& row);
  // Afterwards every shard has its temporary table, with or without rows.
  void flush();
  const char* stage_name(const Shard& shard) const;

 private:
  enum class Part : std::uint8_t { kColumn, kDate, kInstant, kDeleted, kEnd, kEndInstant, kKept, kSequence };
  struct Field {
    Part part;
    Oid type;
    int column;  // of the table, or among the sequence columns
    FmgrInfo output;
  };

  void add_field(const char* name, Part part, Oid type, Oid staged_as, int column = kNoColumn);
  void add_deletion_field(const MergeOptions& options, const Source& source);
  NullableDatum end_instant(const Field& field, const SourceRow& row) const;
  const char* text_of(Field& field, const SourceRow& row) const;

  const Table& table_;
  const char* source_name_;
  std::span<const Shard> shards_;
  Vector<Field> fields_;
  Vector<Datum> names_;
  Vector<Datum> types_;
  // Whether some value would print, under the caller's settings, in a form that a shard might misread.
  bool needs_portable_output_ = false;
  Vector<StringInfo> lines_;
  std::size_t bytes_ = 0;
};

}  // namespace zipper
