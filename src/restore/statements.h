// The SQL that takes a followed table back to a time. It runs under the caller's search_path, which the table's
// triggers expect.
#pragma once

#include "records/ledger.h"

namespace zipper {

class RestoreStatements {
 public:
  RestoreStatements(const Table& history, Time at, Row key);

  // What write() would do. Warns of columns whose past values it cannot give back.
  Counts count() const;
  // One statement, so that foreign keys are checked at its end. It has only the kinds of write that `expected` has.
  Counts write(const Counts& expected) const;

  // Whether write() sets this column of existing rows.
  bool updates(const char* column) const;
  // Sets `column` in the rows in which write() will change one of `changing`. `value` is SQL over the row s.
  void set_where_changing(const char* column, const char* value, const Names& changing) const;

 private:
  // A column of the followed table whose past the history has. SQL is over a live row s and a past one p.
  struct Field {
    const char* name;
    const char* live;
    // What an UPDATE and an INSERT give it. The first is nullptr if an UPDATE leaves it alone.
    const char* updated;
    const char* inserted;
    bool is_compared;
    // Holds where the past value lies in another column. nullptr if it never does.
    const char* is_aside;
    // Holds where the history has the past value.
    const char* is_known = "true";
  };

  static Field field_for(Relation source, const FormData_pg_attribute& attribute, const Table& history,
                         const Column& kept);
  template <typename Predicate>
  Vector<Field> fields_where(const Predicate& wanted) const;
  static const char* differs(std::span<const Field> fields);
  const char* changed() const;
  void warn_of_aside(const Field& field) const;
  Counts run(const char* statement) const;

  const char* source_;
  Vector<Field> fields_;
  Vector<Parameter> parameters_;
  // FROM items and conditions.
  const char* past_;
  const char* same_key_;
  const char* is_new_;
  const char* is_missing_;
};

}  // namespace zipper
