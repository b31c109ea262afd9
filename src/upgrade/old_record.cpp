#include "upgrade/old_record.h"

#include "pg/attempt.h"
#include "records/record_set.h"

namespace zipper {
namespace {

int64 number_of(const JsonbValue& value) {
  if (value.type != jbvNumeric) refuse_old_record();
  return DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(value.val.numeric)));
}

const char* text_of(const JsonbValue& value) {
  if (value.type == jbvNull) return nullptr;
  if (value.type != jbvString) refuse_old_record();
  return pnstrdup(value.val.string.val, value.val.string.len);
}

}  // namespace

const OldTable& old_table(const char* name) {
  const auto* found = std::ranges::find(kOldTables, std::string_view(name), &OldTable::name);
  if (found == kOldTables.end()) refuse_old_record();
  return *found;
}

void refuse_old_record() {
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("no release of zipper kept a record of this form"));
}

JsonbValue* OldRecord::find(const char* field) const {
  if (!JsonContainerIsObject(fields_)) refuse_old_record();
  JsonbValue* value = getKeyJsonValueFromContainer(fields_, field, static_cast<int>(strlen(field)), nullptr);
  return value != nullptr && value->type != jbvNull ? value : nullptr;
}

JsonbValue& OldRecord::require(const char* field) const {
  JsonbValue* value = find(field);
  if (value == nullptr) refuse_old_record();
  return *value;
}

int64 OldRecord::number(const char* field) const { return number_of(require(field)); }

bool OldRecord::flag(const char* field) const {
  const JsonbValue& value = require(field);
  return value.type == jbvBool && value.val.boolean;
}

Datum OldRecord::json(const char* field) const { return PointerGetDatum(JsonbValueToJsonb(&require(field))); }

Datum OldRecord::parsed(const char* field, PGFunction input) const {
  return DirectFunctionCall3(input, CStringGetDatum(text_of(require(field))), ObjectIdGetDatum(InvalidOid),
                             Int32GetDatum(-1));
}

const char* OldRecord::text(const char* field) const { return has(field) ? text_of(require(field)) : nullptr; }

Vector<JsonbValue> OldRecord::elements(const char* field) const {
  Vector<JsonbValue> all;
  const JsonbValue* array = find(field);
  if (array == nullptr) return all;
  if (array->type != jbvBinary) refuse_old_record();
  JsonbIterator* iterator = JsonbIteratorInit(array->val.binary.data);
  JsonbValue value{};
  for (JsonbIteratorToken token{}; (token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE;) {
    if (token == WJB_ELEM) all.push_back(value);
  }
  return all;
}

std::span<const int64> OldRecord::numbers(const char* field) const {
  Vector<int64> all;
  for (const JsonbValue& value : elements(field)) all.push_back(number_of(value));
  return {all.data(), all.size()};
}

std::span<const char* const> OldRecord::texts(const char* field) const {
  Names all;
  for (const JsonbValue& value : elements(field)) all.push_back(text_of(value));
  return {all.data(), all.size()};
}

OldValues::OldValues(const Table& table) : table_(table), parsers_(make_array<ValueParser>(table.width())) {
  for (const Column& column : table.columns) {
    if (column.kind == ColumnKind::kDropped) continue;
    const Oid type = stored_type(table.attribute(column.index).atttypid);
    parsers_[column.index] = ValueParser(type);
    has_users_type_ = has_users_type_ || type >= FirstNormalObjectId;
  }
}

void OldValues::expect(int column, const char* text, Row row, bool* is_lost) {
  if (text != nullptr) expected_.push_back({column, text, row, is_lost});
}

void OldValues::parse() {
  // A domain within the type may call the owner's functions, and the update runs as a superuser.
  std::optional<Sql> as_owner;
  if (has_users_type_) as_owner.emplace(relation_owner(table_.oid), SECURITY_RESTRICTED_OPERATION);
  attempt_each(expected_.size(), [&](std::size_t index) {
    const Expected& value = expected_[index];
    value.row.set(value.column, {parsers_[value.column].parse(pstrdup(value.text)), false});
  });
  if (as_owner) as_owner->close();
  for (const Expected& value : expected_) *value.is_lost = *value.is_lost || value.row.nulls[value.column];
  expected_.clear();
}

}  // namespace zipper
