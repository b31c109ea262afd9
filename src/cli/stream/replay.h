// Reads the source's transactions from the slot, and writes them to the histories.
//
// A transaction is dated at its commit, but always after the one before it. So the histories as of any time are a
// state that the source had, even if its clock steps back. The target commits only between the source's transactions,
// with the place that has been reached, and only then is that place acknowledged. A restart asks for the stored place.
#pragma once

#include <unordered_map>

#include "cli/input/json.h"
#include "cli/stream/histories.h"
#include "cli/stream/replication.h"
#include "cli/stream/source.h"

namespace zipper::cli {

class Replay {
 public:
  // The stream has a place and a time.
  Replay(SourceServer& source, Histories& histories);

  // Each of these ends between two transactions, with all changes written, and unless it is a trial committed.
  // Until it has all that the source has committed by now.
  void catch_up();
  // Just the transactions that commit before that place.
  void read_before(Lsn end);
  // Tells whether any transaction came.
  bool read_for(Clock::duration time);

  // A time after all transactions so far, and before all that are to come.
  Instant take_time();
  // Call it when the tables' shapes or problems have changed.
  void forget_layouts();
  void commit();
  void finish() { replication_.finish(); }

 private:
  // The messages of one table of the source.
  struct Feed {
    std::vector<pgoutput::Attribute> attributes;
    bool is_matched = false;
    // nullptr if its changes are passed over.
    StreamedTable* table = nullptr;
    RowLayout layout;
    Batch batch;
  };

  void read(Lsn end, const std::function<bool()>& is_done);
  void take(const pgoutput::Ignored& /*unused*/) {}
  void take(const pgoutput::Keepalive& keepalive);
  void take(const pgoutput::Begin& begin) { next_ = begin; }
  void take(const pgoutput::Commit& commit);
  void take(const pgoutput::Relation& relation);
  void take(const pgoutput::Change* change);
  void take(const pgoutput::Truncate& truncate);
  void take(const pgoutput::Emitted& emitted);
  void begin(const pgoutput::Begin& begin);
  StreamedTable* table_of(Oid relation);
  void match(Feed& feed, Oid relation);
  void note_partition(StreamedTable& table, Oid partition);
  void look_after_commit();
  void flush(Feed& feed);
  void flush();
  [[nodiscard]] bool is_commit_due() const;

  SourceServer& source_;
  Histories& histories_;
  Stream& stream_;
  Replication replication_;
  pgoutput::Decoder decoder_;
  JsonParser json_;
  std::unordered_map<Oid, Feed> feeds_;
  std::size_t batched_bytes_ = 0;
  // The table that was described last, until the next change.
  Oid described_ = 0;

  // A transaction that has been announced, and the one that is being read or was read last.
  std::optional<pgoutput::Begin> next_;
  bool is_in_transaction_ = false;
  std::uint32_t xid_ = 0;
  Signature signature_;
  bool is_off_clock_ = false;

  Lsn position_;
  Clock::time_point committed_at_ = Clock::now();
  bool owes_reply_ = false;
};

}  // namespace zipper::cli
