// Brings a source column's values to another type, as INSERT would, except that text may become any type, that an
// integer may be a flag or a date such as 20200621, and that a fraction is never rounded to an integer.
#pragma once

#include "pg/memory.h"

namespace zipper {

class Cast {
 public:
  Cast() = default;
  // Refuses (42804) types that do not convert.
  Cast(const FormData_pg_attribute& from, Oid type, int32 modifier, ExprContext* context);

  // For the time of a row. Text with a UTC offset is then an instant, and takes its day or its time of day as a
  // timestamptz would, where a cast would drop the offset.
  Cast& heed_offsets();

  const char* column_name() const { return name_; }
  bool is_needed() const { return expression_ != nullptr; }
  NullableDatum apply(NullableDatum value) const;

 private:
  Datum in_own_zone(Datum given, Datum value) const;

  const char* name_ = nullptr;
  ExprState* expression_ = nullptr;
  ExprContext* context_ = nullptr;
  Oid fraction_type_ = InvalidOid;  // the source's type, if it has fractions and the target has none
  Oid type_ = InvalidOid;
  int32 modifier_ = -1;
  bool is_from_text_ = false;
  bool heeds_offsets_ = false;
};

}  // namespace zipper
