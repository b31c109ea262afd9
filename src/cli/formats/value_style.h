#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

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

  // In place of respell(), for a field of a plain row that stays as it is or becomes NULL, and tells nothing of the
  // file. It is false for any other. A value of a type that is read into a word must also pass read_word().
  bool passes(std::string_view& text, const Column& column, bool is_word, bool is_typed) const {
    if (!nulls_.empty() && std::ranges::count(nulls_, text) > 0) text = {};
    if (text.data() == nullptr || column.kind == ColumnKind::kText) return true;
    if (is_word) {
      return column.kind != ColumnKind::kNumber || is_typed || numbers_.reads_points() ||
             text.find('.') == std::string_view::npos;
    }
    return column.kind != ColumnKind::kTime && column.kind != ColumnKind::kMoney && !trimmed(text).empty();
  }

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
