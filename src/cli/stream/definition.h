// What the source's catalog says of a table. The log is silent about most changes to it, so a stream compares it with
// what it saw last.
#pragma once

#include "cli/stream/pgoutput.h"
#include "cli/text.h"

namespace zipper::cli {

using pgoutput::Oid;

struct SourceColumn {
  // It stays through a rename, and is never given to another column.
  int number = 0;
  pgoutput::Attribute attribute;
  // The history's type for it: the one under any domain if that is built in, or else text.
  std::string kept_as;
  // The transaction that last altered it.
  std::string altered_by;
  // Whether some rows take its value from a default that was never written to them.
  bool has_unwritten_default = false;
  bool is_readable = false;
  // Marks of the enums' labels and the composites' attributes within its type, on which its values' text depends.
  Names spellings;
};

// The table itself, or one of its partitions that hold rows.
struct Heap {
  Oid oid = 0;
  std::string name;
  // It changes when the rows are rewritten or truncated.
  std::string file;
  // The transactions that attached it and the partitions above it.
  std::string attached_by;
  bool is_logged = false;
  // The replica identity: the whole row, these columns, or nothing.
  bool has_full_identity = false;
  Names identity;
};

struct Definition {
  // All of the following, as it is stored and compared.
  std::string json;

  // 0 if there is no such table.
  Oid oid = 0;
  // With its schema, in SQL's spelling, and bare.
  std::string name;
  std::string bare_name;
  bool is_partitioned = false;
  bool is_partition = false;
  // The highest number that any column has had.
  int last_number = 0;
  // Those that the log has. That leaves out virtual columns, and before PostgreSQL 18 all generated ones.
  std::vector<SourceColumn> columns;
  std::vector<Heap> heaps;
  // The columns of each unique index that holds for all rows at all times. The primary key comes first, if it is one.
  std::vector<Names> keys;
  bool has_primary_key = false;
  bool has_deferrable_key = false;
  // PostgreSQL 18 cannot publish such a column, and refuses updates if the replica identity has it.
  bool has_virtual_column = false;
  bool has_row_security = false;
  // Empty unless the stream's publication has all of its changes. It differs after each time that it did not.
  std::string published;
  bool is_in_publication = false;
  // Whether the stream's role owns both the table and the publication.
  bool may_publish = false;

  [[nodiscard]] bool exists() const { return oid != 0; }
  // These give nullptr if there is none.
  [[nodiscard]] const Heap* heap(Oid heap_oid) const;
  [[nodiscard]] const SourceColumn* column(int number) const;
  [[nodiscard]] const SourceColumn* column(const std::string& column_name) const;
};

// Takes the OIDs of tables as $1, and the name of the publication as $2. Each row has a definition. It locks no table.
extern const char* const kDefinitionsSql;

[[nodiscard]] Definition parse_definition(const std::string& json);

}  // namespace zipper::cli
