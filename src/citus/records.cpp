#include "citus/records.h"

#include "catalog/citus.h"
#include "catalog/query.h"
#include "catalog/rights.h"
#include "citus/cluster.h"
#include "citus/text_rows.h"
#include "evidence/batch.h"
#include "journal/pending.h"
#include "records/batch_text.h"
#include "records/dump.h"
#include "records/ledger.h"
#include "records/packing.h"
#include "records/store.h"
#include "upgrade/distributed.h"

namespace zipper {
namespace {

constexpr std::size_t kSentBytes = std::size_t{4} << 20;

// The last column of <table>_records has this name, and then the place of the distribution column in the key.
constexpr std::string_view kShardKey = "shard_key_";

const RecordSet& subset(const RecordSet& records, std::span<const uint32> chosen) {
  return chosen.size() == records.size() ? records : unpack(pack(records, chosen));
}

// A part of a batch is filed anew, which joins it with others.
Batch part_of(Batch batch, const RecordSet& records, std::span<const uint32> chosen) {
  if (chosen.size() < records.size() && batch.hashing != kNoHashing) batch.hashing = kStaleHashing;
  return batch;
}

// The column shard_key is only there to colocate the table. As it is NULL, Citus refuses to split these shards or to
// hash their rows anew, which would part the records from their keys.
void create_records_table(const Cluster& cluster) {
  const Table& table = cluster.table();
  const char* name = in_schema_of(table.oid, records_name(table.name));
  const Oid model = internal_relation(kStoreName);
  const auto column_name = [&](int column) { return get_attname(model, static_cast<AttrNumber>(column + 1), false); };
  const char* columns = "relation oid NOT NULL";
  for (int column = kOfTable + 1; column < kStoreColumns; ++column) {
    columns = psprintf("%s, %s %s NOT NULL", columns, column_name(column),
                       column_type(attribute_of(model, column_name(column))));
  }
  const char* shard_key = psprintf("%s%d", kShardKey.data(), std::countr_zero(cluster.column_mask()));
  Sql sql;
  sql.run(psprintf("CREATE TABLE %s (%s, %s %s) USING heap WITH (toast_tuple_target = 8160)", name, columns, shard_key,
                   column_type(table.attribute(cluster.column().index))));
  // A move needs a replica identity.
  sql.run(psprintf("ALTER TABLE %s REPLICA IDENTITY FULL, ALTER records SET STATISTICS 0, OWNER TO %s", name,
                   quote_identifier(GetUserNameFromId(relation_owner(table.oid), false))));
  sql.run(psprintf("CREATE INDEX ON %s (%s) WHERE kind <> 'r'", name, join_sql(kByOrderColumns, ", ", column_name)));
  sql.run(psprintf("CREATE INDEX ON %s (%s) WHERE kind >= 'a'", name, join_sql(kByKeyColumns, ", ", column_name)));
  // Whatever is granted on it, a role other than its owner sees only the rows that lead a query to each shard.
  sql.run(psprintf("ALTER TABLE %s ENABLE ROW LEVEL SECURITY", name));
  sql.run(psprintf("CREATE POLICY addresses ON %s FOR SELECT USING (kind = '%c' AND mask = %d)", name,
                   static_cast<char>(RecordKind::kEvidence), static_cast<int32>(kWholeMark)));
  sql.run("SELECT create_distributed_table($1::regclass, $2, colocate_with => $3)",
          {text_parameter(name), text_parameter(shard_key), text_parameter(qualified_name(table.oid))});
  sql.run(psprintf("GRANT SELECT (relation, kind, mask) ON %s TO PUBLIC", name));
  sql.close();
}

// No other transaction can write to the table before this one ends, so its loads can have their places now.
void store_pending_loads(const Table& table) {
  const Vector<JournalLoad> loads = pending_loads(table.oid);
  if (loads.empty()) return;
  auto [seq, at] = draw_load_ids(std::ssize(loads));
  for (JournalLoad& load : loads) {
    load.seq = seq++;
    load.committed_at = at;
    store_load(table.oid, load);
  }
  begin_pending(table, kStartAction, 0);
}

bool stays_on_coordinator(const Batch& batch) {
  return batch.kind == RecordKind::kLoad ||
         (batch.kind == RecordKind::kEvidence && (batch.mask == kWholeMark || batch.mask == kPruneMark));
}

class Dealer {
 public:
  explicit Dealer(Cluster& cluster) : cluster_(cluster) {
    while (lines_.size() < cluster.all().size()) lines_.push_back(makeStringInfo());
  }

  void deal(const Batch& batch, RecordSet& records) {
    if (batch.kind == RecordKind::kEvidence && is_timeless(batch.mask)) return;
    if (batch.kind == RecordKind::kCommit) {
      // The counts are those of the whole table, so only one shard may have them.
      add(cluster_.all().first(1), batch, records);
      for (const Field count : {Field::kInserted, Field::kUpdated, Field::kDeleted})
        records.remove_series(Label::of(count));
      add(cluster_.all().subspan(1), batch, records);
    } else {
      deal_by_key(batch, records);
    }
    if (bytes_ >= kSentBytes) flush();
  }

  void flush() {
    Vector<Shard> shards;
    for (const Shard& shard : cluster_.all()) {
      if (lines_[shard.index]->len > 0) shards.push_back(shard);
    }
    cluster_.send(shards, "zipper_internal.take_records", {}, lines_);
    bytes_ = 0;
  }

 private:
  void deal_by_key(const Batch& batch, const RecordSet& records) {
    const std::span<const Shard> shards = cluster_.all();
    const RecordReader reader(cluster_.table(), records);
    const Row key = make_row(cluster_.table().width());
    // The last is for the common records.
    Vector<Vector<uint32>> chosen;
    while (chosen.size() <= shards.size()) chosen.push_back({});
    for (uint32 record = 0; record < records.size(); ++record) {
      // A rejected row whose key could not be read is listed once.
      std::size_t place = batch.kind == RecordKind::kReject ? 0 : shards.size();
      if ((reader.read_key(record, key).value_or(0) & cluster_.column_mask()) != 0) place = cluster_.route(key).index;
      chosen[place].push_back(record);
    }
    for (std::size_t place = 0; place < chosen.size(); ++place) {
      if (chosen[place].empty()) continue;
      add(place < shards.size() ? shards.subspan(place, 1) : shards, part_of(batch, records, chosen[place]),
          subset(records, chosen[place]));
    }
  }

  void add(std::span<const Shard> shards, const Batch& batch, const RecordSet& records) {
    const char* filing = OidOutputFunctionCall(F_ARRAY_OUT, filing_of(batch));
    const char* text = batch_to_text(records);
    for (const Shard& shard : shards) {
      StringInfo lines = lines_[shard.index];
      const int before = lines->len;
      append_copy_value(lines, shard.name, '\t');
      append_copy_value(lines, filing, '\t');
      append_copy_value(lines, text, '\n');
      bytes_ += lines->len - before;
    }
  }

  Cluster& cluster_;
  Vector<StringInfo> lines_;
  std::size_t bytes_ = 0;
};

// Takes the batches of all shards by kind, by load where the kind has loads, and then by shard.
class Gatherer {
 public:
  Gatherer(const Table& table, KeyMask column, Callback<const Batch&, const RecordSet&> visit)
      : table_(table), column_(column), visit_(visit) {}

  void add(Oid shard, Batch batch, const RecordSet& records) {
    if (batch.kind != RecordKind::kCommit) flush_commit();
    if (batch.kind == RecordKind::kCommit) return add_commit(read_load(batch, records));
    const std::pair group{batch.kind, is_ordered_by_time(batch.kind) ? 0 : batch.last};
    if (std::exchange(group_, group) != group) {
      common_shard_ = InvalidOid;
      part_ = {};
      parts_ = 0;
    }
    // The parts of a load are numbered by each shard for itself.
    if (batch.kind == RecordKind::kStep || batch.kind == RecordKind::kReject) {
      if (std::exchange(part_, {shard, batch.first}) != part_) ++parts_;
      batch.first = parts_;
    }
    const RecordReader reader(table_, records);
    const Row key = make_row(table_.width());
    Vector<uint32> kept;
    for (uint32 record = 0; record < records.size(); ++record) {
      const bool is_common = batch.kind != RecordKind::kReject && batch.mask != kListedMark &&
                             (reader.read_key(record, key).value_or(0) & column_) == 0;
      if (is_common && !OidIsValid(common_shard_)) common_shard_ = shard;
      if (!is_common || shard == common_shard_) kept.push_back(record);
    }
    if (!kept.empty()) visit_(part_of(batch, records, kept), subset(records, kept));
  }

  void close() {
    flush_commit();
    if (start_) give(*start_);
  }

 private:
  void add_commit(const JournalLoad& load) {
    std::optional<JournalLoad>& sum = load.is(kStartAction) ? start_ : commit_;
    if (sum && sum->id != load.id && !load.is(kStartAction)) flush_commit();
    if (!sum) {
      sum = load;
      for (const char** text : {&sum->action, &sum->role, &sum->actor, &sum->note, &sum->ranked_by, &sum->uncompared}) {
        if (*text != nullptr) *text = MemoryContextStrdup(load.is(kStartAction) ? context_ : commit_context_, *text);
      }
      return;
    }
    sum->id = std::max(sum->id, load.id);
    sum->seq = std::max(sum->seq, load.seq);
    sum->committed_at = std::max(sum->committed_at, load.committed_at);
    sum->add_part(load);
  }

  void flush_commit() {
    if (commit_) give(*std::exchange(commit_, std::nullopt));
    MemoryContextReset(commit_context_);
  }

  void give(const JournalLoad& load) {
    visit_({.kind = RecordKind::kCommit, .first = load.id, .last = load.seq}, record_of(load));
  }

  const Table& table_;
  KeyMask column_;
  Callback<const Batch&, const RecordSet&> visit_;
  MemoryContext context_ = CurrentMemoryContext;

  std::pair<RecordKind, int64> group_{};
  // The first shard that has common records in the group. Those of the others are copies.
  Oid common_shard_ = InvalidOid;
  std::pair<Oid, int64> part_{};
  int64 parts_ = 0;

  MemoryContext commit_context_ = make_context();
  std::optional<JournalLoad> commit_;
  std::optional<JournalLoad> start_;
};

KeyMask distribution_mask(const Table& table, Oid records) {
  const char* name = get_attname(records, kStoreColumns + 1, true);
  const bool is_named = name != nullptr && std::string_view(name).starts_with(kShardKey);
  const auto place = is_named ? strtoul(name + kShardKey.size(), nullptr, 10) : ULONG_MAX;
  if (place >= table.key.columns().size()) refuse_without_records(table.oid);
  return KeyMask{1} << place;
}

void require_committed_loads(Oid relation) {
  if (!has_shard_loads(relation)) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("this transaction has loads in the journal of distributed table \"%s\"", get_rel_name(relation)),
          errdetail("The shards store them when it commits."), errhint("Commit it first."));
}

}  // namespace

void spread_records(const Table& table) {
  Cluster cluster(table);
  if (!OidIsValid(records_table(table.oid))) {
    // One connection to each worker, which then sees its new shards and the metadata that says where they are.
    set_for_transaction("citus.multi_shard_modify_mode", "sequential");
    create_records_table(cluster);
  }
  cluster.enlist(false);
  store_pending_loads(table);
  CommandCounterIncrement();
  // A table has one journal, and zipper copy brings it for a table that is distributed already.
  if (BatchScan::in_order(table.oid, RecordKind::kCommit).first())
    cluster.tell_all({"zipper_internal.drop_shard_journal", {}, ""});
  Dealer dealer(cluster);
  BatchScan::of_table(table.oid).for_each([&](const Batch& batch, RecordSet& records) {
    dealer.deal(batch, records);
    if (!stays_on_coordinator(batch)) remove_batch(batch);
  });
  dealer.flush();
  cluster.tell_all({"zipper_internal.refile_shard", {}, ""});
}

bool has_unspread_records(const Table& table) {
  return !std::ranges::all_of(BatchScan::of_table(table.oid).list(), stays_on_coordinator);
}

void take_records(const char* lines) {
  Names columns;
  for (const char* column : {"of_table", "filing", "batch"}) columns.push_back(column);
  copy_lines(internal_relation("records"), columns, lines);
}

void read_spread_records(Oid relation, Callback<const Batch&, const RecordSet&> visit) {
  const Oid records = records_table(relation);
  if (!OidIsValid(records)) return;
  const Table& table = require_table(relation, AccessShareLock);
  Gatherer gatherer(table, distribution_mask(table, records), visit);
  Sql owner(relation_owner(records), SECURITY_RESTRICTED_OPERATION | SECURITY_NOFORCE_RLS);
  // The table is a local one after a restore, and nothing can be stored during a parallel query.
  set_until_restored("max_parallel_workers_per_gather", "0");
  // Reading a batch may begin a subtransaction, which Citus cannot take while it receives rows. So they come as text.
  read_rows(psprintf("SELECT relation::oid, kind::\"char\", mask::integer, first::bigint, last::bigint, "
                     "hashing::integer, first_slot::integer, last_slot::integer, "
                     "records::text FROM %s WHERE kind <> '%c' AND (kind <> '%c' OR mask NOT IN (%d, %d)) "
                     "ORDER BY 2, CASE kind WHEN '%c' THEN first WHEN '%c' THEN last WHEN '%c' THEN last END, 1, 4",
                     qualified_name(records), static_cast<char>(RecordKind::kLoad),
                     static_cast<char>(RecordKind::kEvidence), static_cast<int32>(kWholeMark),
                     static_cast<int32>(kRestoredMark), static_cast<char>(RecordKind::kCommit),
                     static_cast<char>(RecordKind::kStep), static_cast<char>(RecordKind::kReject)),
            {}, [&](Row row) {
              if (std::count(row.nulls, row.nulls + 9, true) > 0) refuse_without_records(table.oid);
              const Datum* values = row.values;
              gatherer.add(DatumGetObjectId(values[0]),
                           {RecordKind{DatumGetChar(values[1])}, DatumGetUInt32(values[2]), DatumGetInt64(values[3]),
                            DatumGetInt64(values[4]), DatumGetInt32(values[5]), DatumGetInt32(values[6]),
                            DatumGetInt32(values[7])},
                           batch_from_text(TextDatumGetCString(values[8])));
            });
  owner.close();
  gatherer.close();
}

void gather_records(const Table& table) {
  take_old_evidence(table);
  const Oid records = records_table(table.oid);
  if (!OidIsValid(records)) return;
  if (XactReadOnly) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is no longer distributed, and its records are still in \"%s\"", table.name,
                   get_rel_name(records)),
            errhint("Call zipper_track on it, in a transaction that may write."));
  }
  // Another transaction may be doing the same.
  LockRelationOid(records, AccessExclusiveLock);
  CommandCounterIncrement();
  if (records_table(table.oid) != records) return;
  PushActiveSnapshot(GetLatestSnapshot());
  read_spread_records(table.oid, [&](const Batch& batch, const RecordSet& set) {
    insert_batch(table.oid, batch, set);
    if (batch.kind == RecordKind::kCommit) reserve_load_id(batch.last);
  });
  PopActiveSnapshot();
  set_mark(table.oid, kWholeMark);
  settle_records(table);
  run_sql(psprintf("DROP TABLE %s", qualified_name(records)), relation_owner(records));
  CommandCounterIncrement();
}

void pass_records_on(Oid relation, Oid successor) {
  require_committed_loads(relation);
  BatchScan::of_table(relation).for_each(
      [&](const Batch& batch, RecordSet& records) { insert_batch(successor, batch, records); });
}

}  // namespace zipper
