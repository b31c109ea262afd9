#include "cli/stream/watch.h"

#include <algorithm>
#include <utility>

namespace zipper::cli {
namespace {

using Need = Finding::Need;

// The stream does not put back a table that somebody took out.
bool may_be_published(const StreamedTable& table) {
  const Definition& live = table.live;
  return live.may_publish && !live.is_in_publication && (table.is_withdrawn || live.oid != table.settled.oid);
}

}  // namespace

std::optional<Fault> fault_of(const StreamedTable& table, bool needs_copy) {
  const Definition& live = table.live;
  if (!live.exists()) return Fault{"it does not exist", ""};
  if (live.is_partition) return Fault{"it is a partition", "Stream its partitioned table."};
  const Shape shape = reshaped(table.shape, live.oid, live.columns);
  std::optional<Fault> fault = fault_for_key(live, shape.key());
  if (shape.key().size() != table.shape.key().size())
    fault = Fault{"it lacks a column of its key (" + join(table.shape.key()) + ")", "Name another key with --key."};
  return fault || !needs_copy ? fault : fault_for_copy(live, shape);
}

Finding examine(const StreamedTable& table) {
  const Definition& live = table.live;
  if (!live.exists()) {
    return table.settled.exists() || table.gap_since ? Finding{Need::kClosing, {Verdict::Kind::kGap, "it was dropped"}}
                                                     : Finding();
  }
  Verdict verdict = compare(table.settled, live, table.shape);
  if (std::ranges::any_of(table.new_partitions, [&](Oid partition) { return live.heap(partition) == nullptr; }))
    verdict = {Verdict::Kind::kGap, "a partition came and went"};
  const bool needs_copy = table.gap_since || table.wants_copy || verdict.kind != Verdict::Kind::kLogged;
  std::optional<Fault> fault = fault_of(table, needs_copy);
  if (!fault && live.published.empty() && !may_be_published(table))
    fault = Fault{"the stream's publication does not have all its changes", ""};
  if (fault)
    return {table.problem == fault->reason ? Need::kNothing : Need::kStop, {Verdict::Kind::kGap, fault->reason}};
  if (needs_copy) return {Need::kCopy, verdict};
  return {reshaped(table.shape, live.oid, live.columns) == table.shape ? Need::kNothing : Need::kColumns};
}

void look(SourceServer& source, Histories& histories) {
  Stream& stream = histories.stream();
  const Instant now = source.refresh(stream);
  for (StreamedTable& table : stream.tables) {
    const Finding finding = examine(table);
    if (finding.verdict.kind == Verdict::Kind::kGap) histories.open_gap(table, finding.verdict.reason);
    if (finding.need == Need::kNothing && !table.gap_since) settle(stream, table, table.live, now);
  }
}

bool has_needs(const Stream& stream) {
  return !stream.forgotten.empty() || std::ranges::any_of(stream.tables, [](const StreamedTable& table) {
    return examine(table).need != Need::kNothing;
  });
}

void settle(Stream& stream, StreamedTable& table, const Definition& definition, Instant at) {
  table.checked_at = at;
  if (!std::exchange(table.new_partitions, {}).empty()) stream.is_edited = true;
  if (table.settled.json == definition.json && !table.has_misfits && !table.is_withdrawn && table.problem.empty())
    return;
  table.settled = definition;
  table.has_misfits = table.is_withdrawn = false;
  table.problem.clear();
  stream.is_edited = true;
}

}  // namespace zipper::cli
