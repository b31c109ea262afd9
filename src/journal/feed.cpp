// The journal has most rows only as outlines. So the feed winds the edited keys back from the table as it is, which
// makes the rows whole, and then sorts the changes into the order in which they were made.
#include "journal/feed.h"

#include "catalog/key_json.h"
#include "catalog/row_json.h"
#include "journal/past.h"
#include "journal/pending.h"

namespace zipper {
namespace {

using Kind = Entry::Kind;

enum Extra : std::uint8_t { kOrder, kChange, kKey, kOld, kNew };

// A change's order has its load above these bits, and its place in them. A sort compares its first column far faster
// than a second.
constexpr int kPlaceBits = 38;

class Feed {
 public:
  Feed(const Table& table, int64 after, const ResultRows& result)
      : table_(table),
        after_(after),
        result_(result),
        key_(table),
        row_(table),
        past_(table, snapshot_),
        changes_(table, 0, {INT8OID, TEXTOID, JSONBOID, JSONBOID, JSONBOID}, kChange) {}

  void run() {
    take_back_loads();
    const auto add_edit = [&](Past::Position position, const Entry& edit) {
      if (!is_listed(position)) return;
      if (edit.is_lost()) refuse_lost_value(table_);
      const char* change = edit.after ? "update" : "delete";
      add(position, edit.before ? change : "insert", edit.after ? edit.after : edit.before, row_.of(edit.before),
          row_.of(edit.after));
    };
    const std::optional<int64> first = past_.first_load();
    if (first ? is_listed({*first, 0}) : after_ == 0) {
      const Listed giver = first ? loads_[*first] : Listed{start_, kNull};
      past_.for_each_version(
          [&](Row row) { give(giver, text_value("insert"), not_null(key_.of(row)), kNull, row_.of(row)); }, add_edit);
    } else {
      past_.for_each_edit(add_edit);
    }
    changes_.for_each_key([&](Row first_change) {
      for (Row row = first_change; row; row = changes_.next()) {
        const Row extras{row.values + table_.width(), row.nulls + table_.width()};
        give(loads_[-(DatumGetInt64(extras.values[kOrder]) >> kPlaceBits)], extras.get(kChange), extras.get(kKey),
             extras.get(kOld), extras.get(kNew));
      }
    });
    changes_.close();
  }

 private:
  struct Listed {
    // 0 for a load that no reader may see yet.
    int64 seq;
    NullableDatum id;
  };

  // A new reader starts after the last load that took versions out of the past, as it never gets those.
  void take_back_loads() {
    const int64 unsettled = first_unsettled(table_, snapshot_, after_);
    LoadsBackward loads(table_, snapshot_);
    for (const JournalLoad* load = &loads.next(); load->seq == 0 || load->seq > after_; load = &loads.next()) {
      CHECK_FOR_INTERRUPTS();
      const bool is_settled = load->seq != 0 && load->seq < unsettled;
      const bool is_opaque = load->is(kStartAction) || (is_settled && is_untold_erase(*load));
      if (is_opaque && after_ != 0) refuse_gone();
      if (is_opaque || (after_ == 0 && is_settled && load->is("prune") && load->edits.removed > 0)) {
        start_ = load->seq;
        break;
      }
      if (load->seq != 0 && !load->feeds()) continue;
      loads_.push_back({is_settled ? load->seq : 0, bigint_value(load->id)});
      past_.take_back(load->id, [&](Past::Position position, const JournalStep& step, const Entry& entry) {
        if (!is_settled) return;
        if (!step.key) refuse_lost_value(table_);
        if (entry.kind == Kind::kErase) add(position, "erase", step.key, kNull, kNull);
        if (entry.kind == Kind::kPrune) add(position, "delete", step.key, outline_json(entry.before), kNull);
      });
    }
    loads.close();
  }

  bool is_listed(Past::Position position) const { return loads_[position.load].seq != 0; }

  bool is_untold_erase(const JournalLoad& load) const {
    if (!load.is("erase")) return false;
    bool is_untold = false;
    StepReader steps(table_, snapshot_);
    steps.read(load.id, [&](const JournalStep& step) { is_untold = is_untold || step.mask == 0; });
    steps.close();
    return is_untold;
  }

  [[noreturn]] void refuse_gone() const {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the journal of table \"%s\" does not reach back to seq " INT64_FORMAT, table_.name, after_),
            errdetail("It was started, trimmed or pruned since, or a key was erased."),
            errhint("Empty the copy, and read the feed from 0."));
  }

  NullableDatum outline_json(Row outline) {
    Vector<Datum> others;
    for (const Column& column : table_.columns) {
      if (column.kind != ColumnKind::kKey && column.index != table_.start_column && column.index != table_.end_column)
        others.push_back(CStringGetTextDatum(column.name));
    }
    return not_null(
        DirectFunctionCall2(jsonb_delete_array, row_.of(outline).value, array_parameter(TEXTOID, others).value));
  }

  void add(Past::Position position, const char* change, Row key, NullableDatum old_row, NullableDatum new_row) {
    const std::array extras{bigint_value(position.place - (position.load << kPlaceBits)), text_value(change),
                            not_null(key_.of(key)), old_row, new_row};
    const Row row = changes_.start();
    int place = table_.width();
    for (const NullableDatum value : extras) row.set(place++, value);
    changes_.add();
  }

  void give(Listed load, NullableDatum change, NullableDatum key, NullableDatum old_row, NullableDatum new_row) const {
    result_.add({bigint_value(load.seq), load.id, change, key, old_row, new_row});
  }

  const Table& table_;
  int64 after_;
  const ResultRows& result_;
  Snapshot snapshot_ = GetActiveSnapshot();
  KeyJson key_;
  RowJson row_;
  Past past_;
  RowSorter changes_;
  // In the order in which they were taken back.
  Vector<Listed> loads_;
  // For a new reader: the seq at which the table held the versions that it gets first.
  int64 start_ = 0;
};

// The start's id is at least the seq of each load that was trimmed.
void require_within_journal(const Table& table, int64 after) {
  LoadScan loads(table, SnapshotSelf);
  const JournalLoad* last = loads.next(BackwardScanDirection);
  if (last == nullptr) refuse_lost_journal(table);
  const int64 end = std::max(last->seq, last->id);
  loads.close();
  if (after <= end) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("seq " INT64_FORMAT " is beyond the end of the journal of table \"%s\"", after, table.name),
          errdetail("The journal ends at seq " INT64_FORMAT
                    ". The database may have been restored from an older backup, or be a standby that lags.",
                    end),
          errhint("Unless it lags, empty the copy, and read the feed from 0."));
}

}  // namespace

void list_feed(const Table& table, int64 after, const ResultRows& result) {
  require_within_journal(table, after);
  Feed(table, after, result).run();
}

}  // namespace zipper
