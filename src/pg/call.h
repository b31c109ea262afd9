// The arguments and result rows of a function that SQL calls.
#pragma once

#include "pg/memory.h"

namespace zipper {

// Reads arguments in their order. One without an optional result must not be NULL (22023).
class Arguments {
 public:
  explicit Arguments(FunctionCallInfo call) : call_(call) {}

  Oid oid(const char* name) { return DatumGetObjectId(required(name)); }
  bool boolean(const char* name) { return DatumGetBool(required(name)); }
  TimestampTz time(const char* name) { return DatumGetTimestampTz(required(name)); }
  const char* string(const char* name) { return TextDatumGetCString(required(name)); }
  Datum required(const char* name);

  std::optional<Datum> optional();
  std::optional<bool> optional_boolean();
  std::optional<TimestampTz> optional_time();
  // nullptr for NULL.
  const char* optional_string();

 private:
  FunctionCallInfo call_;
  int next_ = 0;
};

// The rows of a set-returning function. They spill to disk past work_mem.
class ResultRows {
 public:
  explicit ResultRows(FunctionCallInfo call);
  void add(std::initializer_list<NullableDatum> columns) const;

 private:
  ReturnSetInfo* result_;
};

inline constexpr NullableDatum kNull{0, true};
inline NullableDatum not_null(Datum value) { return {value, false}; }
inline NullableDatum bigint_value(int64 value) { return not_null(Int64GetDatum(value)); }
inline NullableDatum text_value(const char* value) {
  return value == nullptr ? kNull : not_null(CStringGetTextDatum(value));
}

}  // namespace zipper
