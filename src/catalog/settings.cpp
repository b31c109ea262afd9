#include "catalog/settings.h"

#include "pg/internal_names.h"

namespace zipper {
namespace {

constexpr const char* kSettingsFunction = "begin_statement";

// Each argument is "name=value". A list repeats its name.
constexpr std::array kLists{std::pair{"key", &Settings::key},
                            std::pair{"ignore", &Settings::ignore},
                            std::pair{"overwrite", &Settings::overwrite},
                            std::pair{"sequence", &Settings::sequence},
                            std::pair{"serial", &Settings::serials},
                            std::pair{"exclude", &Settings::exclude},
                            std::pair{"retired", &Settings::retired},
                            std::pair{"column_time", &Settings::column_times},
                            std::pair{"audit_column", &Settings::audit_columns}};
// A flag that is off is left out.
constexpr std::array kFlags{std::pair{"sharded", &Settings::sharded},
                            std::pair{"distributed", &Settings::distributed},
                            std::pair{"protect", &Settings::protect},
                            std::pair{"audit", &Settings::audit},
                            std::pair{"journal", &Settings::journal},
                            std::pair{"scheduled", &Settings::scheduled},
                            std::pair{"unlogged", &Settings::unlogged},
                            std::pair{"in_place", &Settings::alters_in_place},
                            std::pair{"unfollowed", &Settings::unfollowed},
                            std::pair{"follows_security", &Settings::follows_security},
                            std::pair{"journal_chosen", &Settings::journal_chosen}};
constexpr std::array kTexts{std::pair{"start", &Settings::start_column},     std::pair{"end", &Settings::end_column},
                            std::pair{"current", &Settings::current_column}, std::pair{"grain", &Settings::grain},
                            std::pair{"bounds", &Settings::bounds},          std::pair{"open_end", &Settings::open_end},
                            std::pair{"time_zone", &Settings::time_zone},    std::pair{"horizon", &Settings::horizon},
                            std::pair{"retain", &Settings::retain},          std::pair{"stream", &Settings::stream}};

bool read_argument(Settings& settings, const char* argument) {
  const char* equals = strchr(argument, '=');
  if (equals == nullptr) return false;
  const std::string_view name(argument, equals - argument);
  const char* value = pstrdup(equals + 1);
  for (const auto& [list_name, list] : kLists) {
    if (name != list_name) continue;
    (settings.*list).push_back(value);
    return true;
  }
  for (const auto& [text_name, text] : kTexts) {
    if (name != text_name) continue;
    settings.*text = value;
    return true;
  }
  for (const auto& [flag_name, flag] : kFlags) {
    if (name != flag_name) continue;
    settings.*flag = true;
    return true;
  }
  if (name == "max_deleted")
    settings.max_deleted = DatumGetFloat8(DirectFunctionCall1(float8in, CStringGetDatum(value)));
  if (name == "format") settings.format = pg_strtoint32(value);
  return name == "max_deleted" || name == "format";
}

bool is_complete(const Settings& settings) {
  return !settings.key.empty() && std::ranges::all_of(kTexts, [&](const auto& text) {
    return settings.*text.second != nullptr || text.second == &Settings::current_column ||
           text.second == &Settings::horizon || text.second == &Settings::retain || text.second == &Settings::stream;
  });
}

}  // namespace

Names audit_names(const Settings& settings) {
  if (settings.audit_columns.size() == kAuditColumns.size()) return settings.audit_columns;
  Names names;
  for (const char* name : kAuditColumns) names.push_back(name);
  return names;
}

std::optional<Settings> read_settings(Relation relation) {
  const Trigger* trigger = find_trigger(relation, kSettingsFunction);
  if (trigger == nullptr) return std::nullopt;
  return settings_from_arguments(std::span(trigger->tgargs, trigger->tgnargs), RelationGetRelationName(relation));
}

Settings settings_from_arguments(std::span<const char* const> arguments, const char* table) {
  Settings settings;
  const bool understood =
      std::ranges::all_of(arguments, [&](const char* argument) { return read_argument(settings, argument); });
  if (settings.format > kFormat) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" was tracked by a newer release of zipper", table), errhint("Install that release."));
  }
  if (!understood || !is_complete(settings)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the zipper settings of table \"%s\" are damaged", table),
            errhint("Call zipper_untrack, then zipper_track."));
  }
  return settings;
}

Names settings_as_arguments(const Settings& settings) {
  Names arguments;
  const auto add = [&](const char* name, const char* value) {
    if (value != nullptr) arguments.push_back(psprintf("%s=%s", name, value));
  };
  // First, so that an older library gets to read it.
  add("format", psprintf("%d", settings.format));
  for (const auto& [name, list] : kLists) {
    for (const char* column : settings.*list) add(name, column);
  }
  for (const auto& [name, text] : kTexts) add(name, settings.*text);
  add("max_deleted", psprintf("%.15g", settings.max_deleted));
  for (const auto& [name, flag] : kFlags) add(name, settings.*flag ? "true" : nullptr);
  return arguments;
}

void write_settings(Oid relation, const Settings& settings) {
  const char* arguments = join_sql(settings_as_arguments(settings), ", ", quote_literal_cstr);
  Relation opened = table_open(relation, ShareRowExclusiveLock);
  const Trigger* existing = find_trigger(opened, kSettingsFunction);
  const char* name = existing != nullptr ? pstrdup(existing->tgname) : "zipper_settings";
  const char firing = existing != nullptr ? existing->tgenabled : TRIGGER_FIRES_ON_ORIGIN;
  table_close(opened, NoLock);
  // Citus passes no trigger for TRUNCATE on to the shards, so a distributed table has zipper_guard for that.
  run_sql(psprintf("CREATE %s TRIGGER %s BEFORE INSERT OR UPDATE OR DELETE %s ON %s "
                   "FOR EACH STATEMENT EXECUTE FUNCTION %s.%s(%s)",
                   existing != nullptr ? "OR REPLACE" : "", quote_identifier(name),
                   settings.distributed ? "" : "OR TRUNCATE", qualified_name(relation), kInternalSchema,
                   kSettingsFunction, arguments),
          // An update must not fail for a right that the owner has lost, and this runs none of their code.
          superuser() ? InvalidOid : relation_owner(relation));
  // Replacing it has reset when it fires.
  for (const auto& [state, action] : {std::pair{TRIGGER_DISABLED, "DISABLE"},
                                      {TRIGGER_FIRES_ALWAYS, "ENABLE ALWAYS"},
                                      {TRIGGER_FIRES_ON_REPLICA, "ENABLE REPLICA"}}) {
    if (firing == state) alter_table(relation, psprintf("%s TRIGGER %s", action, quote_identifier(name)));
  }
}

bool is_zipper_trigger(const Trigger& trigger, const char* function) {
  return trigger.tgfoid >= FirstNormalObjectId && is_internal_function(trigger.tgfoid, function);
}

// Reading the catalog may rebuild the relation's list of triggers, so no pointer into it is kept meanwhile.
const Trigger* find_trigger(Relation relation, const char* function) {
  const auto triggers = [&] { return triggers_of(relation->trigdesc); };
  for (std::size_t place = 0; place < triggers().size(); ++place) {
    if (is_zipper_trigger(triggers()[place], function) && place < triggers().size()) return &triggers()[place];
  }
  return nullptr;
}

std::span<Trigger> triggers_of(const TriggerDesc* triggers) {
  return triggers == nullptr ? std::span<Trigger>() : std::span(triggers->triggers, triggers->numtriggers);
}

bool is_enabled(const Trigger& trigger) {
  const bool replica = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA;
  return trigger.tgenabled == TRIGGER_FIRES_ALWAYS ||
         trigger.tgenabled == (replica ? TRIGGER_FIRES_ON_REPLICA : TRIGGER_FIRES_ON_ORIGIN);
}

// With new lists, as a copy of the settings shares the old ones.
bool replace_uncompared(Settings& settings, const char* from, const char* to) {
  const std::array lists{&settings.ignore, &settings.overwrite, &settings.sequence, &settings.retired,
                         &settings.audit_columns};
  if (std::ranges::none_of(lists, [&](const Names* names) { return has_name(*names, from); })) return false;
  for (Names* names : lists) {
    Names replaced;
    for (const char* name : *names) {
      if (const char* kept = strcmp(name, from) == 0 ? to : name) replaced.push_back(kept);
    }
    *names = replaced;
  }
  return true;
}

}  // namespace zipper
