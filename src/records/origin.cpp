#include "records/origin.h"

#include "catalog/actor.h"
#include "catalog/citus.h"
#include "pg/types.h"
#include "records/ledger.h"
#include "records/store.h"

namespace zipper {
namespace {

// For each load of the transaction, the three numbers of a Commit.
constexpr const char* kOriginCommits = "zipper.origin_commits";

// Each request for serial values costs a connection to the coordinator, and each value that is left over is a gap.
constexpr int kFewestSerials = 8;
constexpr int kMostSerials = 1 << 15;

char* load_setting = nullptr;
char* commits_setting = nullptr;

// A load that this transaction has begun as the origin.
struct BegunLoad {
  Oid relation;
  int64 id;
  bool takes_writes;
};

// An id that a shard on this server has taken, and the one that the origin gave at that time.
struct TakenId {
  Oid shard;
  int64 id;
  int64 given;
  SubTransactionId subtransaction;
};

// They end with the transaction, as the user may set the sequence back to the highest value in the table.
struct SerialBlock {
  Oid shard;
  int column;
  int size;
  std::span<Datum> left;
};

struct Transaction {
  Vector<BegunLoad> begun;
  bool is_numbered = false;
  // What the last plain write sent ahead.
  const char* announced = "";
  Vector<TakenId> taken;
  Vector<SerialBlock> serials;
};

Transaction* transaction = nullptr;

int64 given_load() { return strtoll(load_setting, nullptr, 10); }

Vector<int64> numbers_in(const char* text) {
  Vector<int64> numbers;
  for (char* rest = nullptr;; text = rest) {
    const int64 number = strtoll(text, &rest, 10);
    if (rest == text) return numbers;
    numbers.push_back(number);
  }
}

// Runs a query that gives one value. From a worker it runs in a transaction of its own, so it must take no lock that
// the origin may hold, and Citus could not see that deadlock.
const char* ask_coordinator(const char* query) {
  Sql sql = open_records();
  if (is_coordinator()) {
    sql.run(query);
  } else {
    const char* limited = psprintf("SELECT (%s) WHERE set_config('lock_timeout', '30s', true) <> ''", query);
    sql.run("SELECT result, success FROM run_command_on_coordinator($1)", {text_parameter(limited)});
    if (!DatumGetBool(sql.value(0, 1).value)) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("could not draw ids on the coordinator"),
              errdetail("%s", sql.text(0, 0)));
    }
  }
  const char* answer = sql.text(0, 0);
  sql.close();
  return answer != nullptr ? answer : "";
}

DrawnIds draw_on_coordinator(int count) {
  if (is_coordinator()) return draw_load_ids(count);
  const Vector<int64> answer = numbers_in(ask_coordinator(psprintf("SELECT zipper_internal.draw_load_ids(%d)", count)));
  if (answer.size() != 2) elog(ERROR, "the coordinator drew no ids");
  return {answer[0], answer[1]};
}

// Citus repeats a SET LOCAL on each connection that the transaction has or opens. This session's value stays as it is.
void set_on_workers(const char* name, const char* value) {
  const int level = NewGUCNestLevel();
  set_until_restored("citus.propagate_set_commands", "local");
  in_transaction_block([&] { run_sql(psprintf("SET LOCAL %s = %s", name, quote_literal_cstr(value))); });
  AtEOXact_GUC(false, level);
}

void set_everywhere(const char* name, const char* value) {
  set_on_workers(name, value);
  set_for_transaction(name, value);
}

// It runs before Citus's own callback, which was registered earlier, prepares or commits on the workers.
void number_begun_loads() {
  if (transaction == nullptr || transaction->begun.empty() || std::exchange(transaction->is_numbered, true)) return;
  PushActiveSnapshot(GetTransactionSnapshot());
  auto [seq, at] = draw_on_coordinator(static_cast<int>(transaction->begun.size()));
  StringInfo commits = makeStringInfo();
  appendStringInfoString(commits, commits_setting);
  for (const BegunLoad& load : transaction->begun) {
    appendStringInfo(commits, " " INT64_FORMAT " " INT64_FORMAT " " INT64_FORMAT, load.id, seq++, at);
  }
  set_everywhere(kOriginCommits, commits->data);
  PopActiveSnapshot();
}

void at_transaction_end(XactEvent event, void* /*unused*/) {
  if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) return number_begun_loads();
  transaction = nullptr;
}

void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId /*parent*/, void* /*unused*/) {
  if (transaction == nullptr) return;
  // Even when a subtransaction commits, Citus keeps its settings from the connections that it opens later.
  transaction->announced = "";
  Vector<TakenId>& taken = transaction->taken;
  while (event == SUBXACT_EVENT_ABORT_SUB && !taken.empty() && taken.back().subtransaction >= ended) {
    taken.truncate(taken.size() - 1);
  }
}

Transaction& this_transaction() {
  static bool is_registered = false;
  if (!std::exchange(is_registered, true)) {
    RegisterXactCallback(at_transaction_end, nullptr);
    RegisterSubXactCallback(at_subtransaction_end, nullptr);
  }
  if (transaction == nullptr) transaction = in_context(TopTransactionContext, make<Transaction>);
  return *transaction;
}

// A trigger on a shard may write to another distributed table. That write belongs to the statement that fired it.
bool has_other_origin() {
  const int64 given = serves_another_node() ? given_load() : 0;
  return given != 0 && std::ranges::count(this_transaction().begun, given, &BegunLoad::id) == 0;
}

int64 begin_load(const Table& table, bool takes_writes) {
  const int64 id = draw_on_coordinator(1).first;
  if (table.settings.journal) this_transaction().begun.push_back({table.oid, id, takes_writes});
  return id;
}

int64 load_of_writes(const Table& table) {
  const Vector<BegunLoad>& begun = this_transaction().begun;
  for (std::size_t index = begun.size(); index-- > 0;) {
    if (begun[index].relation == table.oid)
      return begun[index].takes_writes ? begun[index].id : begin_load(table, true);
  }
  return begin_load(table, true);
}

void announce(int64 load) {
  const char* note = current_note() != nullptr ? current_note() : "";
  const char* news = psprintf(INT64_FORMAT " %s %s", load, quote_literal_cstr(current_actor()), note);
  if (strcmp(news, this_transaction().announced) == 0) return;
  set_on_workers("zipper.actor", current_actor());
  set_on_workers("zipper.note", note);
  if (load != 0) set_everywhere(kOriginLoad, psprintf(INT64_FORMAT, load));
  transaction->announced = MemoryContextStrdup(TopTransactionContext, news);
}

// It reads the catalog alone, as the origin may have locked the table.
std::span<Datum> fetch_serials(const Table& shard, const char* column, int count) {
  const char* answer = ask_coordinator(psprintf(R"(
      SELECT string_agg(nextval(s.oid)::text, ' ')
      FROM pg_dist_shard JOIN pg_class t ON t.oid = logicalrelid JOIN pg_attribute a ON attrelid = t.oid,
        LATERAL (SELECT refobjid FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
                 WHERE (adrelid, adnum, refclassid) = (t.oid, attnum, t.tableoid)
                 UNION SELECT objid FROM pg_depend
                 WHERE (classid, refclassid, refobjid, refobjsubid, deptype) = (t.tableoid, t.tableoid, t.oid, attnum, 'i')
                ) used (id) JOIN pg_class s ON s.oid = id, generate_series(1, %d)
      WHERE shardid = )" INT64_FORMAT R"( AND attname = %s
        AND CASE s.relkind WHEN 'S' THEN has_sequence_privilege(t.relowner, s.oid, 'USAGE, UPDATE') END)",
                                                count, shard.shard_id, quote_literal_cstr(column)));
  const Vector<int64> numbers = numbers_in(answer);
  if (numbers.empty()) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the coordinator has no sequence for column \"%s\" of table \"%s\"", column, shard.name),
            errhint("If this transaction has distributed the table or changed the column, commit it first."));
  }
  auto* values = static_cast<Datum*>(MemoryContextAlloc(TopTransactionContext, numbers.size() * sizeof(Datum)));
  std::ranges::transform(numbers, values, [](int64 number) { return Int64GetDatum(number); });
  return {values, numbers.size()};
}

}  // namespace

void define_origin_settings() {
  define_origin_setting(kOriginLoad, &load_setting);
  define_origin_setting(kOriginCommits, &commits_setting);
  define_origin_clock();
}

int64 begin_shard_load(const Table& table) { return begin_load(table, false); }

void announce_write(const Table& table) {
  if (!has_other_origin()) announce(table.settings.journal ? load_of_writes(table) : 0);
}

void announce_alteration(const Table& table) {
  if (table.settings.journal) announce(begin_load(table, false));
}

bool has_shard_loads(Oid relation) {
  return transaction != nullptr && std::ranges::count(transaction->begun, relation, &BegunLoad::relation) > 0;
}

// After an error, PostgreSQL ends an implicit block together with its transaction.
void in_transaction_block(Callback<> work) {
  if (IsTransactionBlock()) return work();
  BeginImplicitTransactionBlock();
  work();
  EndImplicitTransactionBlock();
}

int64 new_load_id(const Table& table) {
  if (table.shard_id == 0) return draw_load_id();
  Vector<TakenId>& taken = this_transaction().taken;
  const int64 given = given_load();
  const bool is_free = given > 0 && std::ranges::none_of(taken, [&](const TakenId& each) {
                         return each.id == given && each.shard == table.oid;
                       });
  const int64 id = is_free ? given : draw_on_coordinator(1).first;
  taken.push_back({table.oid, id, given, GetCurrentSubTransactionId()});
  return id;
}

bool is_origins_load(const Table& table, int64 id) {
  return table.shard_id == 0 || std::ranges::any_of(this_transaction().taken, [&](const TakenId& each) {
           return each.id == id && each.shard == table.oid && each.given == given_load();
         });
}

Vector<Commit> origin_commits() {
  number_begun_loads();
  const Vector<int64> numbers = numbers_in(commits_setting);
  Vector<Commit> commits;
  for (std::size_t first = 0; first + 2 < numbers.size(); first += 3) {
    commits.push_back({numbers[first], numbers[first + 1], numbers[first + 2]});
  }
  std::ranges::sort(commits, {}, &Commit::load);
  return commits;
}

Commit commit_on_coordinator(int64 load) {
  const auto [seq, at] = draw_on_coordinator(1);
  return {load, seq, at};
}

Datum draw_serial(const Table& shard, int column) {
  Vector<SerialBlock>& blocks = this_transaction().serials;
  const auto is_own = [&](const SerialBlock& each) { return each.shard == shard.oid && each.column == column; };
  if (std::ranges::none_of(blocks, is_own)) blocks.push_back({shard.oid, column, 0, {}});
  SerialBlock& block = *std::ranges::find_if(blocks, is_own);
  if (block.left.empty()) {
    block.size = std::clamp(4 * block.size, kFewestSerials, kMostSerials);
    block.left = fetch_serials(shard, shard.columns[column].name, block.size);
  }
  const int64 number = DatumGetInt64(std::exchange(block.left, block.left.subspan(1)).front());
  return parse_value(shard.attribute(column).atttypid, psprintf(INT64_FORMAT, number),
                     shard.attribute(column).atttypmod);
}

}  // namespace zipper
