// Gives each transaction that writes followed histories its time.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Later than `after` and than every time drawn before, whatever the server's clock does. A logical subscriber gets the
// publisher's commit time instead, as far as that keeps the subscription's own transactions in order.
TimestampTz draw_commit_time(TimestampTz after);

}  // namespace zipper
