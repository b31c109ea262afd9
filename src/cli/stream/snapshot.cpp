#include "cli/stream/snapshot.h"

#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/stream/connections.h"

namespace zipper::cli {
namespace {

using namespace std::chrono_literals;

constexpr int kFirstWithFailover = 17;

// A copy holds up ALTER TABLE, and the application's writes would queue behind that. So a second thread ends the
// copy's connection as soon as anything waits for it. It has the source's ordinary connection to itself meanwhile.
class Yielder {
 public:
  Yielder(SourceServer& source, std::string process)
      : thread_([this, &source, process = std::move(process)] { watch(source, process); }) {}
  Yielder(const Yielder&) = delete;
  Yielder& operator=(const Yielder&) = delete;
  ~Yielder() { stop(); }

  // Tells whether it has ended the connection.
  bool stop() {
    {
      const std::lock_guard lock(mutex_);
      is_ending_ = true;
    }
    ending_.notify_one();
    if (thread_.joinable()) thread_.join();
    return has_yielded_;
  }

 private:
  void watch(SourceServer& source, const std::string& process) {
    std::unique_lock lock(mutex_);
    try {
      while (!has_yielded_ && !ending_.wait_for(lock, 100ms, [this] { return is_ending_; })) {
        has_yielded_ = !source
                            .ask(R"(SELECT pg_terminate_backend($1) WHERE $2 OR EXISTS (
                                      SELECT FROM pg_locks
                                      WHERE CASE WHEN NOT granted AND locktype = 'relation' THEN $1 = ANY (pg_blocking_pids(pid)) END))",
                                 {process, is_stop_asked() ? "true" : "false"})
                            .empty();
      }
    } catch (const Refusal&) {
      // The next use of the connection reports that it is lost.
      return;
    }
  }

  std::mutex mutex_;
  std::condition_variable ending_;
  bool is_ending_ = false;
  bool has_yielded_ = false;
  std::thread thread_;
};

void tell_of_wait(SourceServer& source, int process) {
  const std::string blockers = source.value(
      "SELECT string_agg(CASE pid WHEN 0 THEN 'a prepared one' ELSE 'that of process ' || pid END, ', ')"
      " FROM unnest(pg_blocking_pids($1)) pid",
      {std::to_string(process)});
  print_notes("",
              {"waiting for the source's open transactions to end" + (blockers.empty() ? "" : ", first " + blockers)});
}

std::string create_slot_command(const SourceServer& source, const std::string& slot, SlotUse use, int process) {
  if (use == SlotUse::kTemporary)
    return "CREATE_REPLICATION_SLOT zipper_copy_" + std::to_string(process) +
           " TEMPORARY LOGICAL pgoutput EXPORT_SNAPSHOT";
  return "CREATE_REPLICATION_SLOT " + slot + " LOGICAL pgoutput " +
         (source.version() >= kFirstWithFailover ? "(SNAPSHOT 'export', FAILOVER)" : "EXPORT_SNAPSHOT");
}

// A table that was rewritten after the snapshot looks empty, and a change of its partitions is not bound by it either.
void require_unchanged(SourceServer& source, const Definition& table) {
  if (source.definitions({table.oid}).front().json == table.json) return;
  throw Refusal("table " + printable(table.name) + " was altered during its copy", sqlstate::kChangedMeanwhile);
}

}  // namespace

// Each table is read in a transaction of its own, so that only one is locked at a time.
Snapshot take_snapshot(SourceServer& source, Histories& histories, const std::vector<StreamedTable*>& tables,
                       SlotUse use) {
  Database reader(source_options(source.conninfo()));
  reader.query(kPinSettings);
  const std::string reader_process = reader.value("SELECT pg_backend_pid()");
  reader.commit();

  Replication exporter(source.conninfo());
  const int process = exporter.server_process();
  const Names slot = exporter.run(create_slot_command(source, histories.stream().slot, use, process),
                                  [&] { tell_of_wait(source, process); });
  Snapshot snapshot{read_lsn(slot.at(1)), source.now(), {}};
  for (StreamedTable* table : tables) {
    throw_if_stopped();
    const Definition& definition = table->live;
    const Shape shape = reshaped(table->shape, definition.oid, definition.columns);
    const std::string stand_in = histories.make_stand_in(shape);
    reader.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    reader.query("SET TRANSACTION SNAPSHOT " + quote_text(slot.at(2)));
    Yielder yielder(source, reader_process);
    try {
      reader.copy_to("COPY (SELECT " + quote_names(shape.kept()) + " FROM " +
                         (definition.is_partitioned ? "" : "ONLY ") + definition.name + ") TO STDOUT",
                     histories.target(), "COPY " + stand_in + " FROM STDIN");
      reader.commit();
    } catch (const Refusal& error) {
      if (yielder.stop()) {
        throw Refusal("the copy of table " + printable(definition.name) + " gave way to a command that waited for it",
                      sqlstate::kChangedMeanwhile);
      }
      require_unchanged(source, definition);
      throw error.in(printable(definition.name));
    }
    yielder.stop();
    require_unchanged(source, definition);
    snapshot.copies.push_back({table, definition, stand_in});
  }
  return snapshot;
}

}  // namespace zipper::cli
