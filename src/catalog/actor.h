// Who is writing, and why: the settings zipper.actor and zipper.note.
#pragma once

#include "catalog/table.h"

namespace zipper {

void define_actor_settings();
// The session's role, unless the setting names another.
const char* current_actor();
// nullptr if there is none.
const char* current_note();

// For a write to the table. A followed history is written later, in the name of whoever changed its source.
inline const char* actor_for(const Table& table) {
  return table.stamp != nullptr ? table.stamp->actor : current_actor();
}
inline const char* note_for(const Table& table) { return table.stamp != nullptr ? table.stamp->note : current_note(); }

}  // namespace zipper
