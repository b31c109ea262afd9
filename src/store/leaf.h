// One heap that holds versions: the tracked table itself, or one of its partitions.
#pragma once

#include "store/tuple_fields.h"

namespace zipper {

class Leaf {
 public:
  // `result` is open, with its indexes.
  Leaf(const Table& table, ResultRelInfo* result, EState* estate);
  void close();

  ResultRelInfo* result() const { return result_; }
  Relation relation() const { return result_->ri_RelationDesc; }

  // `into` points into the tuple. Its dropped columns are left as they are.
  void deform(HeapTupleHeader tuple, Row into) const { deform(tuple, fields_, into); }
  // Likewise, but sets only the period and flag. Returns whether it has set the key on its way.
  bool deform_period(const HeapTupleData& tuple, Row into) const {
    if (!has_whole_tail(tuple.t_data)) {
      deform(tuple.t_data, outline_, into);
      return true;
    }
    const char* end = reinterpret_cast<const char*>(tuple.t_data) + tuple.t_len;
    for (const auto& [field, distance] : tail_) {
      into.set(field.column, {fetch_att(end - distance, field.by_value, field.length), false});
    }
    return false;
  }
  void deform_key(HeapTupleHeader tuple, Row into) const { deform(tuple, {outline_.data(), key_places_}, into); }
  Row read(TupleTableSlot* slot) const;
  void fill(TupleTableSlot* slot, Row row) const;
  HeapTuple form(Row row);
  TupleTableSlot* make_slot() const;
  // Two slots for passing use.
  TupleTableSlot* read_slot();
  TupleTableSlot* write_slot();

  // The unique index on the key and the end. Refuses (55000) a leaf that has lost it.
  Relation version_index();
  // Whether that index has an entry of the key, even one whose row is gone.
  bool has_entry_of(Row key);
  // Positions the index on the key's versions, or only on its current one. Read them backwards, newest first.
  void seek(Row key, bool only_current, Snapshot snapshot);
  // Likewise on those that end from `from` to `to`, except that a NULL end may be left out.
  void seek_ends(Row key, Time from, Time to, Snapshot snapshot);
  // Puts the next of them into read_slot().
  bool next(ScanDirection direction);
  // Puts the key's last version there.
  bool find_last(Row key, Snapshot snapshot);

  // A B-tree goes through all that matches on a page before it yields one entry, which is slow for a key with hundreds
  // of versions. So a statement that meets versions of its own tries narrow ranges first. A wrong guess only costs
  // time.
  struct Guesses {
    // Where a key's last version ends.
    Time last_end = kNever;
    // Within how many ticks after a time the next version ends; 0 for no guess.
    int64 reach = 0;
  } guesses;

  // Whether the heap has no page and is to get none. Store finds out when it matters.
  std::optional<bool> is_empty;

  // Rows that wait to be inserted together; the first `waiting` of the slots.
  Vector<TupleTableSlot*> batch;
  std::size_t waiting = 0;
  // Adds rows to the heap alone. With `apart`, current versions get pages of their own.
  void insert(std::span<TupleTableSlot*> rows, CommandId command, bool apart);

 private:
  using Field = TupleField;

  // A period or flag column, and how far before the end of a tuple it lies.
  struct TailField {
    Field field;
    int distance;
  };

  void deform(HeapTupleHeader tuple, std::span<const Field> fields, Row into) const {
    deform_fields(tuple, fields, RelationGetDescr(relation()), into);
  }
  bool has_whole_tail(HeapTupleHeader tuple) const {
    return !tail_.empty() && HeapTupleHeaderGetNatts(tuple) == fields_.size() &&
           ((tuple->t_infomask & HEAP_HASNULL) == 0 || !has_null_in_tail(tuple));
  }
  bool has_null_in_tail(HeapTupleHeader tuple) const;
  void plan_outline();
  void begin_seeking(Snapshot snapshot);
  void rescan(Row key, std::initializer_list<ScanKeyData> on_end, Snapshot snapshot);
  ScanKeyData compare_end(StrategyNumber strategy, Time end);

  const Table& table_;
  ResultRelInfo* result_;
  EState* estate_;
  std::span<Field> fields_;
  Vector<Field> outline_;  // as fields_, but only the key, period and flag have a column
  std::size_t key_places_ = 0;
  std::size_t tail_place_ = 0;
  Vector<TailField> tail_;  // empty where the distances vary
  TupleTableSlot* read_slot_ = nullptr;
  TupleTableSlot* write_slot_ = nullptr;
  BlockNumber page_of_current_ = InvalidBlockNumber;
  Relation index_ = nullptr;
  IndexScanDesc scan_ = nullptr;
  ScanKey scan_keys_ = nullptr;
  ScanKeyData is_open_{};
  ScanKeyData ends_from_{};
  ScanKeyData ends_by_{};
};

// One for each column of a B-tree, without their values.
ScanKey equality_keys(Relation index);
// Whether it is a unique index on the key and the end column, which finds a key's versions in time order.
bool is_version_index(const Table& table, Relation heap, Relation index);

}  // namespace zipper
