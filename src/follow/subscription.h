// A logical subscriber fires only the triggers that are enabled with ALWAYS, so a subscribed table's must be.
#pragma once

#include "follow/link.h"

namespace zipper {

// Enables them if the source is subscribed and its history is not. Tells whether it has done so.
bool follow_subscribed_rows(Link pair);
// The same for all followed tables, after a subscription has changed.
void follow_subscribed_tables();

}  // namespace zipper
