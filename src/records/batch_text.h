// A batch as text, which means the same in any session and on any server that has types of the same names. Dumps,
// logical replication and Citus all carry records in this form.
#pragma once

#include "records/record_set.h"

namespace zipper {

const char* batch_to_text(const RecordSet& records);

// The values of a type that this database lacks are lost, and so are those that a user's type no longer takes: one
// error would keep the records of all tables from being restored.
RecordSet& batch_from_text(const char* text);

}  // namespace zipper
