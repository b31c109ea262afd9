// Rows are written as they are read, for as long as they come by key and start. The rest is sorted, and each key's rows
// are then judged together with those that it has.
#include "copy/import.h"

#include "apply/applier.h"
#include "catalog/query.h"
#include "catalog/rights.h"
#include "evidence/crash_marker.h"
#include "journal/recorder.h"
#include "merge/cast.h"
#include "pg/attempt.h"
#include "store/row_sorter.h"
#include "write/exclusive.h"

namespace zipper {
namespace {

constexpr int kDeclined = MAKE_SQLSTATE('Z', 'P', 'I', 'M', '0');

// It leaves the subtransaction, and is never shown.
[[noreturn]] void decline() { ereport(ERROR, errcode(kDeclined), errmsg("these versions need a closer look")); }

class Import {
 public:
  Import(const Table& table, Oid source, bool keeps_gaps)
      : table_(table), source_(source), keeps_gaps_(keeps_gaps || table.calendar.inclusive()) {}

  Imported run() {
    bool is_empty = true;
    scan_versions(store_, snapshot_, [&](const StoredVersion& /*version*/) { is_empty = false; });
    if (!is_empty || applier_.writer().is_watched()) decline();
    drop_void_records(table_);
    evidence_.refresh();
    map_columns();
    const uint64 stores = stores_opened_to_write();
    const int level = NewGUCNestLevel();
    // Nothing can be stored during a parallel query.
    set_until_restored("max_parallel_workers_per_gather", "0");
    read_rows(psprintf("SELECT * FROM %s", qualified_name(source_)), {}, [&](Row given) { add(convert(given)); });
    restore_settings(level);
    applier_.writer().flush();
    if (rest_ != nullptr) rest_->for_each_key([&](Row first) { add_sorted(first); });
    if (rest_ != nullptr) rest_->close();
    applier_.writer().flush();
    // A function that the source or a default calls may have written to the table.
    if (stores != stores_opened_to_write() || result_.versions == 0 || (near_ > 0 && near_ >= touching_)) decline();
    evidence_.close();
    UnregisterSnapshot(snapshot_);
    applier_.close();
    store_.close();
    return result_;
  }

 private:
  struct Mapping {
    int column;
    Cast cast;
  };

  void map_columns() {
    Relation relation = relation_open(source_, AccessShareLock);
    TupleDesc descriptor = CreateTupleDescCopy(RelationGetDescr(relation));
    relation_close(relation, NoLock);
    ExprContext* context = CreateStandaloneExprContext();
    for (int place = 0; place < descriptor->natts; ++place) {
      const FormData_pg_attribute& from = *TupleDescAttr(descriptor, place);
      const Column* column = from.attisdropped ? nullptr : table_.find_column(NameStr(from.attname));
      if (column == nullptr || table_.attribute(column->index).attgenerated != '\0') decline();
      const FormData_pg_attribute& to = table_.attribute(column->index);
      const bool is_flag = column->index == table_.current_column;
      if (column->kind == ColumnKind::kPeriod && from.atttypid != (is_flag ? BOOLOID : to.atttypid)) decline();
      mappings_.push_back({column->index, is_flag ? Cast() : Cast(from, to.atttypid, to.atttypmod, context)});
    }
    for (const Column& column : table_.columns) {
      if (column.kind != ColumnKind::kDropped && column.kind != ColumnKind::kPeriod &&
          table_.attribute(column.index).attgenerated == '\0' && find_column(descriptor, column.name) == kNoColumn) {
        lacking_.push_back(column);
      }
    }
  }

  Row convert(Row given) {
    const Row row = make_row(table_.width());
    for (int place = 0; place < std::ssize(mappings_); ++place) {
      const auto& [column, cast] = mappings_[place];
      row.set(column, cast.apply(given.get(place)));
      // A time that is rounded may have overlapped its neighbour.
      if (table_.columns[column].kind == ColumnKind::kPeriod && !row.nulls[column] &&
          !table_.columns[column].identical(row.values[column], given.values[place])) {
        decline();
      }
    }
    for (const Column& column : lacking_) {
      row.set(column.index, store_.default_value(column.index));
      row.set(column.index, column.clone(row));
    }
    const Period period = table_.period(row);
    const int flag = table_.current_column;
    const Time last = period.is_open() ? period.start : table_.calendar.from_datum(row.values[table_.end_column]);
    if (period.is_empty() || last > table_.calendar.clock() || table_.key.null_column(row) != nullptr ||
        (flag != kNoColumn && !row.nulls[flag] && DatumGetBool(row.values[flag]) != period.is_open())) {
      decline();
    }
    table_.set_period(row, period);
    return row;
  }

  void add(Row row) {
    const Period period = table_.period(row);
    const int order = rest_ != nullptr ? -1 : (top_ ? table_.key.compare(row, top_, table_.key.all()) : 1);
    if (order > 0) {
      MemoryContextReset(top_context_);
      in_context(top_context_, [&] {
        top_ = make_row(table_.width());
        for (const KeyColumn& column : table_.key.columns()) top_.set(column.index, column.clone(row));
      });
    } else if (order == 0 && period.start >= top_end_) {
      count_pair(top_end_, period.start, 1);
    } else {
      return set_aside(row, period);
    }
    top_end_ = period.end;
    store(row, period);
  }

  void set_aside(Row row, Period period) {
    if (rest_ == nullptr)
      rest_ = in_context(context_, [&] { return make<RowSorter>(RowSorter(table_, table_.key.all(), {INT8OID}, 1)); });
    rest_->start(row).set(table_.width(), {Int64GetDatum(ticks(period.start)), false});
    rest_->add();
  }

  void add_sorted(Row first) {
    Vector<Period> periods;
    if (table_.key.compare(first, top_, table_.key.all()) <= 0) {
      for (const StoredVersion& version : read_versions(store_, first, kDawn, snapshot_))
        periods.push_back(version.period);
    }
    count_pairs(periods, -1);
    Vector<Row> rows;
    for (Row row = first; row; row = rest_->next() ? rest_->keep() : Row{}) {
      rows.push_back(row);
      periods.push_back(table_.period(row));
    }
    std::ranges::sort(periods, {}, &Period::start);
    count_pairs(periods, 1);
    for (const Row row : rows) store(row, table_.period(row));
  }

  void count_pairs(std::span<const Period> periods, int sign) {
    for (std::size_t next = 1; next < periods.size(); ++next)
      count_pair(periods[next - 1].end, periods[next].start, sign);
  }

  // Where most neighbours touch, any gap is real. See track/false_gaps.h.
  void count_pair(Time end, Time next_start, int sign) {
    constexpr int64 kLongestTick = USECS_PER_DAY + 2 * USECS_PER_HOUR;
    constexpr int64 kClearLead = 1000;
    if (next_start < end) decline();
    if (keeps_gaps_) return;
    if (next_start == end) {
      touching_ += sign;
    } else if (next_start <= end + (table_.calendar.is_daily() ? 1 : kLongestTick)) {
      near_ += sign;
    }
    if (near_ > touching_ + kClearLead) decline();
  }

  void store(Row row, Period period) {
    CHECK_FOR_INTERRUPTS();
    evidence_.require_unpruned(period.start);
    if (period.is_open() && !evidence_.has_nothing_after(row, period.start)) decline();
    applier_.append(row);
    ++result_.versions;
    result_.current += period.is_open() ? 1 : 0;
    result_.latest = std::max(result_.latest, period.last_boundary());
  }

  const Table& table_;
  Oid source_;
  bool keeps_gaps_;
  MemoryContext context_ = CurrentMemoryContext;
  Store store_{table_, RowExclusiveLock};
  Evidence evidence_{table_};
  Applier applier_{store_, evidence_, Writer::Setting::kBulk, Recorder::open(table_, nullptr)};
  Snapshot snapshot_ = snapshot_with_own_writes(GetLatestSnapshot());
  Vector<Mapping> mappings_;
  Vector<Column> lacking_;

  // The last key that came in order, and the end of its last version.
  MemoryContext top_context_ = make_context();
  Row top_;
  Time top_end_ = kDawn;
  RowSorter* rest_ = nullptr;

  int64 touching_ = 0;
  int64 near_ = 0;
  Imported result_;
};

}  // namespace

std::optional<Imported> import_versions(Oid relation, Oid source, bool keeps_gaps) {
  const Table& known = require_table(relation, AccessShareLock);
  if (!may_read(relation) || !has_right(relation, ACL_INSERT) || !has_right(relation, ACL_UPDATE) ||
      known.settings.distributed) {
    return std::nullopt;
  }
  const Table& table = lock_to_write(relation, "zipper import", false);
  if (!Applier::can_append(table)) return std::nullopt;
  Imported imported;
  ErrorData* error = attempt([&] { imported = Import(table, source, keeps_gaps).run(); });
  if (error != nullptr && error->sqlerrcode != kDeclined) ReThrowError(error);
  return error == nullptr ? std::optional(imported) : std::nullopt;
}

}  // namespace zipper
