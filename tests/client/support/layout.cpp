#include "support/layout.h"

#include <algorithm>
#include <array>
#include <cstddef>

namespace zipper::test {
namespace {

// Neighbours with no time between them, on both sides of PostgreSQL's epoch, and far apart.
constexpr std::array<const char*, kLastTime + 1> kDates{"1969-07-20", "1999-12-30", "1999-12-31",
                                                        "2000-01-01", "2000-01-02", "2000-02-29",
                                                        "2000-03-01", "2020-06-20", "2020-06-22"};
constexpr std::array<const char*, kLastTime + 1> kInstants{
    "1969-07-20 20:17:00",        "1999-12-31 12:00:00",        "1999-12-31 23:59:59.999999",
    "2000-01-01 00:00:00",        "2000-01-01 00:00:00.000001", "2020-06-20 00:00:00",
    "2020-06-20 08:30:00.000001", "2020-06-20 08:30:00.000002", "2020-06-21 00:00:00"};

std::string time_text(const Layout& layout, int time) {
  if (time > kLastTime) return cat("clock ", time);
  return (layout.grain == "date" ? kDates : kInstants).at(static_cast<std::size_t>(time));
}

// An expression that prints a time as time_text() does.
std::string shown_time(const Layout& layout, const std::string& time) {
  std::string text = cat(time, layout.grain == "date" ? "::text" : "::timestamp::text");
  if (layout.repertoire == Repertoire::OrderFree) return text;
  return cat("coalesce('clock ' || (SELECT max(number) FROM clock WHERE at <= ", time, "), ", text, ")");
}

const char* tag_column(const Layout& layout) { return layout.tag == Tag::None ? "" : ", tag"; }

// The key's and the value's fields as the server prints them.
Lines fields(const Layout& layout, int key, int value) {
  const Fields values = fields_of(std::max(value, 0));
  Lines all{cat(values.v), cat(values.n)};
  all.insert(all.begin(), layout.key == Key::Text ? cat("key ", key) : cat(key - 1));
  if (layout.key == Key::Compound) {
    all.front() = cat(key % 2);
    all.insert(all.begin(), cat("tenant ", key / 2));
  }
  if (layout.spelling != nullptr) {
    all.end()[-3] = layout.spelling->key(key);
    if (values.v != "NULL") all.end()[-2] = layout.spelling->value(values.v);
  }
  return all;
}

Lines literals(const Layout& layout, const Row& row) {
  Lines all = fields(layout, row.key, row.value);
  for (std::string& field : all) {
    if (field != "NULL") field = cat("'", field, "'");
  }
  if (layout.tag != Tag::None) all.push_back(cat("'", row.tag, "'"));
  return all;
}

std::string column_definitions(const Layout& layout, bool all_text) {
  const auto type = [&](const char* name) { return all_text ? "text" : name; };
  if (layout.spelling != nullptr && !all_text) {
    return cat(layout.key == Key::Compound ? "tenant text, " : "", "k text, v ", layout.spelling->value_type(),
               ", n int");
  }
  const std::string key = layout.key == Key::Compound ? cat("tenant text, k ", type("bigint"))
                                                      : cat("k ", type(layout.key == Key::Text ? "text" : "int"));
  return cat(key, ", v text, n ", type("int"), layout.tag == Tag::None ? "" : cat(", tag ", type("int")));
}

bool ranks_by_hour(const Layout& layout, const Step& step) {
  return layout.source == Source::Hourly && step.date_column;
}

// One staging table for each set of helper columns, so that none has a column that its merge does not name.
std::string staging_table(const Layout& layout, const Step& step) {
  return cat("stage", step.date_column ? "_dt" : "", step.deleted_column ? "_gone" : "",
             step.sequence_column && !ranks_by_hour(layout, step) ? "_seq" : "");
}

std::vector<Step> step_for_each_source(const Layout& layout) {
  std::vector<Step> steps;
  for (const bool date : {false, true}) {
    for (const bool deleted : {false, true}) {
      for (const bool sequence : {false, true}) {
        const Step step{.date_column = date, .deleted_column = deleted, .sequence_column = sequence};
        if (!sequence || !ranks_by_hour(layout, step)) steps.push_back(step);
      }
    }
  }
  return steps;
}

std::string create_source(const Layout& layout, const Step& step) {
  const bool all_text = layout.source == Source::AllText;
  std::string definitions = column_definitions(layout, all_text);
  std::string reordered = cat("v, ", layout.key_columns(), tag_column(layout));
  const auto add = [&](const char* name, const std::string& type) {
    definitions += cat(", ", name, " ", all_text ? "text" : type);
    reordered = cat(name, ", ", reordered);
  };
  if (step.date_column) add("dt", ranks_by_hour(layout, step) ? "timestamp" : layout.grain);
  if (step.deleted_column) add("gone", "boolean");
  if (step.sequence_column) add("seq", "int");
  const std::string table = staging_table(layout, step);
  const auto view = [&](const char* suffix, const char* first) {
    return cat("CREATE VIEW ", table, suffix, " AS SELECT ", first, reordered, " FROM ", table, ";\n");
  };
  return cat("CREATE TABLE ", table, " (", definitions, ");\n",
             layout.source == Source::View ? view("_view", "n, ") : "", view("_partial", ""));
}

std::string merge(const Layout& layout, const Step& step) {
  Lines arguments{cat("'", layout.table, "'"), cat("'", layout.source_of(step), "'")};
  if (step.at) arguments.push_back(layout.time_literal(*step.at));
  if (step.snapshot) arguments.emplace_back("mode => 'snapshot'");
  if (step.scoped) arguments.emplace_back(layout.key == Key::Compound ? "scope => 'tenant'" : "scope => 'k'");
  if (step.date_column) arguments.emplace_back("date_column => 'dt'");
  if (step.deleted_column) arguments.emplace_back("deleted_column => 'gone'");
  if (step.sequence_column && !ranks_by_hour(layout, step)) arguments.emplace_back("sequence_column => 'seq'");
  if (step.partial) arguments.emplace_back("partial => true");
  if (step.ignore_nulls) arguments.emplace_back("ignore_nulls => true");
  if (step.dry_run) arguments.emplace_back("dry_run => true");
  const bool empty = std::ranges::none_of(step.rows, [&](const Row& row) { return step.loads(row); });
  const bool may_close_too_many = step.snapshot && (layout.keys > 10 || !step.at);
  if (empty || may_close_too_many) arguments.emplace_back("force => true");
  return cat(layout.fill_source(step), "SELECT source_rows, inserted, updated, deleted, unchanged FROM zipper_merge(",
             join(arguments), ")");
}

std::string insert(const Layout& layout, const Step& step) {
  Lines tuples;
  for (const Row& row : step.rows) {
    tuples.push_back(
        cat("(", join(literals(layout, row)), step.undated ? "" : cat(", ", layout.time_literal(row.time)), ")"));
  }
  return cat("INSERT INTO ", layout.table, " (", layout.key_columns(), ", v, n", tag_column(layout),
             step.undated ? "" : ", start_date", ") VALUES ", join(tuples));
}

// An UPDATE or DELETE joined to the step's rows, which reach it as a JSON array of the table's own type.
std::string change_current(const Layout& layout, const Step& step) {
  const Lines names = layout.key == Key::Compound ? Lines{"tenant", "k", "v", "n", "tag"} : Lines{"k", "v", "n", "tag"};
  Lines objects;
  for (const Row& row : step.rows) {
    Lines pairs = literals(layout, row);
    for (std::size_t index = 0; index < pairs.size(); ++index)
      pairs[index] = cat("'", names[index], "', ", pairs[index]);
    objects.push_back(cat("jsonb_build_object(", join(pairs), ")"));
  }
  const std::string joined = cat("jsonb_populate_recordset(NULL::", layout.table, ", jsonb_build_array(", join(objects),
                                 ")) s WHERE s.k = h.k", layout.key == Key::Compound ? " AND s.tenant = h.tenant" : "");
  if (step.action == Action::Delete) return cat("DELETE FROM ", layout.table, " h USING ", joined);
  return cat("UPDATE ", layout.table, " h SET v = s.v, n = s.n", layout.tag == Tag::None ? "" : ", tag = s.tag",
             " FROM ", joined);
}

std::string amend(const Layout& layout, const Step& step, const char* function, const char* more_arguments = "") {
  return cat("SELECT * FROM ", function, "('", layout.table, "', ", layout.time_literal(step.at.value_or(0)),
             step.dry_run ? ", dry_run => true" : "", more_arguments, ")");
}

std::string track(const Layout& layout) {
  const char* tag = layout.tag == Tag::Ignored ? ", ignore => 'tag'" : ", overwrite => 'tag'";
  return cat("SELECT zipper_track('", layout.table, "', '", layout.key_columns(), "', grain => '", layout.grain,
             "', bounds => '", layout.bounds, "', open_end => '", layout.open_end, "', time_zone => 'UTC'",
             layout.tag == Tag::None ? "" : tag, layout.journal ? "" : ", journal => false", ");\n");
}

std::string open_literal(const Layout& layout) {
  return layout.open_end == "null" ? "NULL" : cat("'", layout.open_end, "'");
}

std::string create_storage(const Layout& layout) {
  const std::string& name = layout.table;
  const std::string head = cat("CREATE TABLE ", name, " (", column_definitions(layout, false));
  const std::string period = cat(", start_date ", layout.grain, ", end_date ", layout.grain, ")");
  const auto partition = [&](const char* suffix, const std::string& bound) {
    return cat("CREATE TABLE ", name, suffix, " PARTITION OF ", name, " ", bound, ";\n");
  };
  switch (layout.storage) {
    case Storage::Plain:
      break;
    case Storage::HashPartitions:
      return cat(head, period, " PARTITION BY HASH (", layout.key_columns(), ");\n",
                 partition("_0", "FOR VALUES WITH (MODULUS 2, REMAINDER 0)"),
                 partition("_1", "FOR VALUES WITH (MODULUS 2, REMAINDER 1)"));
    case Storage::EndPartitions:
      return cat(head, period, " PARTITION BY RANGE (end_date);\n",
                 partition("_old", "FOR VALUES FROM (MINVALUE) TO ('2000-01-02')"),
                 partition("_recent", "FOR VALUES FROM ('2000-01-02') TO ('9000-01-01')"),
                 partition("_open", "DEFAULT"));
    case Storage::SurrogateId:
      return cat(head, ", id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);\n");
    case Storage::UserTrigger:
      return cat(head, ");\nCREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS ",
                 "'BEGIN RETURN coalesce(NEW, OLD); END';\n",
                 "CREATE TRIGGER pass BEFORE INSERT OR UPDATE OR DELETE ON ", name,
                 " FOR EACH ROW EXECUTE FUNCTION pass();\n",
                 "CREATE TRIGGER passed AFTER INSERT OR UPDATE OR DELETE ON ", name, " EXECUTE FUNCTION pass();\n");
    case Storage::Flagged:
      return cat(head, ", is_current boolean);\n");
  }
  return cat(head, ");\n");
}

}  // namespace

std::string Layout::create_table() const { return create_storage(*this) + track(*this); }

std::string Layout::empty_table() const {
  if (repertoire == Repertoire::OrderFree) return statements({.action = Action::Rollback, .at = 0});
  // No rollback goes past a prune.
  return cat("SELECT zipper_untrack('", table, "'); DELETE FROM ", table, "; DELETE FROM clock; ", track(*this));
}

std::string Layout::create_sources() const {
  std::string sql = cat("CREATE TABLE clock (at ", grain, " PRIMARY KEY, number int);\n");
  for (const Step& step : step_for_each_source(*this)) sql += create_source(*this, step);
  return sql;
}

std::string Layout::empty_sources() const {
  std::string sql;
  for (const Step& step : step_for_each_source(*this)) sql += cat("DELETE FROM ", staging_table(*this, step), "; ");
  return sql;
}

std::string Layout::fill_source(const Step& step) const {
  const bool hourly = ranks_by_hour(*this, step);
  Lines tuples;
  for (const Row& row : step.rows) {
    Lines tuple = literals(*this, row);
    if (step.date_column) {
      tuple.push_back(cat("'", time_text(*this, row.time), hourly ? cat(" ", row.rank * 11, ":59") : "", "'"));
    }
    if (step.deleted_column) tuple.emplace_back(row.value == kAbsent ? "'true'" : "'false'");
    if (step.sequence_column && !hourly) tuple.push_back(cat("'", row.rank, "'"));
    tuples.push_back(cat("(", join(tuple), ")"));
  }
  const std::string table = staging_table(*this, step);
  return cat("DELETE FROM ", table, "; ",
             tuples.empty() ? "" : cat("INSERT INTO ", table, " VALUES ", join(tuples), ";\n"));
}

std::string Layout::source_of(const Step& step) const {
  if (step.partial) return cat(staging_table(*this, step), "_partial");
  return cat(staging_table(*this, step), source == Source::View ? "_view" : "");
}

std::string Layout::statements(const Step& step) const {
  switch (step.action) {
    case Action::Merge:
      return merge(*this, step);
    case Action::Insert:
      return insert(*this, step);
    case Action::Update:
    case Action::Delete:
      return change_current(*this, step);
    case Action::Rollback:
      return amend(*this, step, "zipper_rollback", ", force => true");
    case Action::Retract:
      return amend(*this, step, "zipper_retract");
    case Action::Prune:
      return amend(*this, step, "zipper_prune");
  }
  return "";
}

std::string Layout::read_clock() const {
  return cat("INSERT INTO clock SELECT now()", grain == "timestamptz" ? "" : " AT TIME ZONE 'UTC'", ", ", kLastTime,
             " + 1 + count(*) FROM clock ON CONFLICT DO NOTHING; SELECT max(number) FROM clock");
}

std::string Layout::time_literal(int time) const { return cat("'", time_text(*this, time), "'"); }

std::string Layout::select_versions(const std::string& relation, const std::string& more_columns) const {
  const std::string open = cat("end_date IS NOT DISTINCT FROM ", open_literal(*this));
  const std::string wrong_flag = cat("WHEN is_current IS DISTINCT FROM (", open, ") THEN 'wrong flag' ");
  return cat("SELECT ", key_columns(), ", v, n, ", shown_time(*this, "start_date"), ", CASE ",
             storage == Storage::Flagged ? wrong_flag : "", "WHEN ", open, " THEN 'open' ELSE ",
             shown_time(*this, bounds == "[]" ? "(end_date + 1)" : "end_date"), " END", more_columns, " FROM ",
             relation);
}

std::string Layout::line(const Version& version) const {
  return cat(join(fields(*this, version.key, version.value), "|"), "|", time_text(*this, version.start), "|",
             version.until ? time_text(*this, *version.until) : "open");
}

}  // namespace zipper::test
