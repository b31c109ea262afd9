#include "merge/repeat_rule.h"

#include "evidence/batch.h"

namespace zipper {
namespace {

// The loads in which what is recorded of a row depends on more of the key than its version in force.
bool needs_whole_keys(Bulk& bulk, const MergeOptions& options, const Coverage& coverage, Time at) {
  const Table& table = bulk.store.table();
  // Only the look-up of a key finds that it has been written since the clock was read.
  if (table.has_horizon() && !options.is_dated() && table.calendar.wall_clock() > at) return true;
  // Such a row meets the key's highest rank, or that of its own date, and the version shows neither.
  if (!table.sequence.empty() && (options.is_extract() || (!options.is_dated() && !options.snapshot))) return true;
  return options.end_column != nullptr || coverage.is_scoped_by_whole_key() ||
         bulk.applier.writer().has_before_insert_triggers();
}

}  // namespace

std::optional<RepeatRule> RepeatRule::of_load(Bulk& bulk, Source& source, const MergeOptions& options,
                                              const Coverage& coverage, RowCompleter& completer, Time at) {
  const Table& table = bulk.store.table();
  if (needs_whole_keys(bulk, options, coverage, at)) return std::nullopt;
  RepeatRule rule(table, source.mapping().supplied);
  rule.has_own_times_ = at == kNever;
  rule.at_ = rule.has_own_times_ || !options.is_dated() ? table.present() : at;
  rule.times_ = rule.has_own_times_ ? Period{kDawn, table.calendar.latest_writable() + 1} : Period{at, at + 1};

  // A row that equals the version in force may still be news to a later extract.
  const Time last_extract = bulk.evidence.extracts().before(kNever);
  if (const core::Extract& extract = coverage.extract(); extract.exists()) {
    if (std::max(last_extract, last_evidence(table)) >= extract.at) return std::nullopt;
    rule.at_ = extract.at;
    rule.times_.end = extract.at + 1;
    rule.last_start_ = extract.at + -1;
    rule.needs_open_end_ = true;
  } else if (last_extract != kDawn) {
    rule.times_.start = std::max(rule.times_.start, last_extract + 1);
  }

  // A version has the rank of its last observation, and without a journal no partial row may come before that.
  const bool must_be_last = !table.sequence.empty() || (options.is_dated() && completer.refuses_any_late_row());
  if (must_be_last && !options.is_extract()) {
    rule.times_.start = std::max(rule.times_.start, last_evidence(table));
    rule.needs_open_end_ = true;
  }
  // The journal gets the time of an undated row, which is later than the load's if the key's version is.
  if (!options.is_dated() && (!options.snapshot || options.ignore_nulls || must_be_last)) rule.last_start_ = at;

  if (options.max_rejected > 0) {
    if (!completer.constraints().take_stored_rows(at)) return std::nullopt;
    rule.needs_open_end_ = true;
  }

  rule.keeps_nulls_ = options.ignore_nulls;
  // Under a sequence an undated row may lose, and what the journal keeps of it then depends on what it leaves out.
  const bool requires_all = options.ignore_nulls && !options.is_dated() && !table.sequence.empty();
  for (const Column& column : rule.columns_) {
    if (requires_all || column.kind == ColumnKind::kSequence ||
        (options.ignore_nulls && get_typtype(table.attribute(column.index).atttypid) == TYPTYPE_DOMAIN))
      rule.required_.push_back(column);
  }
  return rule.times_.is_empty() ? std::nullopt : std::optional(rule);
}

bool RepeatRule::holds_with_nulls(Row row, Row version) const {
  return std::ranges::none_of(required_, [&](const Column& column) { return row.nulls[column.index]; }) &&
         std::ranges::all_of(columns_, [&](const Column& column) {
           return (keeps_nulls_ && row.nulls[column.index]) || column.same(row, version);
         });
}

}  // namespace zipper
