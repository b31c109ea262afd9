#include "ddl/sequence.h"

#include "ddl/command.h"
#include "pg/attempt.h"
#include "sequence/ranks.h"
#include "sequence/switch.h"

namespace zipper {
namespace {

// The converted ranks hold if they have the values that the versions got.
// Each key's highest is found anew, as the order may be another.
bool ranks_still_hold(const Table& table) {
  Store store(table, AccessShareLock);
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  bool hold = true;
  for_each_ranked_key(store, snapshot, kDawn, kNever, [&](KeyRanks& ranks) {
    ranks.prune(kDawn);
    ranks.for_each_version([&](const StoredVersion& version, Row ranked) {
      hold = hold && (!ranked || same_values(table.sequence, version.row, ranked));
    });
  });
  UnregisterSnapshot(snapshot);
  store.close();
  return hold;
}

void after_retype(const Table& table) {
  require_usable_sequence(table);
  bool hold = false;
  if (succeeds([&] { hold = ranks_still_hold(table); }) && hold) {
    ranks_still_hold(table);  // the trial was undone
    return;
  }
  forget_all_ranks(table);
  ereport(NOTICE, errmsg("the ranks that table \"%s\" has seen do not fit its sequence any more", table.name),
          errdetail("Its versions now rank by their own values. The ranks of deletions and of unchanged rows are "
                    "forgotten."));
}

void after_alter(Oid relation, const AlterTableStmt& alter) {
  Relation opened = relation_open(relation, AccessShareLock);
  const Table* table = find_table(opened);
  relation_close(opened, NoLock);
  if (table == nullptr || table->settings.sharded) return;
  const bool retypes = std::ranges::any_of(cells(alter.cmds), [&](const ListCell& cell) {
    const auto& each = *static_cast<AlterTableCmd*>(cell.ptr_value);
    return each.subtype == AT_AlterColumnType && has_name(table->settings.sequence, each.name);
  });
  if (retypes) after_retype(*table);
}

}  // namespace

void after_sequence_change(Node* command) {
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) {
    for (const Oid relation : tables_changed_with(alter->relation)) after_alter(relation, *alter);
  }
}

}  // namespace zipper
