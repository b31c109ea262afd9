#include "amend/repair.h"

#include "amend/rejected.h"
#include "apply/bulk.h"
#include "catalog/key_json.h"
#include "catalog/rights.h"
#include "core/repair.h"
#include "records/ledger.h"
#include "store/version_sorter.h"

namespace zipper {
namespace {

constexpr std::array kProblemNames{"duplicate_current", "overlap", "inverted"};

// With the values that its columns hold.
const char* describe(const Table& table, Row row) {
  const auto value = [&](int column) {
    return row.nulls[column] ? "NULL" : table.calendar.text(table.calendar.from_datum(row.values[column]));
  };
  return psprintf("version from %s to %s", value(table.start_column), value(table.end_column));
}

const char* explain(const Table& table, std::span<const StoredVersion> versions, const core::Finding& finding) {
  const char* version = describe(table, versions[finding.version].row);
  if (finding.problem == core::Problem::kInverted) return psprintf("The %s is in force at no time.", version);
  return psprintf("The %s overlaps the %s.", version, describe(table, versions[finding.other].row));
}

// nullptr if the version says rightly whether it is current.
const char* explain_flag(const Table& table, const StoredVersion& version) {
  if (!table.has_own_end(version.row)) {
    return psprintf("The %s should end with %s.", describe(table, version.row), table.settings.open_end);
  }
  const int flag = table.current_column;
  const bool is_open = version.period.is_open();
  if (flag == kNoColumn ||
      (!version.row.nulls[flag] && table.columns[flag].same(version.row.values[flag], BoolGetDatum(is_open)))) {
    return nullptr;
  }
  return psprintf("The %s is %s, and its flag does not say so.", describe(table, version.row),
                  is_open ? "current" : "closed");
}

// `mend` gets each faulty version with the period that it should have: first those that cannot be kept, then the
// others from the oldest on, so that no two ever end alike.
Time examine(Store& store, Snapshot snapshot, Callback<const Problem&> report,
             Callback<const StoredVersion&, Period> mend) {
  const Table& table = store.table();
  // Later boundaries are scheduled.
  const Time present = table.has_horizon() ? table.calendar.clock() : table.calendar.tomorrow();
  Time latest = kDawn;
  VersionSorter sorter(store);
  scan_versions(store, snapshot, [&](const StoredVersion& version) { sorter.add(version); });
  sorter.for_each_key([&](std::span<StoredVersion> versions) {
    Vector<Period> periods;
    for (const StoredVersion& version : versions) periods.push_back(version.period);
    for (const core::Finding& finding : core::diagnose(periods)) {
      const StoredVersion& version = versions[finding.version];
      report({kProblemNames.at(static_cast<std::size_t>(finding.problem)), version.row,
              explain(table, versions, finding)});
      periods[finding.version] = finding.repaired;
      if (finding.repaired.is_empty()) mend(version, finding.repaired);
    }
    for (std::size_t index = 0; index < versions.size(); ++index) {
      const Period period = periods[index];
      if (period.is_empty()) continue;
      for (const Time boundary : {period.start, period.end}) {
        if (boundary <= present) latest = std::max(latest, boundary);
      }
      const char* wrong_flag = period == versions[index].period ? explain_flag(table, versions[index]) : nullptr;
      if (wrong_flag != nullptr) report({"wrong_flag", versions[index].row, wrong_flag});
      if (wrong_flag != nullptr || period != versions[index].period) mend(versions[index], period);
    }
  });
  return latest;
}

Time mend_all(const Table& table, Load& load, Callback<const Problem&> report, Callback<Row> set_aside) {
  Bulk bulk(table, load, false);
  const Time latest = examine(bulk.store, bulk.snapshot, report, [&](const StoredVersion& outline, Period period) {
    CHECK_FOR_INTERRUPTS();
    StoredVersion version = fetch_version(table, outline);
    if (period.is_empty()) {
      set_aside(version.row);
      bulk.applier.remove(version);
      ++load.counts.deleted;
      return;
    }
    const Row row = table.copy(version.row);
    table.set_period(row, period);
    bulk.applier.update(version, row);
    ++load.counts.updated;
  });
  record_load(table, load);
  bulk.close();
  return latest;
}

auto reporter(const Table& table, const ResultRows& result) {
  return [&result, key = KeyJson(table)](const Problem& problem) {
    result.add({text_value(problem.name), not_null(key.of(problem.row)), text_value(problem.detail)});
  };
}

}  // namespace

Time check(const Table& table, Snapshot snapshot, Callback<const Problem&> report) {
  Store store(table, AccessShareLock);
  const Time latest = examine(store, snapshot, report, [](const StoredVersion& /*version*/, Period /*period*/) {});
  store.close();
  return latest;
}

Time repair(const Table& table, Callback<const Problem&> report) {
  Load load{.action = "repair"};
  Rejected rejected(table);
  const Time latest = mend_all(table, load, report, [&](Row row) { rejected.add(row); });
  rejected.flush();
  return latest;
}

void list_problems(const Table& table, const ResultRows& result) {
  check(table, GetActiveSnapshot(), reporter(table, result));
}

void mend_problems(const Table& table, const ResultRows& result) { repair(table, reporter(table, result)); }

void repair_shard(const Table& shard, const ResultRows& result) {
  Load load{.action = "repair"};
  const KeyJson key(shard);
  mend_all(
      shard, load,
      [&](const Problem& problem) {
        result.add({text_value(problem.name), not_null(key.of(problem.row)), text_value(problem.detail), kNull, kNull});
      },
      [&](Row row) {
        const Datum version =
            heap_copy_tuple_as_datum(heap_form_tuple(shard.descriptor, row.values, row.nulls), shard.descriptor);
        const int level = use_portable_output();
        const char* text = OidOutputFunctionCall(F_RECORD_OUT, version);
        restore_settings(level);
        result.add({kNull, kNull, kNull, text_value(text), kNull});
      });
  result.add({kNull, kNull, kNull, kNull, bigint_value(load.counts.updated)});
}

void require_sound(const Table& table, const char* change, const char* hint) {
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  check(table, snapshot, [&](const Problem& problem) {
    ereport(ERROR, errcode(ERRCODE_EXCLUSION_VIOLATION),
            errmsg("with %s, the history in table \"%s\" would be broken", change, table.name),
            may_read(table.oid)
                ? errdetail("Key %s: %s. %s", table.key.describe(problem.row), problem.name, problem.detail)
                : 0,
            errhint("%s", hint));
  });
  UnregisterSnapshot(snapshot);
}

}  // namespace zipper
