#pragma once

#include <memory>

#include "support/session.h"

namespace zipper::test {

// A database and its logical subscriber, on the two servers of random_lives.sh. It keeps a script for psql that does
// the same to one database without a subscriber.
class Databases {
 public:
  // With `publishes_records`, the subscriber gets zipper's records too, and can take over.
  Databases(unsigned seed, bool publishes_records) : seed_(seed), publishes_records_(publishes_records) {}
  [[nodiscard]] bool publishes_records() const { return publishes_records_; }

  void create(const std::string& sql);
  // Leaves the servers running and empty, whatever has failed.
  void drop();

  // What is sent here stays out of the script.
  Session& publisher() { return *main_.session; }
  void send(const std::string& sql);
  void note(const std::string& text) { script_ += "-- " + text + "\n"; }
  [[nodiscard]] const std::string& script() const { return script_; }

  // Waits until it has what was committed up to that step.
  Session& subscriber(int step);

  // Any open transaction is lost.
  void crash_publisher();
  void crash_subscriber();
  // Both go on in another database, with a new subscriber.
  void dump_and_restore(bool in_parallel);
  void cut_over(int step);

 private:
  struct Database {
    int server = 0;
    std::string name{};
    std::unique_ptr<Session> session{};

    [[nodiscard]] std::string address() const;
    void connect();
    void crash();
    void drop();
  };

  Database new_database(int server);
  void subscribe();
  void unsubscribe();

  unsigned seed_;
  bool publishes_records_;
  int made_ = 0;
  Database main_;
  Database copy_;
  std::string script_;
};

}  // namespace zipper::test
