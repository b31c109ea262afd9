#include "track/false_gaps.h"

#include "catalog/table.h"

namespace zipper {
namespace {

// SQL Server's datetime ticks in steps of 3 ms.
constexpr const char* kTicks = "{0, 1 us, 10 us, 100 us, 1 ms, 3 ms, 10 ms, 100 ms, 1 s, 1 min, 1 hour, 1 day}";

// The columns that tell a change from a key that was gone and came back as it was.
Names data_columns(Oid relation, const Settings& settings) {
  Relation opened = table_open(relation, NoLock);
  Names names;
  for (int column = 0; column < RelationGetNumberOfAttributes(opened); ++column) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(opened), column);
    const char* name = pstrdup(NameStr(attribute.attname));
    const auto is_named = [&](const char* own) { return own != nullptr && strcmp(own, name) == 0; };
    if (!attribute.attisdropped && !is_surrogate(opened, column) &&
        std::ranges::none_of(std::array{settings.start_column, settings.end_column, settings.current_column}, is_named))
      names.push_back(name);
  }
  table_close(opened, NoLock);
  return names;
}

}  // namespace

// The tick is the most common distance between neighbouring versions. Where most of them touch, any gap is real.
void close_false_gaps(Oid relation, const Settings& settings) {
  const char* name = qualified_name(relation);
  const char* start = quote_identifier(settings.start_column);
  const char* end = quote_identifier(settings.end_column);
  const char* window = psprintf("WINDOW w AS (PARTITION BY %s ORDER BY %s)", join_names(settings.key), start);
  Sql sql;
  // Only neighbours that differ in `value` count.
  const auto find_tick = [&](const char* value, int least) {
    const char* query = psprintf(R"(
        SELECT tick, tick >= '1 min', tick > '0' AND (tick < '1 min' OR min(tick) OVER () = tick) FROM (
          SELECT %2$s, lead(%1$s) OVER w, %3$s IS DISTINCT FROM lead(%3$s) OVER w FROM %4$s
          WHERE EXISTS (SELECT FROM %4$s WHERE %2$s < localtimestamp) %5$s) pairs (ends, next, differs)
        JOIN unnest($1::interval[]) tick ON ends + tick = next
        WHERE differs GROUP BY tick HAVING count(*) >= $2 ORDER BY count(*) DESC, tick LIMIT 1)",
                                 start, end, value, name, window);
    const bool found =
        sql.run(query, {text_parameter(kTicks), bigint_parameter(least)}) > 0 && DatumGetBool(sql.value(0, 2).value);
    return found ? sql.text(0, 0) : nullptr;
  };
  const char* tick = find_tick(start, 1);
  // A key may really have been gone for a minute or a day, so such a tick needs more to show it: no versions touch,
  // and two pairs that differ in their values lie that far apart.
  if (tick != nullptr && DatumGetBool(sql.value(0, 1).value)) {
    tick =
        find_tick(psprintf("hashtext(ROW(%s)::text COLLATE \"C\")", join_names(data_columns(relation, settings))), 2);
  }
  sql.close();
  if (tick == nullptr) return;

  Sql update(InvalidOid, 0, Path::kCallers);
  const uint64 moved = update.run(psprintf(R"(
          UPDATE %1$s t SET %3$s = v.next
          FROM (SELECT tableoid, ctid, pg_catalog.lead(%2$s) OVER w FROM %1$s %4$s) v (leaf, place, next)
          WHERE t.tableoid OPERATOR(pg_catalog.=) v.leaf AND t.ctid OPERATOR(pg_catalog.=) v.place
            AND (t.%3$s OPERATOR(pg_catalog.+) $1::pg_catalog.interval) OPERATOR(pg_catalog.=) v.next)",
                                           name, start, end, window),
                                  {text_parameter(tick)});
  update.close();
  ereport(NOTICE, errmsg_plural(UINT64_FORMAT " version ended %s before the next started, and now ends at that start",
                                UINT64_FORMAT " versions ended %s before the next started, and now end at that start",
                                moved, moved, tick));
}

}  // namespace zipper
