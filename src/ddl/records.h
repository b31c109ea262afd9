// Passes a change of a tracked table's columns on to its records.
#pragma once

#include "ddl/command.h"

namespace zipper {

void before_records_change(Node* command);
void after_records_drop(std::span<const Dropped> all);
void after_records_change(Node* command);

}  // namespace zipper
