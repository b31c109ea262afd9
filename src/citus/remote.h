// Runs a query on every shard, side by side, with the caller's rights and inside the caller's transaction.
#pragma once

#include "pg/sql.h"

#include "catalog/table.h"

namespace zipper {

struct RemoteQuery {
  const char* sql;
  Vector<Parameter> parameters;
};

struct Shard {
  // The distributed table.
  Oid partition;
  // The shard's own name, qualified and quoted.
  const char* table;
  // Where zipper's functions are, quoted.
  const char* schema;
  int64 id;
  // Once one is known, a value that Citus routes to the shard.
  std::optional<Datum> sample{};

  // SELECT columns FROM function(the shard's table, arguments...), where the arguments are $2 and on.
  RemoteQuery call(const char* columns, const char* function, std::span<const Parameter> arguments) const;
  RemoteQuery call(const char* columns, const char* function, std::initializer_list<Parameter> arguments = {}) const {
    return call(columns, function, std::span(arguments.begin(), arguments.size()));
  }
  const char* function(const char* name) const { return psprintf("%s.%s", schema, name); }
};

// Rows come in any order, each with the index of its shard, and last for the call.
void run_queries(std::span<const Shard> shards, std::span<const RemoteQuery> queries, std::span<const Oid> types,
                 Callback<int, Row> each);

// A query runs on a shard in UTC, so there this is cast back to the same time.
Parameter time_on_shard(const Calendar& calendar, Time time);

// Runs what `query` makes for each shard.
template <typename MakeQuery>
void ask(std::span<const Shard> shards, const MakeQuery& query, std::span<const Oid> types, Callback<int, Row> each) {
  Vector<RemoteQuery> queries;
  for (const Shard& shard : shards) queries.push_back(query(shard));
  if (!shards.empty()) run_queries(shards, queries, types, each);
}

template <typename MakeQuery>
void ask(std::span<const Shard> shards, const MakeQuery& query, std::initializer_list<Oid> types,
         Callback<int, Row> each) {
  ask(shards, query, std::span(types.begin(), types.size()), each);
}

}  // namespace zipper
