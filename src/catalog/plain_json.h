// A row as to_jsonb() gives it, several times as fast. That function looks up each column's type and sorts the names
// for every row, and takes each number through its text.
#pragma once

#include "catalog/row.h"

namespace zipper {

class PlainJson {
 public:
  explicit PlainJson(TupleDesc descriptor);
  // Fails where to_jsonb() would.
  Datum of(Row row) const;

 private:
  struct Member {
    int column;
    JsonbValue name;
    Oid type;  // under any domain
    FmgrInfo* to_jsonb;
  };

  static JsonbValue value_of(const Member& member, Datum value);

  // In jsonb's order.
  Vector<Member> members_;
};

// The function learns its argument's type from the call.
FmgrInfo to_jsonb_for(Oid type);

}  // namespace zipper
