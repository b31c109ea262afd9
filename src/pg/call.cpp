#include "pg/call.h"

namespace zipper {

std::optional<Datum> Arguments::optional() {
  if (next_ >= call_->nargs) elog(ERROR, "zipper's library does not match its SQL functions");
  const NullableDatum argument = call_->args[next_++];
  return argument.isnull ? std::nullopt : std::optional(argument.value);
}

Datum Arguments::required(const char* name) {
  const std::optional<Datum> value = optional();
  if (!value) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s must not be NULL", name));
  return *value;
}

std::optional<TimestampTz> Arguments::optional_time() {
  const std::optional<Datum> value = optional();
  return value ? std::optional(DatumGetTimestampTz(*value)) : std::nullopt;
}

std::optional<bool> Arguments::optional_boolean() {
  const std::optional<Datum> value = optional();
  return value ? std::optional(DatumGetBool(*value)) : std::nullopt;
}

const char* Arguments::optional_string() {
  const std::optional<Datum> value = optional();
  return value ? TextDatumGetCString(*value) : nullptr;
}

ResultRows::ResultRows(FunctionCallInfo call) : result_(reinterpret_cast<ReturnSetInfo*>(call->resultinfo)) {
  // A single result column is a scalar to PostgreSQL, which then has only the caller's description of it.
  InitMaterializedSRF(call, MAT_SRF_USE_EXPECTED_DESC);
}

void ResultRows::add(std::initializer_list<NullableDatum> columns) const {
  if (std::ssize(columns) < result_->setDesc->natts) elog(ERROR, "zipper's library does not match its SQL functions");
  Vector<Datum> values;
  Vector<bool> nulls;
  for (const NullableDatum& column : columns) {
    values.push_back(column.value);
    nulls.push_back(column.isnull);
  }
  tuplestore_putvalues(result_->setResult, result_->setDesc, values.data(), nulls.data());
}

}  // namespace zipper
