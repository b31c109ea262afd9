#include "upgrade/old_names.h"

#include "ddl/command.h"

namespace zipper {
namespace {

// How many arguments a release gave the functions that have since gained more.
constexpr std::array kOldArguments{
    std::pair{"zipper_track", 14},  std::pair{"zipper_follow", 5}, std::pair{"zipper_merge", 13},
    std::pair{"zipper_retract", 3}, std::pair{"zipper_erase", 3},  std::pair{"zipper_track", 21},
    std::pair{"zipper_merge", 20},  std::pair{"zipper_follow", 8}, std::pair{"zipper_restore", 4}};

bool is_internal(const List* name) {
  return list_length(name) == 2 && strcmp(strVal(linitial(name)), kInternalSchema) == 0;
}

// Whether the grant still has an object. An older list of arguments means the function of that name.
bool accept_function(ObjectType type, ObjectWithArgs& function) {
  const bool was_shorter = std::ranges::any_of(kOldArguments, [&](const auto& old) {
    return strcmp(strVal(llast(function.objname)), old.first) == 0 && list_length(function.objargs) == old.second;
  });
  if (!was_shorter && !is_internal(function.objname)) return true;
  if (OidIsValid(LookupFuncWithArgs(type, &function, true))) return true;
  function.args_unspecified = true;
  function.objargs = function.objfuncargs = NIL;
  return was_shorter || OidIsValid(LookupFuncWithArgs(type, &function, true));
}

bool is_retired(const RangeVar& relation) {
  return relation.schemaname != nullptr && strcmp(relation.schemaname, kInternalSchema) == 0 &&
         !OidIsValid(relation_named(&relation));
}

// GRANT ... ON ALL TABLES and its like have left grants in the dump on internal objects that are now gone.
void accept_grant(GrantStmt& grant) {
  if (grant.targtype != ACL_TARGET_OBJECT || list_length(grant.objects) != 1) return;
  void* object = linitial(grant.objects);
  const bool is_gone = IsA(object, ObjectWithArgs)
                           ? !accept_function(grant.objtype, *static_cast<ObjectWithArgs*>(object))
                           : IsA(object, RangeVar) && is_retired(*static_cast<RangeVar*>(object));
  if (!is_gone) return;
  // The objects of no schema are none.
  grant.targtype = ACL_TARGET_ALL_IN_SCHEMA;
  grant.objects = NIL;
}

void accept_trigger(CreateTrigStmt& trigger) {
  if (is_internal(trigger.funcname) && strcmp(strVal(lsecond(trigger.funcname)), "write_row") == 0) {
    // The command outlasts the event trigger's memory.
    strVal(lsecond(trigger.funcname)) = MemoryContextStrdup(GetMemoryChunkContext(&trigger), "version_row");
  }
}

}  // namespace

void accept_old_names(Node* command) {
  if (auto* grant = command_as<GrantStmt>(command, T_GrantStmt)) accept_grant(*grant);
  if (auto* trigger = command_as<CreateTrigStmt>(command, T_CreateTrigStmt)) accept_trigger(*trigger);
}

}  // namespace zipper
