// Passes a change of a tracked table's columns on to its records.
#pragma once

#include "pg/postgres.h"

namespace zipper {

void before_records_change(Node* command);
void after_records_drop();
void after_records_change(Node* command);

}  // namespace zipper
