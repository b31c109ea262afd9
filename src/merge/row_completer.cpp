#include "merge/row_completer.h"

namespace zipper {

Row run_before_triggers(Bulk& bulk, Row row, Period period) {
  const Table& table = bulk.store.table();
  const Row offered = table.copy(row);
  table.set_period(offered, period);
  const Row result = bulk.applier.writer().run_before_triggers(offered);
  table.require_key(result);
  return result;
}

RowCompleter::RowCompleter(Bulk& bulk, Source& source, const MergeOptions& options, const core::Extract& extract)
    : bulk_(bulk),
      table_(bulk.store.table()),
      mapping_(source.mapping()),
      options_(options),
      extract_(extract),
      rejects_(source.rejects()),
      constraints_(bulk.store, bulk.applier.writer()),
      source_gaps_(gaps_of_source(table_, mapping_.lacking, options.partial)),
      fires_triggers_(bulk.applier.writer().has_before_insert_triggers()),
      has_work_(!mapping_.lacking.empty() || options.partial || options.keeps_values() || rejects_.are_allowed()),
      refuses_any_late_row_(!table_.settings.journal && (options.partial || options.ignore_nulls) &&
                            table_.sequence.empty() && !OidIsValid(source.deleted_at_type())) {
  bulk.applier.note_source(mapping_.lacking, options.partial, source_gaps_, extract);
  if (extract.is_full && bulk.applier.journal() != nullptr) bulk.applier.journal()->expect_full_extract(extract.at);
  if (!rejects_.are_allowed() || !options.keeps_values()) return;
  for (const Column& column : table_.columns) {
    null_errors_.push_back(column.is_data() ? bad_data_in([&] { check_null(table_, column.index); }) : nullptr);
  }
}

const Gap* RowCompleter::find_gaps(const KeyInput& given) const {
  Gap* own = nullptr;
  const auto set = [&](int column, Gap gap) {
    if (own == nullptr) {
      own = make_array<Gap>(table_.width());
      if (source_gaps_ != nullptr) std::copy_n(source_gaps_, table_.width(), own);
    }
    own[column] = gap;
  };
  // Only a trigger can have set a column that the source lacks.
  for (const Column& column : mapping_.lacking) {
    if (!given.row.nulls[column.index]) set(column.index, Gap::kNone);
  }
  for (const Column& column : options_.ignore_nulls ? mapping_.supplied : std::span<const Column>()) {
    if (given.row.nulls[column.index]) set(column.index, Gap::kKept);
  }
  for (const Datum name : given.kept.isnull ? std::span<Datum>() : elements_of(given.kept.value)) {
    set(table_.find_column(TextDatumGetCString(name))->index, Gap::kKept);
  }
  return own != nullptr ? own : source_gaps_;
}

core::Filler* RowCompleter::for_key(KeyHistory& history, std::span<const KeyInput> given,
                                    std::span<const core::Input> inputs) {
  if (!has_work_) return nullptr;
  Assert(given.size() == inputs.size());
  history_ = &history;
  given_ = given;
  first_input_ = inputs.data();
  rejected_ = {};
  const auto first =
      std::ranges::find_if(inputs, [](const core::Input& input) { return input.kind != KeyInput::Kind::kSkipped; });
  if (refuses_any_late_row_ && first != inputs.end() && first->dated && !first->has_period()) {
    const Time at = extract_.exists() ? extract_.at : first->at;
    if (history.is_observed_after(at)) refuse_late(at);
  }
  return this;
}

// A value that is kept from nothing is NULL, which has not met its column's domain yet.
std::optional<Fault> RowCompleter::check_kept_nulls(ValueId open, ValueId filled) const {
  const KeyValues::Value given = history_->values().value(open);
  for (const Column& column : options_.keeps_values() ? mapping_.supplied : std::span<const Column>()) {
    if (given.gap(column) != Gap::kKept || !history_->row(filled).nulls[column.index]) continue;
    if (null_errors_.empty()) check_null(table_, column.index);
    const ErrorData* error = null_errors_.empty() ? nullptr : null_errors_[column.index];
    if (error != nullptr) return Fault{error->sqlerrcode, error->message};
  }
  return std::nullopt;
}

ValueId RowCompleter::after_triggers(ValueId filled, Period period) {
  KeyValues::Value value = history_->values().value(filled);
  const Row result = run_before_triggers(bulk_, value.row, period);
  if (!table_.key.equal(result, value.row, table_.key.all())) {
    ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
            errmsg("a trigger on tracked table \"%s\" changed key %s after its stored values were filled in",
                   table_.name, table_.key.describe(value.row)),
            errhint("With partial or ignore_nulls, give each key as the table stores it."));
  }
  value.row = table_.copy(value.row);
  for (const Column& column : table_.columns) {
    if (!column.is_data()) continue;
    if (!column.same(result, value.row)) history_->values().note_set_by(value, column, KeyValues::SetBy::kTrigger);
    value.row.set(column.index, result.get(column.index));
  }
  return history_->values().add(value);
}

void RowCompleter::require_timely(Time at, ValueId open, ValueId filled) {
  const KeyValues::Value given = history_->values().value(open);
  const auto is_kept = [&](const Column& column) { return given.gap(column) == Gap::kKept; };
  if (!options_.partial && (!options_.keeps_values() || std::ranges::none_of(mapping_.supplied, is_kept))) return;
  const StoredVersion* stored = history_->version_at(at);
  if (stored != nullptr && same_values(table_.compared, history_->row(filled), stored->row)) return;
  if (history_->is_observed_after(at)) refuse_late(at);
}

ValueId RowCompleter::fill(ValueId value, ValueId before) {
  return history_->values().fill(value, before, [&](Row& last) {
    if (const std::optional<StoredVersion> version = history_->last()) last = version->row;
  });
}

bool RowCompleter::is_rejected(const KeyInput& given) const {
  return std::ranges::find(rejected_, given.raw.value) != rejected_.end();
}

void RowCompleter::reject(const core::Input& input, Fault fault) {
  const KeyInput& given = given_[&input - first_input_];
  rejects_.add(fault, given.raw.value, given.row, input.at);
  if (!input.has_period() && std::exchange(rejected_at_, input.at) != input.at) rejected_.clear();
  rejected_.push_back(given.raw.value);
}

ValueId RowCompleter::complete(const core::Input& input, ValueId value, ValueId before, Period period) {
  CHECK_FOR_INTERRUPTS();
  const KeyInput& given = given_[&input - first_input_];
  if (is_rejected(given)) return kAbsent;
  ValueId filled = fill(value, before);
  std::optional<Fault> fault = check_kept_nulls(value, filled);
  if (!fault && fires_triggers_ && defers_triggers(given.kept)) filled = after_triggers(filled, period);
  // Rows with periods replace one another in the order of their arrival anyway.
  if (!table_.settings.journal && !refuses_any_late_row_ && input.dated && !input.has_period())
    require_timely(period.start, value, filled);
  if (!fault && rejects_.are_allowed()) fault = constraints_.judge(history_->row(filled), period);
  if (!fault) return filled;
  reject(input, *fault);
  return kAbsent;
}

// Such a row fires no trigger, so it is not judged where one might have mended it.
bool RowCompleter::rejects_outranked(const core::Input& input, core::Version stored) {
  const KeyInput& given = given_[&input - first_input_];
  if (!rejects_.are_allowed() || (fires_triggers_ && defers_triggers(given.kept))) return false;
  if (is_rejected(given)) return true;
  // Where the key is absent, the values that the row leaves out are unknown, and may well not be NULL.
  const bool is_open = stored.value == kAbsent && history_->values().value(input.value).gaps != nullptr;
  const std::optional<Fault> fault =
      constraints_.judge(history_->row(is_open ? input.value : fill(input.value, stored.value)), stored.period);
  if (fault && is_open && fault->sqlstate == ERRCODE_NOT_NULL_VIOLATION) return false;
  if (fault) reject(input, *fault);
  return fault.has_value();
}

void RowCompleter::refuse_late(Time at) const {
  const char* cause = options_.ignore_nulls ? "ignore_nulls" : "unchanged_marker";
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("%s cannot load a row that is dated before its key's latest observation",
                 options_.partial ? "partial" : cause),
          errdetail("Key %s was observed after %s.", table_.key.describe(history_->key()), table_.calendar.text(at)),
          errhint("Such rows may come in any order once the table has a journal. Until then, load whole rows."));
}

}  // namespace zipper
