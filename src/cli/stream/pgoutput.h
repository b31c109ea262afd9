// Decodes what a walsender sends for the plugin pgoutput: version 1 of its protocol, with values as text. PostgreSQL's
// manual gives the forms, under "Streaming Replication Protocol" and "Logical Replication Message Formats".
#pragma once

#include <string_view>
#include <variant>
#include <vector>

#include "cli/stream/positions.h"

namespace zipper::cli::pgoutput {

using Oid = std::uint32_t;

struct Keepalive {
  // All transactions that committed before it have been sent.
  Lsn position;
  bool wants_reply;
};

struct Begin {
  Lsn commit;
  Instant committed_at;
  Instant sent_at;
  std::uint32_t xid;
};

struct Commit {
  Lsn end;
};

struct Attribute {
  std::string name;
  Oid type;
  std::int32_t modifier;

  bool operator==(const Attribute&) const = default;
};

struct Relation {
  Oid oid;
  std::vector<Attribute> attributes;
};

struct Value {
  enum class Form : char { kNull = 'n', kUnchanged = 'u', kText = 't' };

  Form form = Form::kNull;
  std::string_view text;

  [[nodiscard]] bool is_text() const { return form == Form::kText; }
};

struct Change {
  enum class Kind : char { kInsert = 'I', kUpdate = 'U', kDelete = 'D' };

  Kind kind = Kind::kInsert;
  Oid relation = 0;
  // An update has it only if it changed the replica identity, if that is large, or if that is the whole row. Columns
  // outside the identity are NULL in it.
  std::vector<Value> old_row;
  std::vector<Value> new_row;
};

struct Truncate {
  std::vector<Oid> relations;
};

// From pg_logical_emit_message.
struct Emitted {
  bool is_transactional;
  std::string_view prefix;
  std::string_view content;
};

// The name of a type or of an origin.
struct Ignored {};

using Message = std::variant<Ignored, Keepalive, Begin, Commit, Relation, const Change*, Truncate, Emitted>;

class Decoder {
 public:
  // The result points into `bytes` and into this object, until the next call. Refuses (08P01) a malformed message, and
  // one that is out of its place in a transaction.
  Message decode(std::string_view bytes);

 private:
  Change change_;
  bool is_in_transaction_ = false;
};

[[noreturn]] void refuse_malformed(const std::string& fault);

}  // namespace zipper::cli::pgoutput
