// The changes of one source table, as the command "zipper stream" hands them over. src/cli/stream/batch.cpp writes
// what this reads. A batch is a run of items in the order of the log, each of which starts with a letter:
//
//   S  time actor note   The changes that follow were committed at that time.
//   I  value...          An insert, with a value for each column that the call names.
//   U  value...          An update.
//   D  value...          A deletion, whose values are NULL but for the key.
//   M  value...          The new row of an update that changed the key. It follows the deletion of the old key.
//
// A value is "n" for NULL, "u" for a large one that the update left unchanged, or "t", a length and that much UTF-8. A
// time has 8 bytes and a length 4, with the highest first.
#pragma once

#include "apply/audit.h"

namespace zipper {

struct StreamedChange {
  enum class Kind : char { kInsert = 'I', kUpdate = 'U', kDeletion = 'D', kMove = 'M' };

  Kind kind;
  const Signature* signature;
  Row row;
  // The columns that the log left out, which are NULL in the row.
  Vector<Column> unchanged;
};

// Refuses (22P03) a batch that breaks the form above.
Vector<StreamedChange> read_streamed_changes(const Table& history, const Names& columns, std::string_view batch);

}  // namespace zipper
