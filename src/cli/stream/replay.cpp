#include "cli/stream/replay.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "cli/output/json_line.h"
#include "cli/stream/watch.h"

namespace zipper::cli {
namespace {

using namespace std::chrono_literals;

constexpr Lsn kNoEnd = std::numeric_limits<Lsn>::max();
// A larger batch saves little more, and the server holds it in memory.
constexpr std::size_t kBatchBytes = std::size_t{4} << 20;
constexpr std::size_t kLongestSignature = std::size_t{64} << 10;
constexpr auto kPatience = 20ms;
constexpr auto kBetweenCommits = 200ms;
constexpr auto kBetweenIdleCommits = 1s;

// Empty text is none, as in the settings zipper.actor and zipper.note.
bool read_signer(const Json& json, Cell& into) {
  if (json.is_nested() || json.text.find('\0') != std::string_view::npos) return false;
  into = json.is_null() || json.text.empty() ? Cell() : Cell(json.text);
  return true;
}

}  // namespace

Replay::Replay(SourceServer& source, Histories& histories)
    : source_(source),
      histories_(histories),
      stream_(histories.stream()),
      replication_(source.conninfo()),
      signature_{stream_.complete_until.value_or(0), {}, {}},
      position_(stream_.lsn.value_or(0)) {
  replication_.start(stream_.slot, stream_.slot, position_);
}

void Replay::catch_up() {
  const std::uint32_t mark = source_.mark();
  read(kNoEnd, [&] { return xid_ == mark; });
}

void Replay::read_before(Lsn end) {
  read(end, [&] { return position_ >= end; });
}

bool Replay::read_for(Clock::duration time) {
  const Instant before = signature_.at;
  read(kNoEnd, [end = Clock::now() + time] { return Clock::now() >= end; });
  return signature_.at != before;
}

void Replay::read(Lsn end, const std::function<bool()>& is_done) {
  while (is_in_transaction_ || !is_done()) {
    if (is_stop_asked() && !is_in_transaction_) commit();
    throw_if_stopped();
    if (next_ && next_->commit >= end) {
      position_ = std::max(position_, end);
    } else if (next_) {
      begin(*next_);
      next_.reset();
    } else if (const std::optional<std::string_view> bytes = replication_.receive(kPatience)) {
      std::visit([this](const auto& message) { take(message); }, decoder_.decode(*bytes));
    }
    if (!is_in_transaction_ && is_commit_due()) commit();
  }
  commit();
}

// While no published table is written, the place still moves on, or the source would keep all its log.
bool Replay::is_commit_due() const {
  if (position_ == stream_.lsn) return false;
  const bool has_transactions = signature_.at != stream_.complete_until;
  return owes_reply_ || Clock::now() - committed_at_ >= (has_transactions ? kBetweenCommits : kBetweenIdleCommits);
}

void Replay::commit() {
  flush();
  stream_.lsn = position_;
  stream_.complete_until = signature_.at;
  if (!histories_.is_trial()) {
    histories_.commit();
    replication_.acknowledge(position_);
  }
  committed_at_ = Clock::now();
  owes_reply_ = false;
}

Instant Replay::take_time() { return ++signature_.at; }

void Replay::forget_layouts() {
  flush();
  for (auto& [relation, feed] : feeds_) feed.is_matched = false;
}

void Replay::take(const pgoutput::Keepalive& keepalive) {
  if (!is_in_transaction_) position_ = std::max(position_, keepalive.position);
  owes_reply_ = owes_reply_ || keepalive.wants_reply;
}

// A source that is a subscriber passes on its publisher's times. One that is absurd would hold up all later ones.
void Replay::begin(const pgoutput::Begin& begin) {
  const bool is_absurd = begin.committed_at - kDay / 2 > begin.sent_at + kDay / 2;
  signature_ = {is_absurd ? signature_.at + 1 : std::max(begin.committed_at, signature_.at + 1), {}, {}};
  const bool is_off_clock = is_absurd || signature_.at > begin.committed_at + kSecond;
  if (is_off_clock && !is_off_clock_) {
    print_notes(stream_.name, {"a commit of " + instant_text(begin.committed_at) + " is dated " +
                               instant_text(signature_.at) + ", as the source's clock has jumped"});
  }
  is_off_clock_ = is_off_clock;
  is_in_transaction_ = true;
  xid_ = begin.xid;
}

void Replay::take(const pgoutput::Commit& commit) {
  is_in_transaction_ = false;
  position_ = std::max(position_, commit.end);
}

void Replay::take(const pgoutput::Relation& relation) {
  described_ = relation.oid;
  Feed& feed = feeds_[relation.oid];
  if (feed.attributes == relation.attributes) return;
  flush(feed);
  feed.attributes = relation.attributes;
  feed.is_matched = false;
}

void Replay::take(const pgoutput::Change* change) {
  const auto found = feeds_.find(change->relation);
  if (found == feeds_.end()) pgoutput::refuse_malformed("It changes a table that no message has described.");
  Feed& feed = found->second;
  if (!feed.is_matched) match(feed, change->relation);
  const Oid described = std::exchange(described_, 0);
  if (feed.table == nullptr) return;
  if (described != 0 && described != change->relation) note_partition(*feed.table, described);
  const std::size_t before = feed.batch.size();
  if (!feed.batch.add(*change, feed.layout, signature_))
    histories_.open_gap(*feed.table, "the log had a change without its key", signature_.at);
  batched_bytes_ += feed.batch.size() - before;
  if (batched_bytes_ >= kBatchBytes) flush();
}

void Replay::take(const pgoutput::Truncate& truncate) {
  described_ = 0;
  for (const Oid relation : truncate.relations) {
    const StreamedTable* table = table_of(relation);
    if (table == nullptr) continue;
    if (const auto found = feeds_.find(relation); found != feeds_.end()) flush(found->second);
    histories_.truncate(*table, signature_);
  }
}

// Any role can emit a message, so a bad one must not stop the stream. One that is not transactional may come from a
// transaction that failed.
void Replay::take(const pgoutput::Emitted& emitted) {
  if (!emitted.is_transactional || emitted.prefix != "zipper" || !stream_.audit) return;
  Signature signature{signature_.at, {}, {}};
  bool is_sound = emitted.content.size() <= kLongestSignature;
  try {
    const Json& json = json_.parse(is_sound ? emitted.content : "null");
    is_sound = json.type == Json::Type::kObject && read_signer(json["actor"], signature.actor) &&
               read_signer(json["note"], signature.note);
  } catch (const Refusal&) {
    is_sound = false;
  }
  if (is_sound) {
    signature_ = std::move(signature);
  } else {
    print_notes(stream_.name, {"the message " + shown(as_utf8(clipped(emitted.content, kLongestSignature))) +
                               " is ignored, as it is no JSON object with an actor or a note"});
  }
}

StreamedTable* Replay::table_of(Oid relation) {
  const auto found = std::ranges::find_if(stream_.tables, [&](const StreamedTable& table) {
    return table.shape.table == relation && !table.history.empty() && table.problem.empty();
  });
  return found != stream_.tables.end() ? &*found : nullptr;
}

void Replay::match(Feed& feed, Oid relation) {
  feed.is_matched = true;
  feed.table = table_of(relation);
  if (feed.table == nullptr) return;
  StreamedTable& table = *feed.table;
  if (!fits(table.shape, feed.attributes)) {
    std::optional<Shape> shape = shape_when_sent(table.shape, table.live, feed.attributes);
    if (!shape) {
      look_after_commit();
      shape = shape_when_sent(table.shape, table.live, feed.attributes);
    }
    if (shape) histories_.reshape(table, *shape);
    if (!shape) histories_.open_gap(table, "its columns changed more than once", signature_.at);
  }
  feed.layout = layout_of(table.shape, feed.attributes);
}

// A partition is described just before its first change, which is sent as one of its table. That is the only trace of
// one that is gone again when the catalog is read.
void Replay::note_partition(StreamedTable& table, Oid partition) {
  if (table.settled.heap(partition) != nullptr || std::ranges::count(table.new_partitions, partition) > 0) return;
  if (table.live.heap(partition) == nullptr) look_after_commit();
  if (table.live.heap(partition) == nullptr) histories_.open_gap(table, "a partition came and went", signature_.at);
  table.new_partitions.push_back(partition);
  stream_.is_edited = true;
}

void Replay::look_after_commit() {
  source_.await_commit(xid_);
  look(source_, histories_);
}

void Replay::flush(Feed& feed) {
  batched_bytes_ -= feed.batch.size();
  if (feed.batch.size() > 0) histories_.apply(*feed.table, feed.batch);
}

void Replay::flush() {
  if (batched_bytes_ == 0) return;
  for (auto& [relation, feed] : feeds_) flush(feed);
}

}  // namespace zipper::cli
