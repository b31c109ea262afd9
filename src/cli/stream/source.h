// An ordinary connection to the source. Each call is a transaction of its own, so none holds anything back there.
#pragma once

#include "cli/stream/state.h"

namespace zipper::cli {

struct Slot {
  bool exists = false;
  // Whether it is one for pgoutput, in this database.
  bool is_ours = false;
  bool is_valid = false;
  Lsn confirmed = 0;
  // How much of the log it keeps, in bytes.
  std::int64_t retained = 0;
};

class SourceServer {
 public:
  // `name` is that of the slot and the publication.
  SourceServer(std::string conninfo, std::string name);

  [[nodiscard]] const std::string& conninfo() const { return conninfo_; }
  [[nodiscard]] int version() const { return version_; }
  [[nodiscard]] const std::string& database_id() const { return database_id_; }

  std::vector<Row> ask(const std::string& sql, const Names& parameters = {});
  std::string value(const std::string& sql, const Names& parameters = {});

  Instant now();
  // The end of the log on disk.
  Lsn position();
  // Refuses a server whose log cannot be read, or whose commits could wait for a reader.
  void require_streamable();

  // By the role's own search path. It is 0 if there is no such relation.
  Oid find_table(const std::string& name);
  std::vector<Oid> tables_in(const std::string& schema);
  // One for each OID.
  std::vector<Definition> definitions(const std::vector<Oid>& tables);
  // Sets each table's live definition, and returns the time of that.
  Instant refresh(Stream& stream);

  // Writes a transaction that changes nothing, but that the stream receives. Returns its id.
  std::uint32_t mark();
  // A transaction is in the log just before others can see what it did.
  void await_commit(std::uint32_t xid);

  // Empty if there is none.
  std::string publication_id();
  // The statement that publishes the tables. It makes the publication if that is missing.
  std::string publish_sql(const std::vector<const Definition*>& tables);
  void withdraw(const Definition& table);
  // False if the role does not own it.
  bool drop_publication();

  Slot slot();
  // Why the stream cannot go on where it stopped, or nothing if it can.
  std::string loss(const Stream& stream);
  void drop_slot();

 private:
  std::string conninfo_;
  std::string name_;
  Database database_;
  int version_ = 0;
  std::string database_id_;
};

}  // namespace zipper::cli
