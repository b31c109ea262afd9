// A merge's part in resolving a key: it completes the rows that leave values out, shows those to the users' triggers,
// and rejects the rows that the table would not take.
#pragma once

#include "apply/bulk.h"
#include "merge/constraints.h"
#include "merge/key_input.h"
#include "merge/source.h"

namespace zipper {

// The row as the users' BEFORE INSERT triggers leave it, if it is to be a version of that period.
Row run_before_triggers(Bulk& bulk, Row row, Period period);

class RowCompleter final : core::Filler {
 public:
  RowCompleter(Bulk& bulk, Source& source, const MergeOptions& options, const core::Extract& extract);

  // Whether the users' BEFORE INSERT triggers must wait for the row to be filled, so that they see what it keeps.
  bool defers_triggers(NullableDatum kept) const { return options_.partial || options_.ignore_nulls || !kept.isnull; }
  // Whether a row is refused if its key was observed later, even one that would change nothing.
  bool refuses_any_late_row() const { return refuses_any_late_row_; }
  Constraints& constraints() { return constraints_; }
  // The values that the row leaves out, as KeyValues takes them.
  const Gap* gaps_of(const KeyInput& given) const { return has_work_ && given.is_row() ? find_gaps(given) : nullptr; }
  // The Filler for one key, or nullptr if the load's rows are whole and none can be rejected. `inputs` were made of
  // `given`. Without a journal, it refuses (0A000) a late row that keeps a stored value, which would depend on the
  // order of arrival.
  core::Filler* for_key(KeyHistory& history, std::span<const KeyInput> given, std::span<const core::Input> inputs);

 private:
  ValueId fold(ValueId later, ValueId earlier) override { return history_->values().fold(later, earlier); }
  ValueId complete(const core::Input& input, ValueId value, ValueId before, Period period) override;
  bool rejects_outranked(const core::Input& input, core::Version stored) override;

  ValueId fill(ValueId value, ValueId before);
  bool is_rejected(const KeyInput& given) const;
  void reject(const core::Input& input, Fault fault);
  const Gap* find_gaps(const KeyInput& given) const;
  std::optional<Fault> check_kept_nulls(ValueId open, ValueId filled) const;
  ValueId after_triggers(ValueId filled, Period period);
  void require_timely(Time at, ValueId open, ValueId filled);
  [[noreturn]] void refuse_late(Time at) const;

  Bulk& bulk_;
  const Table& table_;
  const Mapping& mapping_;
  const MergeOptions& options_;
  const core::Extract& extract_;
  Rejects& rejects_;
  Constraints constraints_;
  const Gap* source_gaps_;
  bool fires_triggers_;
  bool has_work_;
  // Where rows may come again, only a late one that would change something is refused.
  bool refuses_any_late_row_;
  // Where rows may be rejected: for each column, why its domain takes no NULL.
  Vector<const ErrorData*> null_errors_;

  // The key at hand.
  KeyHistory* history_ = nullptr;
  std::span<const KeyInput> given_;
  const core::Input* first_input_ = nullptr;
  // The source rows that it has rejected. A row that overlaps others comes as several inputs. Without periods, only
  // those of one time are kept.
  Vector<Datum> rejected_;
  Time rejected_at_ = kDawn;
};

}  // namespace zipper
