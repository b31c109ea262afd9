// zipper stream status.

#include <algorithm>
#include <iostream>

#include "cli/errors.h"
#include "cli/output/grid.h"
#include "cli/output/json_line.h"
#include "cli/stream/commands.h"
#include "cli/stream/watch.h"

namespace zipper::cli {
namespace {

struct Health {
  // Both are empty if the source cannot be reached.
  std::optional<Instant> lag;
  std::optional<std::int64_t> retained;
  Names problems;
  // Those of a streamed schema. They are no problem, as one may lack a key or be unwanted.
  Names unstreamed;
};

Names unstreamed_tables(SourceServer& source, const Stream& stream) {
  if (stream.schema.empty()) return {};
  std::vector<Oid> oids = source.tables_in(stream.schema);
  for (const StreamedTable& table : stream.tables) std::erase(oids, table.live.oid);
  Names names;
  for (const Definition& definition : source.definitions(oids)) {
    if (definition.exists()) names.push_back(definition.name);
  }
  return names;
}

// A stream that has read the whole log is not behind, however long ago that was.
void ask_source(Stream& stream, Health& health) {
  SourceServer source(stream.source, stream.slot);
  health.retained = source.slot().retained;
  if (!stream.complete_until) return;
  const std::string loss = source.loss(stream);
  const bool has_all = loss.empty() && stream.lsn >= source.position();
  health.lag = has_all ? 0 : std::max<Instant>(source.now() - *stream.complete_until, 0);
  if (!loss.empty()) return health.problems.push_back("it cannot go on, as " + loss);
  source.refresh(stream);
  health.unstreamed = unstreamed_tables(source, stream);
}

Health health_of(Stream& stream) {
  Health health;
  if (!stream.complete_until) health.problems.emplace_back("its first copy is unfinished");
  try {
    ask_source(stream, health);
  } catch (const Refusal& error) {
    const std::string message = error.what();
    health.problems.push_back("the source cannot be reached: " + message.substr(0, message.find('\n')));
  }
  if (!health.problems.empty()) return health;
  for (const StreamedTable& table : stream.tables) {
    const Finding finding = examine(table);
    const std::string& problem = finding.need == Finding::Need::kStop ? finding.verdict.reason : table.problem;
    if (!problem.empty()) health.problems.push_back("table " + table.name + " is not streamed, as " + problem);
    if (problem.empty() && table.gap_since) health.problems.push_back("table " + table.name + " awaits a re-sync");
  }
  return health;
}

// Each has its table, start, end and reason.
std::vector<Row> gaps_of(const Session& session, const Stream& stream) {
  std::vector<Row> gaps;
  for (const StreamedTable& table : stream.tables) {
    std::ranges::move(session.database.query("SELECT $1::text, since, until, reason FROM " +
                                                 session.extension.qualified("zipper_gaps") + "($2::regclass)",
                                             {table.name, table.history}),
                      std::back_inserter(gaps));
  }
  return gaps;
}

Instant read_max_lag(Database& target, const std::string& interval) {
  try {
    return read_instant(target.value("SELECT (extract(epoch FROM $1::interval) * 1000000)::bigint", {interval}));
  } catch (const ServerError&) {
    throw UsageError("--max-lag takes an interval such as '5 minutes', not " + shown(interval));
  }
}

std::string seconds_text(Instant time) {
  constexpr Instant kTenth = kSecond / 10;
  return std::to_string(time / kSecond) + "." + std::to_string(time % kSecond / kTenth);
}

}  // namespace

int run_stream_status(const Session& session) {
  const StreamOptions& given = session.options.stream;
  Database& target = session.database;
  const std::optional<Instant> max_lag =
      given.max_lag.empty() ? std::nullopt : std::optional(read_max_lag(target, given.max_lag));
  Stream stream = load_stream(target, given.name);
  Health health = health_of(stream);
  if (max_lag && health.lag > max_lag) health.problems.push_back("it is more than " + given.max_lag + " behind");
  const bool is_running = has_runner(target, stream.name);
  const std::string complete_until =
      stream.complete_until ? target.value("SELECT $1::timestamptz", {instant_text(*stream.complete_until)}) : "";
  const std::vector<Row> gaps = gaps_of(session, stream);

  if (session.options.output.json) {
    Names objects;
    for (const Row& gap : gaps) {
      JsonLine object;
      for (auto cell = gap.begin(); const char* name : {"table", "since", "until", "reason"})
        object.text(name, (cell++)->value_or(""));
      objects.push_back(object.written());
    }
    JsonLine()
        .text("stream", stream.name)
        .flag("running", is_running)
        .text("complete_until", complete_until)
        .json("lag_seconds", health.lag ? seconds_text(*health.lag) : "null")
        .json("retained_bytes", health.retained ? std::to_string(*health.retained) : "null")
        .json("gaps", "[" + join(objects, ",") + "]")
        .list("unstreamed_tables", health.unstreamed)
        .list("problems", health.problems)
        .print();
  } else {
    print_grid(
        {{"stream", "running", "complete until", "lag", "retained WAL", "gaps"},
         {stream.name, is_running ? "yes" : "no", complete_until.empty() ? "-" : complete_until,
          health.lag ? seconds_text(*health.lag) + " s" : "-",
          health.retained ? target.value("SELECT pg_size_pretty($1::bigint)", {std::to_string(*health.retained)}) : "-",
          std::to_string(gaps.size())}});
    for (const Row& gap : gaps) {
      std::cout << printable("gap in " + gap[0].value_or("") + " from " + gap[1].value_or("") + " until " +
                             gap[2].value_or("now") + ", as " + gap[3].value_or(""))
                << '\n';
    }
    if (!health.unstreamed.empty()) {
      std::cout << "not streamed: " << printable(join(health.unstreamed)) << "; zipper stream resync " << stream.name
                << " takes in those that have a key\n";
    }
    for (const std::string& problem : health.problems) std::cout << "problem: " << printable(problem) << '\n';
  }
  return health.problems.empty() ? kExitDone : kExitRefused;
}

}  // namespace zipper::cli
