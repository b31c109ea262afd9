// Who may reach a history: its owner, its grants and its row security, each taken from the source.
#pragma once

#include "follow/link.h"

namespace zipper {

// Gives the history, its partitions and its views to the source's owner, with the caller's rights.
void follow_owner(Link link);
// Gives the history the row security that the source has.
void follow_security(Link link);
// The same for one that release 0.1.0 made, while a dump of it is restored. The link may be empty.
void secure_old_history(Link link);

// Around a REVOKE on these sources: takes from each history the rights that a role had on both tables, and has now lost
// on the source. A right that it only ever had on the history stays.
void note_grants_before_revoke(std::span<const Link> links);
void revoke_from_histories();

// The same around a swap of the source. The first lists the grants on the history that the old source backs, in the
// transaction's memory. The second waits for the commit, as a migration may grant rights after its renames.
const Names* backed_grants(Link link);
void revoke_unbacked_at_commit(Oid history, const Names* backed);

}  // namespace zipper
