#include "follow/follow.h"

#include "catalog/citus.h"
#include "catalog/rights.h"
#include "catalog/unlogged.h"
#include "evidence/gaps.h"
#include "follow/access.h"
#include "follow/differences.h"
#include "follow/exclude.h"
#include "follow/indexes.h"
#include "follow/mirror.h"
#include "follow/missed.h"
#include "follow/partitions.h"
#include "follow/queue.h"
#include "follow/subscription.h"
#include "follow/unknown_past.h"
#include "follow/upkeep.h"
#include "store/end_index.h"
#include "track/choose.h"
#include "track/constraints.h"
#include "track/format.h"
#include "track/loaders.h"
#include "track/track.h"

namespace zipper {
namespace {

void require_followable(Relation source) {
  require_whole_table(source);
  require_own_distribution(source, nullptr);
  if (find_table(source) == nullptr) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" is tracked, and so keeps its own history", RelationGetRelationName(source)));
}

struct Place {
  Oid schema;
  const char* name;
};

Place history_place(Oid source, const char* given) {
  if (given == nullptr) return {get_rel_namespace(source), name_beside(source, "history")};
  List* parts = NIL;
  if (!SplitIdentifierString(pstrdup(given), '.', &parts) || parts == NIL || list_length(parts) > 2) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("history is not the name of a table: %s", given));
  }
  const Oid schema = list_length(parts) == 2 ? LookupExplicitNamespace(static_cast<const char*>(linitial(parts)), false)
                                             : get_rel_namespace(source);
  return {schema, static_cast<const char*>(llast(parts))};
}

void change_settings(Link link, const FollowOptions& options) {
  edit_settings(link.history, [&](Settings& settings) {
    if (options.audit && *options.audit != settings.audit) switch_audit(link, settings, *options.audit);
    if (options.retain) settings.retain = spell_retention(*options.retain);
    settings.alters_in_place = options.alters_in_place.value_or(settings.alters_in_place);
  });
}

Oid create_history(Oid source, Place place, const Names& key, const FollowOptions& options) {
  const Names excluded = excluded_columns({source, InvalidOid}, key, options);
  const char* columns = join_sql(followed_columns(source, excluded), ", ", [](const FormData_pg_attribute& column) {
    return psprintf("%s %s", quote_identifier(NameStr(column.attname)), column_type(column));
  });
  run_sql(psprintf("CREATE TABLE %s (%s)",
                   quote_qualified_identifier(get_namespace_name_or_temp(place.schema), place.name), columns));
  const Link link{source, get_relname_relid(place.name, place.schema)};
  track(link.history, {.key = join_names(key),
                       .start_column = own_column_name("start_date", link),
                       .end_column = own_column_name("end_date", link),
                       .current_column = "",
                       .grain = options.grain,
                       .ignore = options.ignore,
                       .journal = false});
  edit_settings(link.history, [&](Settings& settings) {
    settings.exclude = excluded;
    settings.follows_security = true;
    settings.alters_in_place = true;
  });
  change_settings(link, options);
  follow_owner(link);
  limit_grants(link.history, source);
  return link.history;
}

// One that followed the table before, or still does.
void take_over_history(Link link, const Names& key, const FollowOptions& options) {
  const auto [source, history] = link;
  require_owner(history);
  Relation opened = relation_open(history, ShareRowExclusiveLock);
  const Table* table = find_table(opened);
  relation_close(opened, NoLock);
  if (table == nullptr || (OidIsValid(table->follows) && table->follows != source)) {
    ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE), errmsg("relation \"%s\" already exists", get_rel_name(history)),
            errhint("Name another history. To go on with this one, it must be tracked and follow no other table."));
  }
  if (!require_table(history, NoLock).sequence.empty()) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("table \"%s\" has a sequence, so it cannot follow another", table->name),
            errhint("Call zipper_track with sequence => '' first."));
  }
  // FORCE ROW LEVEL SECURITY keeps rows from the owner, but not the settings.
  Sql unforced(GetUserId(), check_enable_rls(history, InvalidOid, true) == RLS_ENABLED ? SECURITY_NOFORCE_RLS : 0,
               Path::kCallers);
  if (options.exclude != nullptr) exclude_columns(link, excluded_columns(link, key, options));
  follow_columns(link, {});
  track(history, {.key = join_names(key), .ignore = options.ignore});
  // A tracked table that has never been a history is a new one.
  if (!OidIsValid(table->follows) && !table->settings.unfollowed && !table->settings.follows_security) {
    edit_settings(history, [](Settings& settings) { settings.alters_in_place = true; });
  }
  change_settings(link, options);
  unforced.close();
  const Table& revised = require_table(history, NoLock);
  for (const Column& column : revised.settings.alters_in_place ? revised.compared : Vector<Column>()) {
    const bool is_gone = !has_column(source, column.name) && !has_name(revised.settings.retired, column.name);
    if (is_gone) retire_column(history, column.name);
  }
}

// Makes the history, or takes it over. `lock` is for the source.
Link set_up(Oid source, const FollowOptions& options, LOCKMODE lock) {
  Relation opened = relation_open(source, lock);
  require_followable(opened);
  find_all_inheritors(source, lock, nullptr);
  const Table* present = find_history(opened, ShareRowExclusiveLock);
  Names key = present != nullptr ? present->settings.key : primary_key(opened);
  if (options.key != nullptr) key = parse_names(options.key, "key");
  require_key(opened, key);
  require_key_index(opened, key);
  if (present == nullptr) require_key_not_null(opened, key);
  relation_close(opened, NoLock);

  const Place place = history_place(source, options.history);
  if (isAnyTempNamespace(place.schema) != isAnyTempNamespace(get_rel_namespace(source))) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a table and its history must both be temporary, or neither"));
  }
  Oid history =
      present != nullptr && options.history == nullptr ? present->oid : get_relname_relid(place.name, place.schema);
  if (present != nullptr && history != present->oid) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" already has its history in \"%s\"", get_rel_name(source), present->name),
            errhint("Call zipper_unfollow first."));
  }
  as_upkeep([&] {
    if (OidIsValid(history)) {
      take_over_history({source, history}, key, options);
    } else {
      history = create_history(source, place, key, options);
    }
    follow_security({source, history});
  });
  if (present == nullptr) {
    require_partitions(require_table(history, NoLock));
    note_time_unfollowed(require_table(history, NoLock));
  }
  return {source, history};
}

void finish(Link link) {
  if (const char* unlogged = unlogged_part(link.source)) {
    ereport(WARNING, errmsg("table \"%s\" is unlogged", unlogged),
            errdetail("A crash empties it, and history \"%s\" would not show that.", get_rel_name(link.history)),
            errhint("Use ALTER TABLE ... SET LOGGED, or call zipper_repair after each crash."));
  }
  as_upkeep([&] {
    add_loaders(require_table(link.history, NoLock));
    follow_subscribed_rows(link);
  });
}

bool changes_nothing(const Table& history, const FollowOptions& options) {
  const Settings& settings = history.settings;
  const auto same = [](const char* given, const char* argument, const Names& names) {
    return given == nullptr || same_names(parse_names(given, argument), names);
  };
  const auto or_empty = [](const char* text) { return std::string_view(text != nullptr ? text : ""); };
  return !needs_another_history(history, options) && same(options.ignore, "ignore", settings.ignore) &&
         same(options.exclude, "exclude", settings.exclude) &&
         options.audit.value_or(settings.audit) == settings.audit &&
         options.alters_in_place.value_or(settings.alters_in_place) == settings.alters_in_place &&
         (!options.retain || or_empty(spell_retention(*options.retain)) == or_empty(settings.retain));
}

}  // namespace

// A history whose audit columns stop being filled keeps them, and fills the same ones when asked again.
void switch_audit(Link link, Settings& settings, bool audit) {
  const bool had_columns = settings.audit || settings.audit_columns.size() == kAuditColumns.size();
  Names columns;
  for (const char* name : audit_names(settings)) {
    const bool is_kept = had_columns && (settings.audit || has_name(settings.retired, name));
    columns.push_back(is_kept ? name : own_column_name(name, link));
    settings.retired = audit ? names_without(settings.retired, columns.back()) : names_with(settings.retired, name);
    if (!has_column(link.history, columns.back())) {
      alter_table(link.history, psprintf("ADD %s text", quote_identifier(columns.back())));
    }
  }
  settings.audit_columns = columns;
  settings.audit = audit;
}

// The default grain cannot be told from one that was given.
bool needs_another_history(const Table& history, const FollowOptions& options) {
  const Place place = history_place(history.follows, options.history);
  return (options.history != nullptr && get_relname_relid(place.name, place.schema) != history.oid) ||
         (options.key != nullptr && !same_names(parse_names(options.key, "key"), history.settings.key)) ||
         (options.grain != TIMESTAMPTZOID && options.grain != history.calendar.type());
}

Oid follow(Oid source, const FollowOptions& options) {
  const Link link = set_up(source, options, ShareRowExclusiveLock);
  catch_up(link, {.has_other_rows = true});
  finish(link);
  // After the rows, which are copied at the commit.
  at_commit(
      link.history,
      [](Oid history, TimestampTz /*time*/, Datum /*unused*/) {
        if (const Table* table = find_table(history, ShareRowExclusiveLock)) as_upkeep([&] { add_time_index(*table); });
      },
      0);
  return link.history;
}

Oid follow_without_copy(Oid source, const FollowOptions& options) {
  // Setting up reads the whole history, during which the writers of a table that is followed would wait.
  const Table* present = find_history(source, AccessShareLock);
  if (present != nullptr && present->follows == source && changes_nothing(*present, options)) return present->oid;
  const Link pair = set_up(source, options, ShareUpdateExclusiveLock);
  if (present == nullptr && !find_open_gap(pair.history))
    open_gap(pair.history, GetCurrentTimestamp(), kUnfollowedReason);
  as_upkeep([&] {
    add_time_index(require_table(pair.history, NoLock));
    link(pair.source, pair.history);
  });
  finish(pair);
  return pair.history;
}

void unfollow(Oid source) {
  Relation opened = relation_open(source, AccessExclusiveLock);
  const Trigger* trigger = find_trigger(opened, "follow_row");
  if (opened->rd_rel->relispartition || (trigger == nullptr && find_trigger(opened, "follow_truncate") == nullptr)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("\"%s\" is not a followed table", RelationGetRelationName(opened)));
  }
  const Oid history = trigger != nullptr ? trigger->tgconstrrelid : InvalidOid;
  bool is_linked = false;
  if (OidIsValid(history)) {
    Relation other = relation_open(history, AccessShareLock);
    const Trigger* back = find_trigger(other, "follows");
    is_linked = back != nullptr && back->tgconstrrelid == source;
    relation_close(other, NoLock);
  }
  CheckTableNotInUse(opened, "zipper_unfollow");
  relation_close(opened, NoLock);
  unlink(source, is_linked ? history : InvalidOid);
  if (!is_linked) return;
  note_unfollowed(history);
  open_gap(history, GetCurrentTimestamp(), kUnfollowedReason);
}

// Settings that do not fit the history must not keep its source from being unfollowed or dropped.
void note_unfollowed(Oid history) {
  Relation opened = table_open(history, ShareRowExclusiveLock);
  std::optional<Settings> settings = read_settings(opened);
  table_close(opened, NoLock);
  if (settings && !std::exchange(settings->unfollowed, true)) write_settings(history, *settings);
  if (const Table* table = sound_table(history)) as_upkeep([&] { add_loaders(*table); });
}

void catch_up(Link pair, const ColumnChanges& changes) {
  require_table(pair.history, ShareRowExclusiveLock);
  Names stale;
  as_upkeep([&] {
    link(pair.source, pair.history);
    stale = follow_columns(pair, changes);
  });
  const Table& history = require_table(pair.history, NoLock);
  if (changes.has_other_rows || !history.settings.alters_in_place) {
    // A change of columns may have rewritten all rows, which would then pass for new ones.
    if (!changes.has_other_rows) mark_rows_without_version(history, false);
    mirror(history);
    return end_gap_at_commit(pair);
  }
  if (!stale.empty()) fill_in_place(history, stale);
}

void mend_differences(const Table& history, bool dry_run, const ResultRows& result) {
  const Link link = link_of_history(history.oid);
  if (!link) return;
  if (dry_run) return list_differences(history, GetActiveSnapshot(), result);
  CommandCounterIncrement();
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  list_differences(history, snapshot, result);
  UnregisterSnapshot(snapshot);
  catch_up(link, {.has_other_rows = true});
}

}  // namespace zipper
