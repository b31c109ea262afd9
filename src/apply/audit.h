// The audit columns, which say who opened and who closed each version.
#pragma once

#include "apply/key_history.h"

namespace zipper {

// Who made a key's change of that time, and why. Either may be nullptr.
struct Signature {
  Time at;
  const char* actor;
  const char* note;
};

// A start or end that the plan makes gets the one of `signatures`, which are sorted, that has its time. Without one, it
// is signed by the session's actor. Any other start or end keeps the signature that it had.
void sign(const Table& table, KeyHistory& history, std::span<const Signature> signatures);
// For a row whose end was just set.
void sign_end(const Table& table, Row row);

}  // namespace zipper
