// Take ALTER id TYPE text USING region || id, ALTER age TYPE int USING age::int.
//
//   A row in the journal has all columns, and both are converted. If its age is 'n/a', that one value is lost.
//   A sighting has only the id. Its region is taken from the key's version in the table.
//   A record whose key cannot be converted belongs to no key any more, so no erase could find it. It loses all its
//   values.
//
// A time in a record is converted as a start would be.
#include "records/conversion.h"

#include "pg/attempt.h"
#include "pg/compat_walk.h"
#include "records/reader.h"
#include "records/upkeep.h"

namespace zipper {
namespace {

struct Prepared {
  const Column* column;
  Oid type;
  // nullptr for an expression that would give a record another value than it gives the table.
  ExprState* state;
  Vector<int> inputs;
  bool is_volatile = false;
};

// PostgreSQL's own functions are volatile for a reason, as random() is. A user's function is so by default.
bool calls_built_in_volatile(Node* node, void* /*context*/) {
  const auto is_such = [](Oid function, void* /*context*/) {
    return function < FirstNormalObjectId && func_volatile(function) == PROVOLATILE_VOLATILE;
  };
  return node != nullptr && (check_functions_in_node(node, is_such, nullptr) ||
                             compat::walk_analyzed(node, calls_built_in_volatile, nullptr));
}

// One record's values, and which of them are known.
struct Known {
  Row row;
  bool* has;
  KeyMask key = 0;
  bool is_whole = false;

  bool has_all(std::span<const int> columns) const {
    return std::ranges::all_of(columns, [&](int column) { return has[column]; });
  }
};

class Converter {
 public:
  Converter(const Table& table, std::span<const Conversion> conversions, VersionFinder find_version)
      : table_(table), find_version_(find_version) {
    for (const Conversion& conversion : conversions) prepared_.push_back(prepare(conversion));
    GetPerTupleExprContext(estate_)->ecxt_scantuple = slot_;
    if (const std::optional<Batch> batch = BatchScan::in_order(table.oid, RecordKind::kColumns).first()) {
      defaults_ = make<RecordReader>(table, read_batch(*batch));
    }
  }

  void close() {
    ExecDropSingleTupleTableSlot(slot_);
    FreeExecutorState(estate_);
  }

  bool changes(ColumnKind kind) const {
    return std::ranges::any_of(prepared_, [&](const Prepared& each) { return each.column->kind == kind; });
  }

  // Tells whether it changed anything.
  bool convert(Batch& batch, RecordSet& records) {
    const RecordReader reader(table_, records);
    Vector<Known> known;
    for (std::size_t record = 0; record < records.size(); ++record) known.push_back(know(reader, record));

    // All expressions see the old values, so no series is replaced until each has its new one.
    Vector<Series*> converted;
    for (const Prepared& each : prepared_) {
      if (Series* series = convert_column(each, reader, known)) converted.push_back(series);
      if (each.column->index != table_.start_column) continue;
      for (const Series* times : records.series()) {
        if (times->label.is_time() && times->type == INT8OID)
          converted.push_back(convert_times(each, *times, records.size()));
      }
    }
    for (const Series* series : converted) {
      records.remove_series(series->label);
      records.add_series(series->label, series->type) = *series;
      if (series->label.is_key() || series->label.is_time())
        batch.hashing = is_timed_or_keyed(batch) ? kStaleHashing : batch.hashing;
    }
    if (changes(ColumnKind::kKey)) blank_records_without_key(records);
    return !converted.empty();
  }

 private:
  static bool is_timed_or_keyed(const Batch& batch) {
    return batch.hashing != kNoHashing || is_ordered_by_time(batch.kind);
  }

  Prepared prepare(const Conversion& conversion) const {
    auto* expression = reinterpret_cast<Node*>(conversion.expression);
    Prepared prepared{&table_.columns[conversion.column], stored_type(exprType(expression)), nullptr, {}};
    auto* planned = reinterpret_cast<Node*>(expression_planner(static_cast<Expr*>(copyObjectImpl(expression))));
    prepared.is_volatile = contain_volatile_functions(planned);
    if (!calls_built_in_volatile(planned, nullptr)) prepared.state = ExecPrepareExpr(conversion.expression, estate_);
    Bitmapset* read = nullptr;
    pull_varattnos(expression, 1, &read);
    const auto reads = [&](int column) { return bms_is_member(column + 1 - FirstLowInvalidHeapAttributeNumber, read); };
    for (const Column& column : table_.columns) {
      // -1 stands for the whole row.
      if (column.kind != ColumnKind::kDropped && (reads(column.index) || reads(-1)))
        prepared.inputs.push_back(column.index);
    }
    return prepared;
  }

  Known know(const RecordReader& reader, std::size_t record) const {
    Known known{make_row(table_.width()), make_array<bool>(table_.width())};
    const auto take = [&](const Column& column, bool is_lost) { known.has[column.index] = !is_lost; };
    reader.read_values(record, known.row, take);
    known.is_whole = !known.row.nulls[table_.start_column];
    if (known.is_whole && defaults_ != nullptr && defaults_->size() > 0) {
      defaults_->read_values(0, known.row, take);
      reader.read_values(record, known.row, take);
    }
    known.key = reader.read_key(record, known.row).value_or(0);
    table_.key.for_each(known.key, [&](const KeyColumn& column) { take(column, false); });
    return known;
  }

  // Call it within attempt_each(). A volatile expression must write nothing, and give the same value twice.
  std::optional<NullableDatum> evaluate(const Prepared& conversion, Row row) const {
    const auto once = [&] {
      store_row(slot_, row);
      NullableDatum result{};
      result.value = ExecEvalExpr(conversion.state, GetPerTupleExprContext(estate_), &result.isnull);
      return result;
    };
    if (!conversion.is_volatile) return once();
    // The end of the subtransaction resets this.
    XactReadOnly = true;
    const TypeCacheEntry& type = *lookup_type_cache(conversion.type, 0);
    NullableDatum first = once();
    if (!first.isnull) first.value = datumCopy(first.value, type.typbyval, type.typlen);
    NullableDatum second = once();
    if (first.isnull || second.isnull) return first.isnull == second.isnull ? std::optional(first) : std::nullopt;
    // A function may return an array in its expanded form, which the copy flattens.
    second.value = datumCopy(second.value, type.typbyval, type.typlen);
    return datum_image_eq(first.value, second.value, type.typbyval, type.typlen) ? std::optional(first) : std::nullopt;
  }

  // The row to convert, or none.
  Row input_of(const Prepared& conversion, const Known& known, Time at) const {
    if (conversion.state == nullptr) return {};
    if (known.has_all(conversion.inputs)) return known.row;
    Row version;
    if (conversion.column->kind == ColumnKind::kKey && known.key == table_.key.all())
      find_version_(known.row, at, version);
    return version;
  }

  // nullptr if no record has the column.
  Series* convert_column(const Prepared& conversion, const RecordReader& reader, std::span<const Known> known) const {
    const Label label = label_of(table_, *conversion.column);
    const std::span<Series* const> all = reader.records().series();
    Series* series = nullptr;
    Vector<std::pair<std::size_t, Row>*> inputs;
    for (std::size_t record = 0; record < known.size(); ++record) {
      const auto holds = [&](const Series* each) {
        return each->label == label && each->cell(record) != Cell::kAbsent;
      };
      if (!known[record].is_whole && std::ranges::none_of(all, holds)) continue;
      if (series == nullptr) series = make<Series>(label, conversion.type);
      series->set(record, Cell::kLost);
      if (const Row row = input_of(conversion, known[record], reader.time(record)))
        inputs.push_back(make<std::pair<std::size_t, Row>>(record, row));
    }
    attempt_each(inputs.size(), [&](std::size_t index) {
      const auto [record, row] = *inputs[index];
      const std::optional<NullableDatum> result = evaluate(conversion, row);
      if (!result || (result->isnull && label.is_key())) return;
      series->set(record,
                  {result->isnull ? 0 : datumCopy(result->value, series->by_value, series->length), result->isnull});
    });
    return series;
  }

  // A time that the expression cannot convert by itself stays as it is.
  Series* convert_times(const Prepared& conversion, const Series& times, std::size_t count) const {
    const Calendar& calendar = table_.calendar;
    auto* series = make<Series>(times.label, INT8OID);
    const bool can_convert = conversion.state != nullptr && conversion.type == calendar.type() &&
                             conversion.inputs.size() == 1 && conversion.inputs.front() == table_.start_column;
    const Row row = make_row(table_.width());
    attempt_each(count, [&](std::size_t record) {
      if (times.cell(record) != Cell::kValue) return;
      series->set(record, Cell::kValue, times.value(record));
      const Time time{DatumGetInt64(times.value(record))};
      if (!can_convert || time == kDawn || time == kNever) return;
      row.set(table_.start_column, {calendar.to_datum(time), false});
      const std::optional<NullableDatum> result = evaluate(conversion, row);
      if (result && !result->isnull)
        series->set(record, Cell::kValue, Int64GetDatum(ticks(calendar.from_datum(result->value))));
    });
    return series;
  }

  static void blank_records_without_key(const RecordSet& records) {
    const std::span<Series* const> all = records.series();
    for (std::size_t record = 0; record < records.size(); ++record) {
      if (std::ranges::none_of(
              all, [&](const Series* each) { return each->label.is_key() && each->cell(record) == Cell::kLost; }))
        continue;
      for (Series* each : all) {
        const bool tells_of_key = !each->label.is_field() || !each->by_value;
        if (tells_of_key && each->cell(record) != Cell::kAbsent) each->set(record, Cell::kLost);
      }
    }
  }

  const Table& table_;
  VersionFinder find_version_;
  EState* estate_ = CreateExecutorState();
  TupleTableSlot* slot_ = MakeSingleTupleTableSlot(table_.descriptor, &TTSOpsVirtual);
  Vector<Prepared> prepared_;
  // What a row of the journal holds in the columns that were added after it.
  const RecordReader* defaults_ = nullptr;
};

}  // namespace

void convert_records(const Table& table, std::span<const Conversion> conversions, VersionFinder find_version) {
  Converter converter(table, conversions, find_version);
  const auto convert = [&](RecordKind kind) {
    change_batches(table.oid, kind, [&](Batch& batch, RecordSet& records, bool& is_changed) {
      // A reader of the journal notices by its list of columns that its snapshot is too old.
      is_changed = converter.convert(batch, records) || kind == RecordKind::kColumns;
    });
  };
  const bool changes_times = converter.changes(ColumnKind::kPeriod);
  const bool changes_all = changes_times || converter.changes(ColumnKind::kKey);
  for (const RecordKind kind : kKindsWithValues) {
    const bool is_of_ranks =
        (kind == RecordKind::kRank || kind == RecordKind::kEvent) && converter.changes(ColumnKind::kSequence);
    if (changes_all || is_of_ranks || kind == RecordKind::kListing || kind == RecordKind::kStep ||
        kind == RecordKind::kColumns)
      convert(kind);
  }
  if (changes_times) std::ranges::for_each(std::array{RecordKind::kLoad, RecordKind::kCommit}, convert);
  converter.close();
}

}  // namespace zipper
