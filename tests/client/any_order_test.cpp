// The history depends on the set of observations alone, whatever their order and whichever way they are written.
//
// ZIPPER_TEST_SEED=N plays other mixes than the usual ones.
// ZIPPER_TEST_TABLE=NAME makes AnyOrderOnGivenTable play them on a table that is already there, such as a distributed
// one. It must be tracked and empty, with "v text, n int, start_date, end_date" and the key "k int" or "tenant text, k
// bigint".

#include <cstdlib>
#include <ostream>

#include "support/driver.h"
#include "support/server_test.h"

namespace zipper::test {
namespace {

struct Variant {
  std::string name;
  Layout layout;
  unsigned mixes = 100;
  std::string settings{};
  unsigned seed = 0;
};

std::ostream& operator<<(std::ostream& out, const Variant& variant) { return out << variant.name; }

// Each kind of write, with the sieve forced on and off. It is the merge's shortcut for unchanged rows.
void add_every_write(std::vector<Variant>& all) {
  const std::vector<Variant> tables{
      {"date", {}},
      {"timestamptz", {.grain = "timestamptz", .bounds = "[)", .open_end = "infinity", .key = Key::Text}},
      {"ignore", {.bounds = "[)", .open_end = "null", .key = Key::Compound, .tag = Tag::Ignored}},
      {"ignore_timestamp", {.grain = "timestamp", .bounds = "[)", .storage = Storage::Flagged, .tag = Tag::Ignored}},
      {"overwrite", {.storage = Storage::SurrogateId, .tag = Tag::Overwritten}},
      {"overwrite_end_partitions",
       {.grain = "timestamptz", .bounds = "[)", .storage = Storage::EndPartitions, .tag = Tag::Overwritten}},
      {"hash_partitions", {.key = Key::Compound, .storage = Storage::HashPartitions}},
      {"user_trigger", {.source = Source::View, .storage = Storage::UserTrigger, .tag = Tag::Ignored}}};
  for (Variant variant : tables) {
    variant.layout.repertoire = Repertoire::Everything;
    for (const char* sieve : {"on", "off"}) {
      all.push_back({cat("every_write_", variant.name, "_sieve_", sieve), variant.layout, 60,
                     cat("SET jit = off; LOAD 'zipper'; SET zipper.sieve = ", sieve)});
    }
  }
}

std::vector<Variant> variants() {
  std::vector<Variant> all;
  using Named = std::pair<const char*, const char*>;
  for (const auto& [grain, bounds] :
       {Named{"date", "[]"}, {"date", "[)"}, {"timestamp", "[)"}, {"timestamptz", "[)"}}) {
    for (const auto& [end_name, open_end] : {Named{"far", "9999-12-31"}, {"infinity", "infinity"}, {"null", "null"}}) {
      all.push_back({cat(grain, bounds == std::string("[]") ? "_inclusive_" : "_half_open_", end_name),
                     {.grain = grain, .bounds = bounds, .open_end = open_end}});
    }
  }
  const std::string other_zone = "SET TimeZone = 'Pacific/Auckland'";
  const std::string little_memory = "SET work_mem = '64kB'; SET maintenance_work_mem = '1MB'";
  all.insert(
      all.end(),
      {{"text_key", {.key = Key::Text}},
       {"compound_key", {.key = Key::Compound, .keys = 6}, 200},
       {"all_text_source", {.key = Key::Compound, .source = Source::AllText}},
       {"view_source", {.key = Key::Text, .source = Source::View}},
       {"date_column_finer_than_grain", {.source = Source::Hourly}},
       {"current_flag", {.storage = Storage::Flagged}},
       {"hash_partitions", {.key = Key::Compound, .storage = Storage::HashPartitions}},
       {"end_partitions", {.storage = Storage::EndPartitions}},
       {"end_partitions_null",
        {.grain = "timestamp", .bounds = "[)", .open_end = "null", .storage = Storage::EndPartitions}},
       {"surrogate_id", {.storage = Storage::SurrogateId}},
       {"user_trigger", {.key = Key::Compound, .storage = Storage::UserTrigger}},
       {"caller_in_another_zone", {}, 50, other_zone},
       {"caller_in_another_zone_timestamp", {.grain = "timestamp", .bounds = "[)"}, 50, other_zone},
       {"little_memory", {.keys = 8000}, 2, little_memory},
       {"little_memory_compound_key", {.key = Key::Compound, .source = Source::View, .keys = 8000}, 2, little_memory}});
  add_every_write(all);
  unsigned seed = 0;
  for (Variant& variant : all) variant.seed = seed += 1000;
  return all;
}

struct AnyOrder : ServerTest, testing::WithParamInterface<Variant> {};

TEST_P(AnyOrder, HistoryAndCountsMatchANaiveReplay) {
  const Variant& variant = GetParam();
  db.run(variant.layout.create_table());
  if (!variant.settings.empty()) db.run(variant.settings);
  const std::string difference = Driver(db, variant.layout).check_mixes(first_seed(variant.seed), variant.mixes);
  EXPECT_TRUE(difference.empty()) << difference;
}

INSTANTIATE_TEST_SUITE_P(Tables, AnyOrder, testing::ValuesIn(variants()), testing::PrintToStringParamName());

using AnyOrderOnGivenTable = ServerTest;

TEST_F(AnyOrderOnGivenTable, HistoryAndCountsMatchANaiveReplay) {
  const char* table = std::getenv("ZIPPER_TEST_TABLE");
  if (table == nullptr) GTEST_SKIP() << "ZIPPER_TEST_TABLE is not set";
  const std::string columns = cat(" FROM pg_attribute WHERE attrelid = '", table, "'::regclass AND attname = ");
  const std::string settings = cat(" FROM zipper_tables WHERE relation = '", table, "'::regclass");
  const Layout layout{.table = table,
                      .grain = db.text("SELECT atttypid::regtype" + columns + "'start_date'"),
                      .bounds = db.text("SELECT bounds" + settings),
                      .open_end = db.text("SELECT coalesce(open_end::text, 'null')" + settings),
                      .key = db.rows("SELECT 1" + columns + "'tenant'").empty() ? Key::Integer : Key::Compound};
  const std::string difference = Driver(db, layout).check_mixes(first_seed(0), 150);
  EXPECT_TRUE(difference.empty()) << difference;
}

struct LogView : ServerTest, testing::WithParamInterface<Layout> {};

TEST_P(LogView, ShowsTheVersionsThatAMergeOfTheLogStores) {
  const Layout& layout = GetParam();
  db.run(layout.create_table());
  Driver driver(db, layout);
  db.run(cat("SELECT zipper_log_view('derived', '", layout.source_of(random_log(0, 1)), "', '", layout.key_columns(),
             "', 'dt', 'gone', '", layout.bounds, "', '", layout.open_end, "')"));
  for (unsigned seed = first_seed(0); seed < first_seed(60); ++seed) {
    const Step log = random_log(seed, layout.keys);
    Replay replay(layout.keys, 1);
    replay.apply(log);
    db.run("BEGIN");
    db.run(layout.statements(log));
    ASSERT_EQ(driver.check_versions(layout.table, replay.versions()), "") << layout.statements(log);
    ASSERT_EQ(driver.check_versions("derived", replay.versions()), "") << layout.statements(log);
    db.run("ROLLBACK");
  }
}

INSTANTIATE_TEST_SUITE_P(Tables, LogView,
                         testing::Values(Layout{}, Layout{.bounds = "[)", .open_end = "null", .key = Key::Compound},
                                         Layout{.grain = "timestamp", .bounds = "[)", .key = Key::Text},
                                         Layout{.grain = "timestamptz", .bounds = "[)", .open_end = "infinity"}));

}  // namespace
}  // namespace zipper::test
