#include "merge/pending.h"

namespace zipper {
namespace {

std::optional<Datum> as_number(Datum string) {
  const char* value = TextDatumGetCString(string);
  const std::size_t length = strlen(value);
  const std::size_t sign = *value == '-' ? 1 : 0;
  if (length == sign || length > NUMERIC_MAX_PRECISION || sign + strspn(value + sign, "0123456789") != length)
    return {};
  return DirectFunctionCall3(numeric_in, CStringGetDatum(value), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

}  // namespace

PendingRows::PendingRows(const Table& table, const Source& source, const MergeOptions& options)
    : table_(table),
      source_(source),
      options_(options),
      sorter_(table, table.key.all(), {INT8OID, INT8OID, BOOLOID, source.sequence_type()}, 1) {
  if (options.sequence_column == nullptr) return;
  sequence_order_ = lookup_type_cache(source.sequence_type(), TYPECACHE_CMP_PROC);
  if (!OidIsValid(sequence_order_->cmp_proc)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("sequence_column \"%s\" is of type %s, which has no order", options.sequence_column,
                   format_type_be(source.sequence_type())));
  }
}

void PendingRows::add(const SourceRow& row) {
  const Row entry = sorter_.start(row.row);
  entry.set(table_.width() + kAt, {Int64GetDatum(ticks(row.at)), false});
  entry.set(table_.width() + kInstant, row.instant);
  entry.set(table_.width() + kDeleted, {BoolGetDatum(true), !row.deleted});
  entry.set(table_.width() + kSequence, row.sequence);
  sorter_.add();
}

// Without a time, it sorts after the key's rows.
void PendingRows::add_key(Row key) {
  sorter_.start_with_key(key);
  sorter_.add();
}

// The later instant of a day wins, then the higher sequence value.
int PendingRows::compare_rank(Row left, Row right) const {
  if (!extra(left, kInstant).isnull && extra(left, kInstant).value != extra(right, kInstant).value) {
    return DatumGetInt64(extra(left, kInstant).value) < DatumGetInt64(extra(right, kInstant).value) ? -1 : 1;
  }
  const NullableDatum a = extra(left, kSequence);
  const NullableDatum b = extra(right, kSequence);
  if (a.isnull || b.isnull) return static_cast<int>(b.isnull) - static_cast<int>(a.isnull);
  // In an all-text staging table, 10 still comes after 9.
  if (sequence_order_->type_id == TEXTOID || sequence_order_->type_id == VARCHAROID) {
    const std::optional<Datum> first = as_number(a.value);
    const std::optional<Datum> second = as_number(b.value);
    if (first && second) return DatumGetInt32(DirectFunctionCall2(numeric_cmp, *first, *second));
    if (first || second) return first ? -1 : 1;
  }
  return DatumGetInt32(OidFunctionCall2Coll(sequence_order_->cmp_proc, C_COLLATION_OID, a.value, b.value));
}

bool PendingRows::same_report(Row left, Row right) const {
  return extra(left, kDeleted).isnull == extra(right, kDeleted).isnull &&
         same_values(source_.mapping().supplied, left, right);
}

Report PendingRows::choose(Row& first) {
  const Time at = time_of(first);
  Row best = first;
  bool tied = false;
  for (first = sorter_.next(); has_time(first) && time_of(first) == at; first = sorter_.next()) {
    const int rank = compare_rank(first, best);
    if (rank > 0) best = sorter_.keep();
    tied = rank == 0 ? tied || !same_report(first, best) : tied && rank < 0;
  }
  if (tied) refuse_conflict(best, at);
  return {at, extra(best, kDeleted).isnull ? best : Row{}};
}

// Where NULL means "as before", the earlier rows of a time supply what the last leaves out.
Report PendingRows::fold(Row& first) {
  const Time at = time_of(first);
  Vector<Row> rows;
  rows.push_back(first);
  for (first = sorter_.next(); has_time(first) && time_of(first) == at; first = sorter_.next()) {
    rows.push_back(sorter_.keep());
  }
  std::ranges::sort(rows, [&](Row left, Row right) {
    CHECK_FOR_INTERRUPTS();
    return compare_rank(left, right) > 0;
  });
  Report report{at, extra(rows.front(), kDeleted).isnull ? table_.copy(rows.front()) : Row{}};
  for (std::size_t index = 0; index < rows.size() && !report.afresh; ++index) {
    const Row row = rows[index];
    for (; index + 1 < rows.size() && compare_rank(row, rows[index + 1]) == 0; ++index) {
      if (!same_report(row, rows[index + 1])) refuse_conflict(row, at);
    }
    report.afresh = !extra(row, kDeleted).isnull;
    if (report.afresh) continue;
    for (const Column& column : source_.mapping().supplied) {
      if (report.row.nulls[column.index]) report.row.set(column.index, row.get(column.index));
    }
  }
  return report;
}

void PendingRows::for_each_key(Callback<Row, std::span<Report>> visit) {
  sorter_.for_each_key([&](Row key) {
    Vector<Report> reports;
    for (Row first = key; has_time(first); first = has_time(first) ? sorter_.keep() : Row{}) {
      reports.push_back(options_.ignore_nulls ? fold(first) : choose(first));
    }
    visit(key, reports);
  });
  sorter_.close();
}

void PendingRows::refuse_conflict(Row key, Time at) const {
  ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
          errmsg("source \"%s\" has different rows for key %s", source_.name(), table_.key.describe(key)),
          options_.is_dated() ? errdetail("Both are dated %s.", table_.calendar.text(at)) : 0,
          errhint("Remove one, or pass sequence_column to say which wins."));
}

}  // namespace zipper
