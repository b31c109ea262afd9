#include "restore/sequences.h"

namespace zipper {
namespace {

// That of an identity column, or of a default that is a call of nextval(). Otherwise InvalidOid.
Oid sequence_of(Relation table, const FormData_pg_attribute& column) {
  const Oid type = getBaseType(column.atttypid);
  if (type != INT2OID && type != INT4OID && type != INT8OID && type != NUMERICOID) return InvalidOid;
  const Node* value = strip_implicit_coercions(build_column_default(table, column.attnum));
  if (value == nullptr) return InvalidOid;
  if (IsA(value, NextValueExpr)) return reinterpret_cast<const NextValueExpr*>(value)->seqid;
  const auto* call = reinterpret_cast<const FuncExpr*>(value);
  if (!IsA(value, FuncExpr) || call->funcid != F_NEXTVAL || !IsA(linitial(call->args), Const)) return InvalidOid;
  return DatumGetObjectId(static_cast<const Const*>(linitial(call->args))->constvalue);
}

// A sequence that cycles gives out its values again anyway.
void advance(const Workspace& workspace, Oid sequence, const char* values, bool dry_run) {
  const std::array parameters{oid_parameter(sequence)};
  const Names furthest = workspace.first_row(psprintf(R"(SELECT value::bigint FROM (%s) v (value), pg_sequence, %s
                  WHERE seqrelid = $1 AND NOT seqcycle AND value BETWEEN seqmin AND seqmax
                    AND CASE WHEN value = last_value THEN NOT is_called ELSE (value > last_value) = (seqincrement > 0) END
                  ORDER BY value * sign(seqincrement::numeric) DESC)",
                                                      values, qualified_name(sequence)),
                                             parameters);
  if (furthest.empty()) return;
  if (pg_class_aclcheck(sequence, GetUserId(), ACL_UPDATE) != ACLCHECK_OK) {
    aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SEQUENCE, get_rel_name(sequence));
  }
  if (dry_run) return;
  DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(pg_strtoint64(furthest.front())));
}

}  // namespace

void advance_sequences(const Workspace& workspace, const Pending& written, bool dry_run) {
  const Target& target = *written.target;
  Relation table = table_open(target.oid, NoLock);
  for (int place = 0; place < RelationGetNumberOfAttributes(table); ++place) {
    const FormData_pg_attribute& column = *TupleDescAttr(RelationGetDescr(table), place);
    const char* name = NameStr(column.attname);
    if (!has_name(target.history->settings.key, name) && find_past_column(target.columns, name) == nullptr) continue;
    Vector<const KeptRows*> rows;
    if (!written.inserts->empty()) rows.push_back(written.inserts);
    if (has_name(written.updated, name)) rows.push_back(written.updates);
    const Oid sequence = rows.empty() ? InvalidOid : sequence_of(table, column);
    if (!OidIsValid(sequence)) continue;
    const char* values = join_sql(rows, " UNION ALL ", [&](const KeptRows* each) {
      return psprintf("SELECT %s FROM %s", quote_identifier(name), each->name());
    });
    // Whoever may insert a row may use up a value, but few have the right to read or set the sequence.
    const Oid owner = relation_owner(target.oid);
    const bool is_owners =
        pg_class_aclmask(sequence, owner, ACL_SELECT | ACL_UPDATE, ACLMASK_ALL) == (ACL_SELECT | ACL_UPDATE);
    Sql as_mover(is_owners ? owner : InvalidOid);
    advance(workspace, sequence, values, dry_run);
    as_mover.close();
  }
  table_close(table, NoLock);
}

}  // namespace zipper
