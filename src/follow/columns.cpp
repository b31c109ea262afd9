#include "follow/columns.h"

#include "read/remake_views.h"

namespace zipper {
namespace {

bool has_column(Oid relation, const char* name) { return get_attnum(relation, name) != InvalidAttrNumber; }

void rename_column(Oid relation, const char* from, const char* to) {
  alter_table(relation, psprintf("RENAME %s TO %s", quote_identifier(from), quote_identifier(to)));
}

void pass_on_kind(Oid history, const char* from, const char* to) {
  Settings settings = require_table(history, NoLock).settings;
  if (replace_uncompared(settings, from, to)) write_settings(history, settings);
}

// Frees a name that the source now uses for something else. Returns the new one.
const char* move_aside(Oid source, Oid history, const char* name) {
  const bool is_period = require_table(history, NoLock).find_column(name)->kind == ColumnKind::kPeriod;
  const char* wanted = is_period ? makeObjectName("zipper", name, nullptr) : makeObjectName(name, nullptr, "old");
  const char* aside = unused_column_name(wanted, source, history);
  rename_column(history, name, aside);
  return aside;
}

const char* cast_sql(const char* value, const FormData_pg_attribute& to) {
  return psprintf(
      "%s::%s", value,
      format_type_extended(to.atttypid, to.atttypmod, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
}

// Whether every past value comes back unchanged from the new type.
bool converts_whole(Oid history, const FormData_pg_attribute& from, const FormData_pg_attribute& to) {
  const char* name = quote_identifier(NameStr(from.attname));
  bool is_whole = false;
  const bool casts = succeeds([&] {
    Sql sql(relation_owner(history), SECURITY_NOFORCE_RLS);
    is_whole = sql.run(psprintf("SELECT FROM %s WHERE %s::text IS DISTINCT FROM %s::text COLLATE \"C\" LIMIT 1",
                                qualified_name(history), cast_sql(cast_sql(name, to), from), name)) == 0;
    sql.close();
  });
  return casts && is_whole;
}

void require_keys_convert(Oid history, const FormData_pg_attribute& column, const char* cast) {
  const bool casts = succeeds([&] {
    Sql sql(relation_owner(history), SECURITY_NOFORCE_RLS);
    sql.run(psprintf("SELECT count(%s) FROM %s", cast, qualified_name(history)));
    sql.close();
  });
  if (casts) return;
  ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("the past values of key column \"%s\" in history \"%s\" cannot be cast to %s", NameStr(column.attname),
                 get_rel_name(history), format_type_be(column.atttypid)),
          errhint("Call zipper_unfollow, change the type in both tables, and call zipper_follow again."));
}

void add_column(Oid history, const FormData_pg_attribute& column) {
  alter_table(history, psprintf("ADD %s %s", quote_identifier(NameStr(column.attname)), column_type(column)));
}

void retype_column(Oid source, Oid history, ColumnKind kind, const FormData_pg_attribute& old,
                   const FormData_pg_attribute& column) {
  const char* name = NameStr(column.attname);
  if (kind == ColumnKind::kKey || converts_whole(history, old, column)) {
    // Without its length, a past key that is too long is refused and not cut into another.
    FormData_pg_attribute unlimited = column;
    unlimited.atttypmod = -1;
    const char* cast = cast_sql(quote_identifier(name), unlimited);
    if (kind == ColumnKind::kKey) require_keys_convert(history, column, cast);
    return alter_table(history,
                       psprintf("ALTER %s TYPE %s USING %s", quote_identifier(name), column_type(column), cast));
  }
  const char* aside = move_aside(source, history, name);
  add_column(history, column);
  pass_on_kind(history, aside, name);
}

void follow_column(Oid source, Oid history, const FormData_pg_attribute& column) {
  const char* name = NameStr(column.attname);
  const Column* kept = require_table(history, NoLock).find_column(name);
  if (kept == nullptr) return add_column(history, column);
  const ColumnKind kind = kept->kind;
  if (kind == ColumnKind::kPeriod) {
    move_aside(source, history, name);
    return add_column(history, column);
  }
  const FormData_pg_attribute old = attribute_of(history, name);
  if (old.atttypid == column.atttypid && old.atttypmod == column.atttypmod && old.attcollation == column.attcollation) {
    return;
  }
  // A view would block the new type, or go on showing the column that was moved aside.
  without_views(history, [&] { retype_column(source, history, kind, old, column); });
}

}  // namespace

Vector<FormData_pg_attribute> followed_columns(Oid source) {
  Relation relation = table_open(source, AccessShareLock);
  Vector<FormData_pg_attribute> columns;
  for (int place = 0; place < RelationGetNumberOfAttributes(relation); ++place) {
    FormData_pg_attribute column = *TupleDescAttr(RelationGetDescr(relation), place);
    if (column.attisdropped) continue;
    column.atttypid = getBaseTypeAndTypmod(column.atttypid, &column.atttypmod);
    columns.push_back(column);
  }
  table_close(relation, NoLock);
  return columns;
}

const char* unused_column_name(const char* wanted, Oid source, Oid history) {
  const char* name = wanted;
  for (int number = 2; has_column(source, name) || has_column(history, name); ++number) {
    name = makeObjectName(wanted, nullptr, psprintf("%d", number));
  }
  return name;
}

void follow_columns(Oid source, Oid history) {
  for (const FormData_pg_attribute& column : followed_columns(source)) follow_column(source, history, column);
}

void retire_column(Oid history, const char* name) { pass_on_kind(history, name, nullptr); }

void follow_rename(Oid source, Oid history, const char* from, const char* to) {
  if (!has_column(history, from)) return;
  if (has_column(history, to)) move_aside(source, history, to);
  rename_column(history, from, to);
}

}  // namespace zipper
