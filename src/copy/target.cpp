#include "copy/target.h"

#include "amend/rejected.h"
#include "catalog/citus.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "evidence/batch.h"
#include "journal/loads.h"
#include "records/store.h"
#include "records/upkeep.h"
#include "track/columns.h"
#include "track/track.h"

namespace zipper {
namespace {

Names sorted(const Names& names) {
  Names copy;
  for (const char* name : names) copy.push_back(name);
  std::ranges::sort(copy, [](const char* left, const char* right) { return strcmp(left, right) < 0; });
  return copy;
}

// The settings on which a history depends. The others tell where a table is stored, or what it follows.
Settings rules_of(const Settings& all) {
  Settings rules;
  for (const auto text : {&Settings::start_column, &Settings::end_column, &Settings::current_column, &Settings::grain,
                          &Settings::bounds, &Settings::open_end, &Settings::time_zone, &Settings::horizon}) {
    rules.*text = all.*text;
  }
  rules.ignore = all.ignore;
  rules.overwrite = all.overwrite;
  rules.key = all.key;
  rules.sequence = all.sequence;
  rules.max_deleted = all.max_deleted;
  rules.audit = all.audit;
  if (all.audit) rules.audit_columns = audit_names(all);
  return rules;
}

// As in "key=id, key=shop", or "no horizon".
const char* spell_setting(const Names& arguments, std::string_view name) {
  Names found;
  for (const std::string_view argument : arguments) {
    if (argument.substr(0, argument.find('=')) == name) found.push_back(argument.begin());
  }
  return found.empty() ? psprintf("no %.*s", static_cast<int>(name.size()), name.begin())
                       : join_sql(found, ", ", [](const char* argument) { return argument; });
}

Names comparable_rules(const Settings& all) {
  Settings rules = rules_of(all);
  for (const auto set : {&Settings::ignore, &Settings::overwrite}) rules.*set = sorted(all.*set);
  return settings_as_arguments(rules);
}

void require_same_rules(const Settings& one, const char* one_name, const Settings& other, const char* other_name) {
  const std::array sides{comparable_rules(one), comparable_rules(other)};
  for (const Names& side : sides) {
    for (const std::string_view argument : side) {
      const std::string_view name = argument.substr(0, argument.find('='));
      if (strcmp(spell_setting(sides[0], name), spell_setting(sides[1], name)) == 0) continue;
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("%s is tracked with other settings than %s", one_name, other_name),
              errdetail("The former has %s, and the latter %s.", spell_setting(sides[0], name),
                        spell_setting(sides[1], name)),
              errhint("Make them agree with zipper_track."));
    }
  }
}

// The parent of postgres_fdw shards passed its settings on to them, all but its protection.
Settings common_settings(std::span<const Settings> sources) {
  const auto first = std::ranges::find(sources, false, &Settings::sharded);
  if (first == sources.end()) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("a copy needs a source"));
  const auto name = [&](const Settings& source) {
    return psprintf("source %d", static_cast<int>(&source - sources.data()) + 1);
  };
  Settings common = rules_of(*first);
  for (const Settings& source : sources) {
    common.protect = common.protect || source.protect;
    if (source.sharded) continue;
    require_same_rules(source, name(source), *first, name(*first));
    common.journal = common.journal || source.journal;
    common.journal_chosen = common.journal_chosen || source.journal_chosen;
    common.scheduled = common.scheduled || source.scheduled;
  }
  return common;
}

// A setting that the table has left at its default is no disagreement.
Settings with_defaults_from(Settings own, const Settings& source) {
  for (const auto list : {&Settings::ignore, &Settings::overwrite, &Settings::sequence}) {
    if ((own.*list).empty()) own.*list = source.*list;
  }
  if (!own.audit && source.audit) std::tie(own.audit, own.audit_columns) = std::pair{true, source.audit_columns};
  if (own.horizon == nullptr) own.horizon = source.horizon;
  if (own.max_deleted == kDefaultMaxDeleted) own.max_deleted = source.max_deleted;
  if (strcmp(own.time_zone, pg_get_timezone_name(session_timezone)) == 0) own.time_zone = source.time_zone;
  own.journal = (own.journal && own.journal_chosen) || source.journal;
  own.journal_chosen = own.journal_chosen || source.journal_chosen;
  own.protect = own.protect || source.protect;
  own.scheduled = source.scheduled;
  return own;
}

void require_empty(Oid relation, bool is_tracked) {
  Sql sql;
  const bool has_rows = sql.run(psprintf("SELECT FROM %s LIMIT 1", qualified_name(relation))) > 0;
  sql.close();
  const auto has = [&](RecordKind kind) { return is_tracked && BatchScan::in_order(relation, kind).first(); };
  if (!has_rows && !has(RecordKind::kLoad) && !has(RecordKind::kStep)) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" is not empty", get_rel_name(relation)),
          has_rows ? 0 : errdetail("It has no rows, but records of earlier loads, which zipper_untrack removes."),
          errhint("Copy into a new table, and name the source's with --from-table."));
}

void track_like(Oid relation, const Settings& source) {
  const int level = use_portable_output();
  const Oid grain = DatumGetObjectId(DirectFunctionCall1(regtypein, CStringGetDatum(source.grain)));
  restore_settings(level);
  track(relation, {.key = join_names(source.key),
                   .start_column = source.start_column,
                   .end_column = source.end_column,
                   .current_column = source.current_column != nullptr ? source.current_column : "",
                   .grain = grain,
                   .bounds = source.bounds,
                   .open_end = source.open_end});
}

// Whether the text, which uncompared_of() gave, names the table's ignore and overwrite columns in any order.
bool names_uncompared(const Table& table, const char* text) {
  const char* split = text;
  for (bool is_quoted = false; *split != '\0' && (is_quoted || *split != ';'); ++split) is_quoted ^= *split == '"';
  return *split == ';' && same_names(parse_names(pnstrdup(text, split - text), "ignore"), table.settings.ignore) &&
         same_names(parse_names(split + 1, "overwrite"), table.settings.overwrite);
}

// The journal lists those columns in the source's order, and an undo would take another order for other settings.
void reorder_uncompared(const Table& table) {
  if (table.ignored.size() < 2 && table.overwritten.size() < 2) return;
  const char* own = uncompared_of(table);
  change_batches(table.oid, RecordKind::kCommit, [&](Batch& /*batch*/, RecordSet& load, bool& is_changed) {
    const char* text = load.text(Field::kUncompared, 0);
    is_changed = text != nullptr && strcmp(text, own) != 0 && names_uncompared(table, text);
    if (is_changed) load.set(Field::kUncompared, 0, own);
  });
}

}  // namespace

void begin_copy(Oid relation, std::span<const Settings> sources) {
  const Settings source = common_settings(sources);
  Relation opened = relation_open(relation, AccessExclusiveLock);
  require_trackable(opened);
  const bool is_tracked = read_settings(opened).has_value();
  relation_close(opened, NoLock);
  require_all_rows(relation);
  if (is_tracked) require_not_following(require_table(relation, NoLock));
  require_empty(relation, is_tracked);
  if (!is_tracked) track_like(relation, source);

  const Table& table = require_table(relation, NoLock);
  const Settings settings = with_defaults_from(table.settings, source);
  require_same_rules(settings, psprintf("table \"%s\"", table.name), source, "the source");
  add_audit_columns(relation, settings);
  write_settings(relation, settings);
  forget_records(relation);
  CommandCounterIncrement();
}

void end_copy(Oid relation) {
  const Table& table = require_table(relation, AccessExclusiveLock);
  const bool is_whole = has_mark(relation, kWholeMark);
  remove_marks(relation, kRestoredMark);
  reorder_uncompared(table);
  adopt_rejected(table, false);
  (is_citus_table(relation) ? track_distributed : track)(relation, {});
  if (is_whole) return;
  ereport(WARNING, errcode(ERRCODE_WARNING), errmsg("zipper's records of the source are missing"),
          errdetail("They tell when earlier loads saw each key. Without them, a late row may stay in force for too "
                    "long, as it would have at the source."));
}

}  // namespace zipper
