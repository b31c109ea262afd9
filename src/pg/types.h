// Values of any type as text, and back.
#pragma once

#include "pg/postgres.h"

namespace zipper {

inline bool is_integer_type(Oid type) { return type == INT2OID || type == INT4OID || type == INT8OID; }

inline Oid output_function(Oid type) {
  Oid function = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(type, &function, &is_varlena);
  return function;
}

inline char* print_value(Oid type, Datum value) { return OidOutputFunctionCall(output_function(type), value); }

// For many values of one type. What the type's function keeps goes into the memory context of the construction.
class ValueParser {
 public:
  ValueParser() = default;
  explicit ValueParser(Oid type, int32 modifier = -1) : modifier_(modifier) {
    Oid function = InvalidOid;
    getTypeInputInfo(type, &function, &parameter_);
    fmgr_info(function, &input_);
  }

  // It may change the text.
  Datum parse(char* text) const { return InputFunctionCall(&input_, text, parameter_, modifier_); }

 private:
  mutable FmgrInfo input_{};
  Oid parameter_ = InvalidOid;
  int32 modifier_ = -1;
};

inline Datum parse_value(Oid type, const char* text, int32 modifier = -1) {
  return ValueParser(type, modifier).parse(pstrdup(text));
}

}  // namespace zipper
