// Copies a tracked table from other databases. All that depends on what the records mean is the server's: see src/copy.
#include <algorithm>
#include <iostream>

#include "cli/commands/copy_definition.h"
#include "cli/errors.h"
#include "cli/output/json_line.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// For each trigger that may fire on the table or a partition, the commands that switch it off and on again.
constexpr const char* kTriggersQuery = R"(
    SELECT format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),
           format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', tgrelid::regclass,
                  CASE tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, tgname)
    FROM pg_trigger WHERE (tgrelid = $1::regclass OR tgrelid IN (SELECT relid FROM pg_partition_tree($1)))
      AND tgenabled <> 'D' AND tgtype & 4 <> 0 AND (NOT tgisinternal OR tgconstraint = 0) ORDER BY oid)";

class Copy {
 public:
  explicit Copy(const Session& session)
      : options_(session.options), target_(session.database), extension_(session.extension) {
    table_ = quote_table_name(target_, options_.table);
    is_new_ = target_.value("SELECT to_regclass($1) IS NULL", {table_}) == "t";
    use_portable_text(target_);
    if (!is_new_) refuse_parent();
    sources_ = open_sources(session);
    for (const CopySource& source : sources_) {
      if (!source.is_parent) holders_.push_back(&source);
    }
  }

  void run() {
    const std::string rejected = prepare_table();
    sources_.size() == 1 ? copy_records(sources_.front(), table_) : gather_records();
    copy_versions();
    copy_rejected(rejected);
    advance_serials(target_, table_, sources_);
    if (is_new_) left_behind_ = complete_table_like(target_, table_, *holders_.front());
    target_.query("SELECT zipper_internal.end_copy($1)", {table_});
    target_.commit();
    report();
  }

 private:
  void refuse_parent() {
    const std::string partitions = target_.value(
        "SELECT count(*) FROM pg_inherits JOIN pg_foreign_table ON ftrelid = inhrelid WHERE inhparent = $1::regclass",
        {table_});
    if (partitions == "0") return;
    throw Refusal(
        "table " + printable(table_) +
            " is the parent of postgres_fdw shards, and can hold no rows\nHINT:  Run zipper copy NEW_NAME --from " +
            printable(target_.value("SELECT current_database()") + " --from-table " + options_.table) +
            ". Then drop the parent, and give the new table its name.",
        sqlstate::kWrongState);
  }

  // Returns the name for the rows that repairs took out.
  std::string prepare_table() {
    for (const CopySource* source : holders_) require_same_types(target_, *source);
    if (is_new_) create_table_like(target_, table_, *holders_.front(), sources_.size() == 1);
    table_ = find_history_or_table(target_, table_).name;
    // Citus lets a transaction change triggers and rows only through one connection to each worker.
    if (target_.value("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')") == "t") {
      target_.query("SET LOCAL citus.multi_shard_modify_mode = sequential");
      target_.query("SET LOCAL citus.enable_unsafe_triggers = on");
    }
    Names parameters{table_};
    Names settings;
    for (const CopySource& source : sources_) {
      parameters.push_back(source.settings);
      settings.push_back("$" + std::to_string(parameters.size()));
    }
    std::string rejected =
        target_.value("SELECT zipper_internal.begin_copy($1, ARRAY[" + join(settings) + "]::text[])", parameters);
    for (const CopySource* source : holders_) columns_ = require_same_columns(target_, table_, *source);
    return rejected;
  }

  void copy_records(const CopySource& source, const std::string& under) {
    if (!source.has_records) return;
    const std::string name = target_.value("SELECT quote_literal($1::text)", {under});
    source.send("SELECT " + name + ", filing, batch FROM zipper_internal.dump_records(" + source.oid + ")", target_,
                "zipper_internal.records (of_table, filing, batch)");
  }

  void gather_records() {
    const std::string key = holders_.front()->key + ", " +
                            target_.value("SELECT quote_ident(start_column) FROM " +
                                              extension_.qualified("zipper_tables") + " WHERE relation = $1::regclass",
                                          {table_});
    Names stages;
    std::string parent;
    for (const CopySource& source : sources_) {
      const std::string stage = "pg_temp.zipper_source_" + std::to_string(&source - sources_.data() + 1);
      target_.query(join({"CREATE TABLE", stage, "AS SELECT", key, "FROM", table_, "WITH NO DATA"}, " "));
      copy_records(source, stage);
      if (source.is_parent) {
        parent = stage;
      } else {
        source.send("SELECT " + key + " FROM " + source.name, target_, stage);
        stages.push_back(stage);
      }
    }
    target_.query("SELECT zipper_internal.gather_records($1, $2, nullif($3, '')::regclass)",
                  {table_, "{" + join(stages) + "}", parent});
    if (!parent.empty()) stages.push_back(parent);
    target_.query("DROP TABLE " + join(stages));
  }

  // They are stored as they are: zipper's triggers would take them for observations, and the users' have seen them.
  void copy_versions() {
    const std::vector<Row> triggers = target_.query(kTriggersQuery, {table_});
    for (const Row& trigger : triggers) target_.query(trigger[0].value_or(""));
    // A table with checks pending cannot be altered.
    target_.query("SET CONSTRAINTS ALL IMMEDIATE");
    for (const CopySource* source : holders_)
      versions_ +=
          source->send("SELECT " + columns_ + " FROM " + source->name, target_, table_ + " (" + columns_ + ")");
    for (const Row& trigger : triggers) target_.query(trigger[1].value_or(""));
  }

  void copy_rejected(const std::string& rejected) {
    bool exists = !target_.value("SELECT rejected FROM zipper_internal.describe_source($1)", {table_}).empty();
    for (const CopySource* source : holders_) {
      if (source->rejected.empty()) continue;
      if (!std::exchange(exists, true)) create_rejected(rejected);
      const std::string columns = prepare_rejected(target_, rejected, *source);
      source->send("SELECT " + columns + " FROM " + source->rejected, target_,
                   join({rejected, "(", columns, ")"}, " "));
    }
  }

  // Only a table of the same owner counts.
  void create_rejected(const std::string& rejected) {
    target_.query("CREATE TABLE " + rejected + " ()");
    target_.query("ALTER TABLE " + rejected + " OWNER TO " +
                  target_.value("SELECT relowner::regrole FROM pg_class WHERE oid = $1::regclass", {table_}));
  }

  void report() const {
    if (options_.output.json) {
      return JsonLine()
          .text("table", table_)
          .flag("created", is_new_)
          .json("sources", std::to_string(sources_.size()))
          .json("versions", std::to_string(versions_))
          .list("not_copied", left_behind_)
          .print();
    }
    if (!left_behind_.empty()) print_notes("", {"the new table lacks the source's " + join(left_behind_)});
    std::cout << "copied " << counted(versions_, "version") << " from " << counted(sources_.size(), "source")
              << " into " << (is_new_ ? "new table " : "") << printable(table_) << '\n';
  }

  const Options& options_;
  Database& target_;
  const Extension& extension_;
  std::string table_;
  bool is_new_ = false;
  std::vector<CopySource> sources_;
  // Those that hold versions: all but a parent.
  std::vector<const CopySource*> holders_;
  std::string columns_;
  std::size_t versions_ = 0;
  Names left_behind_;
};

}  // namespace

int run_copy(const Session& session) {
  Copy(session).run();
  return kExitDone;
}

}  // namespace zipper::cli
