// The setting zipper.asof, which says what time the views <table>_asof show.
#pragma once

#include "catalog/calendar.h"

namespace zipper {

void define_asof_setting();
// The clock if it is not set.
Time asof_setting(const Calendar& calendar);

}  // namespace zipper
