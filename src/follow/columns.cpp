#include "follow/columns.h"

#include "follow/column_times.h"
#include "follow/source_heap.h"
#include "pg/compat_follow.h"
#include "pg/types.h"
#include "read/remake_views.h"

namespace zipper {
namespace {

void rename_column(Oid relation, const char* from, const char* to) {
  alter_table(relation, psprintf("RENAME %s TO %s", quote_identifier(from), quote_identifier(to)));
}

// The history fills these by itself, so they cannot hold the source's values.
bool is_zippers(ColumnKind kind) {
  return kind == ColumnKind::kPeriod || kind == ColumnKind::kAudit || kind == ColumnKind::kSurrogate;
}

const char* unused_column_name(const char* wanted, Link link) {
  const char* name = wanted;
  for (int number = 2; has_column(link.source, name) || has_column(link.history, name); ++number) {
    name = makeObjectName(wanted, nullptr, psprintf("%d", number));
  }
  return name;
}

// Frees a name that the source now uses for something else. Returns the new one.
const char* move_aside(Link link, const char* name) {
  const bool is_own = is_zippers(require_table(link.history, NoLock).find_column(name)->kind);
  const char* aside =
      is_own ? own_column_name(name, link) : unused_column_name(makeObjectName(name, nullptr, "old"), link);
  rename_column(link.history, name, aside);
  ereport(NOTICE,
          errmsg("column \"%s\" of history \"%s\" is renamed to \"%s\"", name, get_rel_name(link.history), aside),
          is_own ? errdetail("Table \"%s\" now has a column of that name.", get_rel_name(link.source))
                 : errdetail("It keeps the values from before this change."));
  return aside;
}

void add_column(Oid history, const FormData_pg_attribute& column) {
  alter_table(history, psprintf("ADD %s %s", quote_identifier(NameStr(column.attname)), column_type(column)));
}

// The value that all rows have in a column that was just added, if that is known without reading them.
std::optional<NullableDatum> constant_of(Oid source, const FormData_pg_attribute& column) {
  std::optional<NullableDatum> constant;
  bool is_known = column.attgenerated == '\0';
  for_each_heap(source, [&](Relation heap) {
    NullableDatum value{};
    const int number = require_column(heap, NameStr(column.attname)) + 1;
    value.value = getmissingattr(RelationGetDescr(heap), number, &value.isnull);
    if (value.isnull) {
      is_known = is_known && !compat::was_rewritten(heap);
    } else {
      value.value = datumCopy(value.value, column.attbyval, column.attlen);
    }
    is_known =
        is_known &&
        (!constant || (constant->isnull == value.isnull &&
                       (value.isnull || datum_image_eq(constant->value, value.value, column.attbyval, column.attlen))));
    constant = value;
  });
  return is_known ? constant : std::nullopt;
}

// PostgreSQL keeps such a default for the rows that exist, without writing them.
void add_constant_column(Oid history, const FormData_pg_attribute& column, NullableDatum value) {
  if (value.isnull) return add_column(history, column);
  const char* name = quote_identifier(NameStr(column.attname));
  const int level = use_portable_output();
  alter_table(history, psprintf("ADD %s %s DEFAULT %s", name, column_type(column),
                                quote_literal_cstr(print_value(column.atttypid, value.value))));
  alter_table(history, psprintf("ALTER %s DROP DEFAULT", name));
  restore_settings(level);
}

void retype_column(Link link, const FormData_pg_attribute& column, Retype retype) {
  const char* name = NameStr(column.attname);
  if (convert_past(require_table(link.history, NoLock), column, retype.recast)) return;
  const char* aside = move_aside(link, name);
  add_column(link.history, column);
  edit_settings(link.history, [&](Settings& settings) { replace_uncompared(settings, aside, name); });
  retire_column(link.history, aside);
  note_new_form(link.history, name, aside, retype.keeps_meaning);
}

Retype retype_of(const ColumnChanges& changes, const char* name) {
  const auto* found =
      std::ranges::find_if(changes.retyped, [&](const Retype& each) { return strcmp(each.column, name) == 0; });
  return found != changes.retyped.end() ? *found : Retype{name, Recast::kCast};
}

// Tells whether the current versions may now differ from the source's rows in this column.
bool follow_column(Link link, const FormData_pg_attribute& column, const ColumnChanges& changes) {
  const char* name = NameStr(column.attname);
  const Table& history = require_table(link.history, NoLock);
  const Column* kept = history.find_column(name);
  const bool is_computed = kept != nullptr && kept->kind == ColumnKind::kGenerated && column.attgenerated == '\0';
  if (kept != nullptr && (is_zippers(kept->kind) || is_computed || has_name(history.settings.retired, name))) {
    move_aside(link, name);
    kept = nullptr;
  }
  if (kept == nullptr) {
    const std::optional<NullableDatum> constant = history.settings.alters_in_place && has_name(changes.added, name)
                                                      ? constant_of(link.source, column)
                                                      : std::nullopt;
    add_constant_column(link.history, column, constant.value_or(NullableDatum{0, true}));
    note_new_column(link.history, name);
    return !constant;
  }
  const FormData_pg_attribute& old = history.attribute(kept->index);
  const Retype retype = retype_of(changes, name);
  const bool is_retyped = retype.recast == Recast::kExpression || old.atttypid != column.atttypid ||
                          old.atttypmod != column.atttypmod || old.attcollation != column.attcollation;
  // A view would block the new type, or go on showing the column that was moved aside.
  if (is_retyped) without_views(link.history, [&] { retype_column(link, column, retype); });
  // The values that the history has under this name are those of a column that was dropped.
  if (has_name(changes.added, name)) note_new_column(link.history, name);
  return is_retyped || has_name(changes.rewritten, name) || has_name(changes.added, name);
}

}  // namespace

Vector<FormData_pg_attribute> followed_columns(Oid source, const Names& excluded) {
  Relation relation = table_open(source, AccessShareLock);
  Vector<FormData_pg_attribute> columns;
  for (int place = 0; place < RelationGetNumberOfAttributes(relation); ++place) {
    FormData_pg_attribute column = *TupleDescAttr(RelationGetDescr(relation), place);
    if (column.attisdropped || has_name(excluded, NameStr(column.attname))) continue;
    column.atttypid = getBaseTypeAndTypmod(column.atttypid, &column.atttypmod);
    columns.push_back(column);
  }
  table_close(relation, NoLock);
  return columns;
}

bool has_column(Oid relation, const char* name) { return get_attnum(relation, name) != InvalidAttrNumber; }

bool is_followed_column(const Table& history, const char* name) {
  return has_column(history.follows, name) && !has_name(history.settings.exclude, name);
}

const char* own_column_name(const char* wanted, Link link) {
  const bool is_free = !has_column(link.source, wanted) && !has_column(link.history, wanted);
  return is_free ? wanted : unused_column_name(makeObjectName("zipper", wanted, nullptr), link);
}

void edit_settings(Oid history, Callback<Settings&> edit) {
  Settings settings = require_table(history, ShareRowExclusiveLock).settings;
  edit(settings);
  write_settings(history, settings);
}

Names follow_columns(Link link, const ColumnChanges& changes) {
  Names stale;
  for (const FormData_pg_attribute& column :
       followed_columns(link.source, require_table(link.history, NoLock).settings.exclude)) {
    if (follow_column(link, column, changes)) stale.push_back(pstrdup(NameStr(column.attname)));
  }
  return stale;
}

void follow_rename(Link link, const char* from, const char* to) {
  const Table& history = require_table(link.history, AccessExclusiveLock);
  const Names& excluded = history.settings.exclude;
  const bool is_excluded = has_name(excluded, from);
  if (!is_excluded && has_name(excluded, to)) {
    ereport(WARNING, errmsg("column \"%s\" is no longer excluded from history \"%s\"", to, history.name),
            errdetail("The name now belongs to a column that the history keeps."),
            errhint("To exclude that one too, call zipper_follow with exclude."));
  }
  if (is_excluded || has_name(excluded, to)) {
    const Names others = names_without(names_without(excluded, from), to);
    edit_settings(link.history,
                  [&](Settings& settings) { settings.exclude = is_excluded ? names_with(others, to) : others; });
  }
  const Column* namesake = history.find_column(to);
  if (is_excluded) {
    if (namesake != nullptr && !is_zippers(namesake->kind)) move_aside(link, to);
  } else if (history.find_column(from) != nullptr) {
    if (namesake != nullptr) move_aside(link, to);
    rename_column(link.history, from, to);
    note_renamed_column(link.history, from, to, namesake != nullptr && !is_zippers(namesake->kind));
  }
}

void retire_column(Oid history, const char* name) {
  if (!has_column(history, name)) return;
  edit_settings(history, [&](Settings& settings) {
    replace_uncompared(settings, name, nullptr);
    if (settings.alters_in_place) settings.retired = names_with(settings.retired, name);
  });
  allow_nulls(history, name);
}

void allow_nulls(Oid history, const char* name) {
  const Column* column = require_table(history, AccessShareLock).find_column(name);
  if (column == nullptr || !(column->is_data() || column->kind == ColumnKind::kRetired)) return;
  if (attribute_of(history, name).attnotnull)
    alter_table(history, psprintf("ALTER %s DROP NOT NULL", quote_identifier(name)));
}

Names names_without(const Names& names, const char* name) {
  Names others;
  for (const char* each : names) {
    if (strcmp(each, name) != 0) others.push_back(each);
  }
  return others;
}

Names names_with(const Names& names, const char* name) {
  Names all = names_without(names, name);
  all.push_back(name);
  return all;
}

}  // namespace zipper
