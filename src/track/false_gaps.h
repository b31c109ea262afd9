// Many jobs end a version of timestamps one tick before the next starts, at 23:59:59 or 23:59:59.997. Read as
// exclusive ends, those would make each key vanish for a moment at each change.
#pragma once

#include "catalog/settings.h"

namespace zipper {

// Moves such ends to the next start, in a relation that is not tracked and has the columns that the settings name.
void close_false_gaps(Oid relation, const Settings& settings);

}  // namespace zipper
