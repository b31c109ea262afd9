// What a stream keeps in the target, in zipper_internal.stream_store. It commits together with the histories.
#pragma once

#include <list>

#include "cli/server/database.h"
#include "cli/stream/shape.h"

namespace zipper::cli {

struct StreamedTable {
  // On the source, with its schema, when the history began. Whichever table has this name is the source.
  std::string name;
  // The history's OID. It is empty until the first copy.
  std::string history;
  Shape shape;
  // The definition that the history is known to be right for. It does not exist once the table is dropped.
  Definition settled;
  // The start of its open gap, which a copy will close.
  std::optional<Instant> gap_since;
  // Why its changes are passed over, if they are.
  std::string problem;
  // Since it was checked, the log has spoken of a key as if the history were wrong about it.
  bool has_misfits = false;
  // The partitions that the log has shown and the settled definition lacks.
  std::vector<Oid> new_partitions;
  // The stream took it out of the publication, and so may put it back.
  bool is_withdrawn = false;

  // The rest is not stored.
  Definition live;
  // When the source last had the settled definition.
  Instant checked_at = 0;
  bool wants_copy = false;
  // For a history that is yet to be made.
  Names ignored;
};

struct Stream {
  std::string name;
  // A connection string.
  std::string source;
  // The publication has this name too.
  std::string slot;
  // The histories have each transaction that committed before it. It is empty while a new slot is being made.
  std::optional<Lsn> lsn;
  // The time of the last of those transactions. It is empty until the first copy is done.
  std::optional<Instant> complete_until;

  // These two tell the source's database and publication from others of the same names.
  std::string database_id;
  std::string publication_id;
  // The target's schema, and the source's if all its tables are wanted.
  std::string into;
  std::string schema;
  bool audit = false;
  std::list<StreamedTable> tables;

  // The source tables whose histories have been dropped since it was saved.
  std::vector<Oid> forgotten;
  // Whether more than the progress has to be saved.
  bool is_edited = false;
};

[[nodiscard]] std::optional<Stream> find_stream(Database& target, const std::string& name);
// Refuses one that does not exist.
[[nodiscard]] Stream load_stream(Database& target, const std::string& name);
void add_stream(Database& target, Stream& stream);
void save_stream(Database& target, Stream& stream);
void forget_stream(Database& target, const Stream& stream);
// For a source that is another database: its tables and columns are then matched by their names.
void forget_oids(Stream& stream);

// Only one command at a time works on a stream. These locks last until the connection ends.
void take_turn(Database& target, const std::string& name);
// Lets the commands that wait have their turns first.
void yield_turn(Database& target, const std::string& name);
[[nodiscard]] bool is_turn_wanted(Database& target, const std::string& name);
// Refuses a second "stream run".
void become_runner(Database& target, const std::string& name);
[[nodiscard]] bool has_runner(Database& target, const std::string& name);

}  // namespace zipper::cli
