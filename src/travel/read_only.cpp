#include "travel/read_only.h"

#include "travel/setting.h"

namespace zipper {
namespace {

// The transaction is read-only, if at all, only because of travel. This stays true after a return to the present, as
// the end of a subtransaction brings back the mode that it began with.
bool is_imposed = false;

void forget(XactEvent event, void* /*unused*/) {
  const bool is_over = event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE;
  if (is_over) is_imposed = false;
}

}  // namespace

void settle_read_only() {
  if (!is_travelling()) return lift_read_only();
  if (!XactReadOnly) is_imposed = true;
  XactReadOnly = true;
}

void lift_read_only() {
  if (is_imposed) XactReadOnly = false;
}

void note_own_mode() {
  if (XactReadOnly) is_imposed = false;
}

void install_read_only_callback() { RegisterXactCallback(forget, nullptr); }

}  // namespace zipper
