// Commands in a database that awaits its update. Those on other tables go on. Those on tracked and followed tables are
// refused (55000), as nothing could keep their records and histories in step.
#pragma once

namespace zipper {

// For the events ddl_command_end and sql_drop.
void refuse_change_before_update();
void refuse_drop_before_update();

}  // namespace zipper
