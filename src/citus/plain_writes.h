// Citus sends an INSERT, UPDATE, DELETE, MERGE or COPY straight to the shards, past the triggers of the distributed
// table itself. These hooks announce it first, where an audit or a journal needs to know whose write it is.
#pragma once

namespace zipper {

void install_citus_write_hooks();

}  // namespace zipper
