#include "ddl/untracked.h"

#include "track/loaders.h"

namespace zipper {
namespace {

// By the time a CREATE TABLE ends, PostgreSQL has taken its LIKE clauses out. So its start notes that it had one.
const Node* copying_command = nullptr;

bool has_like_clause(const CreateStmt* create) {
  return std::ranges::any_of(cells(create->tableElts),
                             [](const ListCell& cell) { return IsA(cell.ptr_value, TableLikeClause); });
}

// The copy would depend on the extension.
void after_copy(const CreateStmt& create) {
  const Oid relation = own_relation_named(create.relation);
  if (!OidIsValid(relation)) return;
  Relation copy = relation_open(relation, AccessShareLock);
  // IF NOT EXISTS gets here for an old table.
  const bool is_plain = copy->rd_createSubid != InvalidSubTransactionId && copy->trigdesc == nullptr;
  const bool has_loaders = is_plain && may_hold_loaders(copy);
  relation_close(copy, NoLock);
  if (has_loaders) drop_loaders(relation);
}

// An ORM that empties a schema drops each view in it. PostgreSQL would refuse the extension's own, and so fail it all.
void spare_own_views(DropStmt& drop) {
  List* others = NIL;
  for (const ListCell& name : cells(drop.objects)) {
    const Oid view = relation_named(makeRangeVarFromNameList(static_cast<List*>(name.ptr_value)));
    const Oid extension = OidIsValid(view) ? getExtensionOfObject(RelationRelationId, view) : InvalidOid;
    if (!OidIsValid(extension) || extension != get_extension_oid("zipper", true) ||
        get_rel_relkind(view) != RELKIND_VIEW) {
      others = lappend(others, name.ptr_value);
      continue;
    }
    ereport(NOTICE, errmsg("view \"%s\" belongs to extension zipper, skipping", get_rel_name(view)));
  }
  drop.objects = others;
}

}  // namespace

void before_untracked_change(Node* command) {
  if (std::ranges::any_of(tables_created_by(command), has_like_clause)) {
    copying_command = command;
  } else if (copying_command == command) {
    copying_command = nullptr;  // left by a command that failed
  }
  auto* drop = command_as<DropStmt>(command, T_DropStmt);
  if (drop != nullptr && drop->removeType == OBJECT_VIEW) spare_own_views(*drop);
}

void after_untracked_change(Node* command) {
  if (copying_command != command) return;
  copying_command = nullptr;
  for (const CreateStmt* create : tables_created_by(command)) after_copy(*create);
}

}  // namespace zipper
