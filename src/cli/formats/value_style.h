#pragma once

#include <cstddef>
#include <string>

#include "cli/formats/reader.h"
#include "cli/input/date_order.h"
#include "cli/input/json.h"
#include "cli/input/number_style.h"

namespace zipper::cli {

// Respells a file's values for the table's columns, and learns meanwhile how the file writes dates and numbers.
class ValueStyle {
 public:
  ValueStyle(const Options& options, bool has_semicolons)
      : nulls_(options.input.nulls),
        dates_(options.date_order),
        numbers_(options.input.decimal_mark, has_semicolons),
        force_(options.force) {}

  // `value` has text. It may become NULL. Throws a BadValue if a type that init chose would change it.
  void respell(Value& value, const Column& column, std::size_t line);

  // For a time in a column of another type.
  void observe_time(const std::string& text, std::size_t line, const std::string& column) {
    dates_.observe(text, line, column);
  }

  // The order of dates, as DateStyle takes it. Refuses if the whole file leaves a date or a number in doubt.
  [[nodiscard]] std::string settle() const {
    numbers_.settle();
    return dates_.settle();
  }

 private:
  const Names& nulls_;
  DateOrder dates_;
  NumberStyle numbers_;
  JsonParser json_;
  bool force_;
};

}  // namespace zipper::cli
