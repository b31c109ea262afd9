#include "apply/key_values.h"

#include "store/writer.h"

namespace zipper {

using core::Origin;

const Gap* gaps_of_source(const Table& table, std::span<const Column> lacking, bool partial) {
  if (lacking.empty()) return nullptr;
  Gap* gaps = make_array<Gap>(table.width());
  for (const Column& column : lacking) {
    const bool is_renewed = !partial && column.kind == ColumnKind::kIgnored && table.attribute(column.index).atthasdef;
    gaps[column.index] = is_renewed ? Gap::kLackingRenewed : Gap::kLacking;
    if (column.kind == ColumnKind::kOverwritten) gaps[column.index] = Gap::kLackingOverwritten;
  }
  return gaps;
}

const Gap* gaps_of_row(const Table& table, std::span<const Column> left_out, const Gap* source_gaps) {
  Gap* gaps = make_array<Gap>(table.width());
  for (const Column& column : left_out) {
    const Gap lacking = source_gaps != nullptr ? source_gaps[column.index] : Gap::kNone;
    gaps[column.index] = lacking != Gap::kNone ? lacking : Gap::kKept;
  }
  return gaps;
}

void check_null(const Table& table, int column) {
  const Oid type = table.attribute(column).atttypid;
  if (get_typtype(type) == TYPTYPE_DOMAIN) domain_check(0, true, type, nullptr, nullptr);
}

ValueId KeyValues::with(ValueId id, std::span<const Column> columns, Row from) {
  const Value old = value(id);
  if (identical_values(columns, old.row, from)) return id;
  const Row changed = table_.copy(old.row);
  copy_values(columns, from, changed);
  return add_row(changed, old.has_ids);
}

ValueId KeyValues::take(ValueId id, core::Uncompared columns, ValueId from) {
  std::span<const Column> taken = table_.sequence;
  if (columns != core::Uncompared::kSequence)
    taken = columns == core::Uncompared::kIgnored ? table_.ignored : table_.overwritten;
  return same_values(taken, row(id), row(from)) ? id : with(id, taken, row(from));
}

ValueId KeyValues::fold(ValueId later, ValueId earlier) {
  Value folded = value(later);
  const Value from = value(earlier);
  Gap* gaps = nullptr;
  for (const Column& column : table_.columns) {
    if (folded.gap(column) != Gap::kKept || from.gap(column) != Gap::kNone) continue;
    if (gaps == nullptr) {
      gaps = make_array<Gap>(table_.width());
      std::copy_n(folded.gaps, table_.width(), gaps);
      folded.row = table_.copy(folded.row);
      folded.gaps = gaps;
    }
    folded.row.set(column.index, from.row.get(column.index));
    gaps[column.index] = Gap::kNone;
  }
  return gaps != nullptr ? add(folded) : later;
}

void KeyValues::note_set_by(Value& value, const Column& column, SetBy what) const {
  if (!table_.settings.journal) return;
  if (value.set_by == nullptr) value.set_by = make_array<SetBy>(table_.width());
  value.set_by[column.index] = what;
}

ValueId KeyValues::after_triggers(ValueId journaled, core::Version filled, ValueId before, Writer& writer) {
  if (!writer.has_before_insert_triggers()) return filled.value;
  const Value given = value(journaled);
  const Row result = table_.copy(row(filled.value));
  for (const Column& column : table_.columns) {
    if (given.is_set_by(column, SetBy::kTrigger))
      result.set(column.index, before != kAbsent ? row(before).get(column.index) : NullableDatum{0, true});
  }
  table_.set_period(result, filled.period);
  const Row offered = writer.run_before_triggers(result);
  for (const Column& column : table_.columns) {
    if (given.gap(column) != Gap::kNone || given.is_set_by(column, SetBy::kTrigger))
      result.set(column.index, offered.get(column.index));
  }
  return add_row(result);
}

ValueId KeyValues::with_gaps(ValueId id, ValueId gaps) {
  CHECK_FOR_INTERRUPTS();
  if (gaps == kAbsent) return id;
  Value open = value(gaps);
  open.row = row(id);
  return add(open);
}

bool KeyValues::has_varying_default(const Column& column) const {
  return contain_mutable_functions(build_column_default(store_.root()->ri_RelationDesc, column.index + 1));
}

ValueId KeyValues::fill(ValueId id, ValueId before, Callback<Row&> find_last, ValueId stored) {
  const Value given = value(id);
  if (given.gaps == nullptr) return id;
  Value filled{table_.copy(given.row), given.has_ids};
  const Row held = before == kAbsent ? Row{} : row(before);
  const auto default_of = [&](const Column& column) {
    const bool stays = stored != kAbsent && has_varying_default(column);
    return stays ? row(stored).get(column.index) : store_.default_value(column.index);
  };
  const auto close_gap = [&](const Column& column, bool opens_version) {
    const Origin origin = core::origin_of(given.gap(column), static_cast<bool>(held), opens_version);
    Row from = origin == Origin::kBefore ? held : Row{};
    if (origin == Origin::kPast) find_last(from);
    if (from) return filled.row.set(column.index, from.get(column.index));
    if (origin == Origin::kNull) return filled.row.set(column.index, {0, true});
    if (!given.is_set_by(column, SetBy::kDefault)) filled.row.set(column.index, default_of(column));
    if (table_.attribute(column.index).atthasdef) note_set_by(filled, column, SetBy::kDefault);
  };
  // Whether the row opens a version is known only once its compared columns are whole.
  for (const Column& column : table_.compared) {
    if (stored != kAbsent && given.is_set_by(column, SetBy::kTrigger))
      filled.row.set(column.index, row(stored).get(column.index));
    if (given.gap(column) != Gap::kNone) close_gap(column, false);
  }
  for (const std::span<const Column> uncompared : {table_.ignored, table_.overwritten}) {
    for (const Column& column : uncompared) {
      if (given.gap(column) != Gap::kNone) close_gap(column, !held || !same_values(table_.compared, filled.row, held));
    }
  }
  return add(filled);
}

}  // namespace zipper
