#include "ddl/events.h"

#include "ddl/concern.h"
#include "ddl/followed.h"
#include "ddl/following.h"
#include "ddl/journaled.h"
#include "ddl/partitions.h"
#include "ddl/protection.h"
#include "ddl/records.h"
#include "ddl/rejected.h"
#include "ddl/restored.h"
#include "ddl/sequence.h"
#include "ddl/tracked.h"
#include "ddl/untracked.h"
#include "pg/release.h"
#include "records/store.h"
#include "upgrade/waiting.h"

namespace zipper {
namespace {

// While zipper's own script runs, its objects are half made.
bool is_installing() { return creating_extension && strcmp(get_extension_name(CurrentExtensionObject), "zipper") == 0; }

void after_known_change(Node* command) {
  after_untracked_change(command);
  after_restored_command(command);
  after_tracked_change(command);
  after_rejected_change(command);
  after_records_change(command);
  after_journaled_change(command);
  after_partitions_join(command);
  after_sequence_change(command);
  after_followed_change(command);
}

}  // namespace

void before_command(Node* command) {
  if (is_installing() || awaits_update()) return;
  watch_drops();
  before_following_change(command);
  if (!may_concern_zipper(command)) return;
  before_untracked_change(command);
  before_restored_command(command);
  before_tracked_change(command);
  before_rejected_change(command);
  before_followed_change(command);
  before_records_change(command);
  before_partitions_leave(command);
}

void after_drop(Node* command) {
  if (is_installing()) return;
  if (awaits_update()) return refuse_drop_before_update();
  if (!has_dropped_known()) return;

  const Vector<Dropped> dropped = list_dropped(R"(
      SELECT objid, CASE WHEN objsubid > 0 THEN address_names[3] END FROM pg_event_trigger_dropped_objects()
      WHERE object_type IN ('table column', 'table'))");
  // Before anything that may write to a history.
  after_records_drop(dropped);
  for (const Dropped& each : dropped) {
    if (each.column != nullptr) {
      after_drop_column(each.relation, each.column);
      after_rejected_drop(each);
    } else if (has_records(each.relation)) {
      forget_records(each.relation);
    }
  }
  // Only now do the settings of a history that lost a column by the same cascade fit it again.
  after_followed_drop(command, dropped);
  after_statistics_drop();
}

void after_command(Node* command) {
  if (is_installing()) return;
  if (awaits_update()) return refuse_change_before_update();
  if (may_concern_zipper(command)) after_known_change(command);
  after_following_change(command);
}

}  // namespace zipper
