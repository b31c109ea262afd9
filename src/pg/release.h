// The library serves only a database whose extension is of the same release, and a connection runs only one library.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// As in zipper.control.
inline constexpr const char* kRelease = "0.3.0";

// Whether the extension in this database is of another release, as between installing the files and updating.
bool awaits_update();
// 55000.
[[noreturn]] void refuse_until_updated();

// Refuses (55000) to load this library into a connection that has loaded the files of another release.
//
// SQL functions name the library by a link that has the release in its name. So after an update, such a connection
// loads the new file and is stopped here, before its old code can write in the old way.
void require_only_library();

}  // namespace zipper
