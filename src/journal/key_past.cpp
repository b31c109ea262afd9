#include "journal/key_past.h"

namespace zipper {

// The first version that is not before the period.
KeyPast::Version* KeyPast::find(Period period) {
  return std::ranges::lower_bound(versions_, std::pair{period.start, period.end}, {}, [](const Version& each) {
    return std::pair{each.period.start, each.period.end};
  });
}

void KeyPast::add(Row row, bool is_lost) {
  const Period period = table_.period(row);
  versions_.insert(find(period) - versions_.begin(), {period, row, is_lost});
}

bool KeyPast::take_back(Entry& edit) {
  CHECK_FOR_INTERRUPTS();
  if (edit.after) {
    const Period period = table_.period(edit.after);
    Version* left = find(period);
    if (left == versions_.end() || left->period != period) return false;
    std::tie(edit.after, edit.is_after_lost) = std::pair{left->row, left->is_lost};
    std::copy(left + 1, versions_.end(), left);
    versions_.truncate(versions_.size() - 1);
  }
  if (edit.kind == Entry::Kind::kResize) {
    const Period period = table_.period(edit.before);
    table_.set_period(edit.before = table_.copy(edit.after), period);
    if (edit.changes != nullptr) copy_values(edit.changes->columns, edit.changes->values, edit.before);
    edit.is_before_lost = edit.is_after_lost || edit.are_changes_lost;
  }
  if (edit.before) add(edit.before, edit.is_before_lost);
  return true;
}

}  // namespace zipper
