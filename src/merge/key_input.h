// What a merge's source says about one key at one time: a core::Input whose row has no value id yet.
#pragma once

#include "catalog/table.h"
#include "core/resolve.h"

namespace zipper {

struct KeyInput {
  using Kind = core::Input::Kind;

  Time at;
  // A deletion's row has only the key and the table's sequence columns. A deletion that nothing ranks has no row.
  Row row;
  Kind kind = Kind::kRow;
  // As in core::Input.
  Time until = kDawn;
  // All three as in SourceRow.
  NullableDatum instant{0, true};
  NullableDatum kept{0, true};
  NullableDatum raw{0, true};
  // As in core::Input.
  bool is_reserve = false;

  bool is_row() const { return kind == Kind::kRow; }
};

}  // namespace zipper
