// The rows of zipper_health, from the catalog and the records alone.
#pragma once

#include "pg/call.h"

namespace zipper {

void report_health(const ResultRows& result);

}  // namespace zipper
