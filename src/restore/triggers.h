// The application's own triggers, which are neither PostgreSQL's nor zipper's. A partition's count as its table's.
#pragma once

#include "restore/target.h"

namespace zipper {

bool has_users_triggers(Oid table);

// Fires the events that these tables' deferred triggers have queued, as the totals that they keep would otherwise be
// spoilt at the commit. A trigger that fails is left for then: what it checks may hold once all is written.
void fire_deferred_triggers(std::span<const Target> targets);

}  // namespace zipper
