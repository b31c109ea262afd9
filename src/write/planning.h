// Keeps UPDATE and DELETE from visiting closed versions.
//
// The trigger skips those anyway, but only after the executor has locked each: that costs as much as the key's past
// is long. A statement that was planned before this connection loaded the module has the same result, more slowly.
#pragma once

namespace zipper {

void plan_writes_for_current_versions();

}  // namespace zipper
