// The source's columns as a history has them, and how the columns of a message are matched with those.
#pragma once

#include "cli/stream/batch.h"
#include "cli/stream/definition.h"

namespace zipper::cli {

struct ShapeColumn {
  // In the source table.
  int number = 0;
  pgoutput::Attribute attribute;
  std::string kept_as;
  bool is_key = false;
  bool is_excluded = false;

  bool operator==(const ShapeColumn&) const = default;
};

struct Shape {
  // The table that the numbers refer to. The columns of another are matched by their names.
  Oid table = 0;
  std::vector<ShapeColumn> columns;
  // A new column with one of these names is excluded.
  Names excluded;

  bool operator==(const Shape&) const = default;

  // The history's columns, and those of its key.
  [[nodiscard]] Names kept() const;
  [[nodiscard]] Names key() const;
  // The column that has become that one of the table `of`, or nullptr.
  [[nodiscard]] const ShapeColumn* origin(Oid of, int number, const std::string& name) const;
};

// What `shape` becomes if the table has these columns now.
[[nodiscard]] Shape reshaped(const Shape& shape, Oid table, const std::vector<SourceColumn>& columns);

// Whether messages with these columns go into the history as it is.
[[nodiscard]] bool fits(const Shape& shape, const std::vector<pgoutput::Attribute>& sent);

// A message names its columns, but does not number them. It was written at some time between `shape` and `live`, the
// definition of now. This is the shape of that time, if there is only one that it can have been.
[[nodiscard]] std::optional<Shape> shape_when_sent(const Shape& shape, const Definition& live,
                                                   const std::vector<pgoutput::Attribute>& sent);

// It matches by name and type, and leaves out what does not match.
[[nodiscard]] RowLayout layout_of(const Shape& shape, const std::vector<pgoutput::Attribute>& sent);

}  // namespace zipper::cli
