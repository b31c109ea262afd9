// Keeps a distributed table, its shards and its <table>_records in step when a definition changes. That holds too for
// one that has come back from Citus, until it has gathered its records.
#pragma once

#include "ddl/command.h"

namespace zipper {

void before_distributed_change(Node* command);
void after_distributed_change(Node* command);

}  // namespace zipper
