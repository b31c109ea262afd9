// Stored values in the forms of core/value_forms.h.
#pragma once

#include "catalog/table.h"
#include "core/row_digest.h"
#include "core/value_forms.h"

namespace zipper {

// For a type whose form is a word. Refuses (22003, 22008) a word that is no value of it.
Datum value_of(uint64 word, Oid type);

class RowDigester {
 public:
  explicit RowDigester(const Table& table);

  // For each column of the source in turn: the table's that it fills, or kNoColumn. False if that has no form.
  bool add_column(int column);

  std::span<const core::ValueForm> forms() const { return forms_; }
  const core::Digest* key() const { return key_; }

  core::Digest digest_of(Row row) const;

 private:
  struct Part {
    int column;
    core::ValueForm form;
    int16 length;
    FmgrInfo* output;
  };

  static bool add_value(core::RowHasher& hasher, const Part& part, Datum value);

  const Table& table_;
  core::Digest* key_;
  Vector<core::ValueForm> forms_;
  Vector<Part> parts_;
};

// The offsets of the session's time zone, from 1900 to 2100.
Vector<core::ZoneSpan> zone_spans();

}  // namespace zipper
