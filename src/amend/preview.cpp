#include "amend/preview.h"

#include "catalog/query.h"
#include "catalog/row_json.h"
#include "core/timeline.h"
#include "evidence/evidence.h"
#include "read/in_force.h"
#include "read/key_sql.h"
#include "store/row_sorter.h"

namespace zipper {

void preview_rollback(const Table& table, Time to, const ResultRows& result) {
  Evidence evidence(table);
  evidence.require_unpruned(to);
  evidence.close();

  RowSorter touched(table, table.key.all(), {INT8OID}, 1);
  // What was over by then need not be fetched.
  read_rows(psprintf("SELECT %s FROM %s t WHERE %s", whole_row_sql(table, "t"), qualified_name(table.oid),
                     in_force_sql("t", "$1", psprintf("'infinity'::%s", table.settings.grain))),
            {{table.calendar.type(), table.calendar.to_datum(to)}}, [&](Row row) {
              const Period period = table.period(row);
              if (core::fate_in_rollback(period, to) == core::Fate::kKept) return;
              touched.start(row).set(table.width(), bigint_value(ticks(period.start)));
              touched.add();
            });
  RowJson json(table);
  touched.for_each_key([&](Row first) {
    for (Row row = first; row; row = touched.next()) {
      const bool is_removed = core::fate_in_rollback(table.period(row), to) == core::Fate::kRemoved;
      result.add({text_value(is_removed ? "remove" : "reopen"), json.of(row)});
    }
  });
  touched.close();
}

}  // namespace zipper
