// Up to release 0.2.0, a followed table had two statement triggers, and its row trigger had no condition.
#pragma once

#include "follow/link.h"

namespace zipper {

// For the update.
void renew_follow_triggers(Link pair);
// For the row trigger that a dump is about to make.
void add_follow_condition(CreateTrigStmt& create);

}  // namespace zipper
