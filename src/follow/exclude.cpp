#include "follow/exclude.h"

#include "amend/rejected.h"
#include "apply/bulk.h"
#include "catalog/column_forms.h"
#include "follow/columns.h"
#include "follow/mirror.h"
#include "read/views.h"
#include "store/version_sorter.h"
#include "write/statement.h"

namespace zipper {
namespace {

bool holds_past(const Column& column) {
  return column.kind != ColumnKind::kDropped && column.kind != ColumnKind::kKey && column.kind != ColumnKind::kPeriod &&
         column.kind != ColumnKind::kAudit;
}

// <name>_old, with or without a number, which a change of type left.
bool was_moved_aside(const char* column, const char* name) {
  const char* old = makeObjectName(name, nullptr, "old");
  const char* number = strrchr(column, '_');
  return strcmp(column, old) == 0 || (number != nullptr && number[1 + strspn(number + 1, "0123456789")] == '\0' &&
                                      strcmp(column, makeObjectName(old, nullptr, number + 1)) == 0);
}

Names columns_with_past(Link link, const Table& history, const Names& names) {
  // An earlier form keeps its name when the column is renamed.
  Names forms;
  for (const char* name : names) {
    for (const ColumnForm& form : column_forms(history, name)) forms.push_back(form.column);
  }
  Names found;
  for (const Column& column : history.columns) {
    const auto is_earlier_form = [&](const char* name) {
      return !has_name(history.settings.exclude, name) && was_moved_aside(column.name, name);
    };
    if (holds_past(column) && (has_name(forms, column.name) || (!has_column(link.source, column.name) &&
                                                                std::ranges::any_of(names, is_earlier_form)))) {
      found.push_back(column.name);
    }
  }
  return found;
}

void drop_columns(const Table& history, const Names& names) {
  const char* drops =
      join_sql(names, ", ", [](const char* name) { return psprintf("DROP IF EXISTS %s", quote_identifier(name)); });
  const bool has_views = find_views(history.oid) != NIL;
  drop_views(history.oid);
  alter_table(history.oid, drops);
  const Oid rejected = find_rejected(history.oid);
  if (OidIsValid(rejected)) alter_table(rejected, drops);
  if (!has_views) return;
  Sql as_owner(relation_owner(history.oid));
  create_views(require_table(history.oid, NoLock));
  as_owner.close();
}

// Retired columns are not compared any more, but their past must stay.
bool continues(const Table& table, Row earlier, Row later) {
  return table.period(earlier).end == table.period(later).start && same_values(table.compared, earlier, later) &&
         std::ranges::all_of(table.settings.retired, [&](const char* name) {
           const Column* column = table.find_column(name);
           return column == nullptr || column->same(earlier, later);
         });
}

// The joined version is opened as the first was, and closed as the last was, whose ignored values it has.
void join_key(Bulk& bulk, Row key, Counts& counts) {
  const Table& table = bulk.store.table();
  KeyHistory history = bulk.history(key);
  const std::span<StoredVersion> versions = history.versions_from(kDawn);
  Vector<Row> rows;
  for (const StoredVersion& version : versions) {
    CHECK_FOR_INTERRUPTS();
    if (rows.empty() || !continues(table, rows.back(), version.row)) {
      rows.push_back(table.copy(version.row));
      continue;
    }
    table.set_period(rows.back(), {table.period(rows.back()).start, version.period.end});
    copy_values(table.ignored, version.row, rows.back());
    if (!table.audit.empty()) copy_values({table.audit.data() + 2, 2}, version.row, rows.back());
    ++counts.deleted;
  }
  if (rows.size() == versions.size()) return;
  history.replace(rows, kDawn);
  bulk.applier.apply(history);
}

// Their boundaries would still tell when the removed values changed.
void join_equal_neighbours(const Table& table) {
  Load load{.action = "repair"};
  Bulk bulk(table, load, false);
  VersionSorter sorter(bulk.store);
  scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& version) { sorter.add(version); });
  sorter.for_each_key([&](std::span<StoredVersion> outlines) {
    if (outlines.size() > 1) join_key(bulk, outlines.front().row, load.counts);
  });
  record_load(table, load);
  bulk.close();
}

}  // namespace

Names excluded_columns(Link link, const Names& key, const FollowOptions& options) {
  if (options.exclude == nullptr) return {};
  const Names names = parse_names(options.exclude, "exclude");
  const Names ignored = options.ignore != nullptr ? parse_names(options.ignore, "ignore") : Names();
  const Table* history = OidIsValid(link.history) ? &require_table(link.history, NoLock) : nullptr;
  Relation source = table_open(link.source, NoLock);
  for (const char* name : names) {
    if (has_name(key, name) || has_name(ignored, name)) {
      ereport(
          ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("column \"%s\" cannot be both excluded and %s", name, has_name(key, name) ? "the key" : "ignored"));
    }
    const Column* kept = history != nullptr ? history->find_column(name) : nullptr;
    const bool is_known =
        (kept != nullptr && holds_past(*kept)) || (history != nullptr && has_name(history->settings.exclude, name));
    if (!is_known) require_column(source, name);
  }
  table_close(source, NoLock);
  return names;
}

void exclude_columns(Link link, const Names& names) {
  const Table& history = require_table(link.history, NoLock);
  Statement::require_none(history, "zipper_follow");
  const Names doomed = columns_with_past(link, history, names);
  edit_settings(link.history, [&](Settings& settings) {
    settings.exclude = names;
    for (const char* name : doomed) replace_uncompared(settings, name, nullptr);
  });
  if (doomed.empty()) return;
  drop_columns(history, doomed);
  ereport(NOTICE, errmsg("removed from history \"%s\": %s", history.name, join_names(doomed)),
          errhint("The values stay in the table's files until VACUUM FULL rewrites them."));
  if (!is_subscribed(link.history)) join_equal_neighbours(require_table(link.history, NoLock));
}

}  // namespace zipper
