#include "track/choose.h"

#include "journal/switch.h"
#include "track/constraints.h"

namespace zipper {
namespace {

bool has_column(Oid relation, const char* name) { return get_attnum(relation, name) > 0; }

const char* period_column(const char* given, const char* fallback, Oid relation) {
  if (given == nullptr) return fallback;
  if (*given == '\0' || strlen(given) >= NAMEDATALEN) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("\"%s\" cannot be the name of a column", given));
  }
  return column_argument(given, relation);
}

const char* flag_column(const char* given, Oid relation) {
  if (given == nullptr) return has_column(relation, "is_current") ? "is_current" : nullptr;
  return *given == '\0' ? nullptr : period_column(given, nullptr, relation);
}

Names choose_key(Relation relation, const Settings& settings, const char* given) {
  Names key;
  if (given != nullptr) {
    key = parse_names(given, "key");
  } else {
    for (const char* name : primary_key(relation)) {
      if (strcmp(name, settings.start_column) != 0 && strcmp(name, settings.end_column) != 0) key.push_back(name);
    }
  }
  require_key(relation, key);
  return key;
}

// The type and modifier of the period columns: those of one that exists, or else the grain.
std::pair<Oid, int32> period_type(Oid relation, const Settings& settings, Oid grain) {
  for (const char* name : {settings.start_column, settings.end_column}) {
    if (!has_column(relation, name)) continue;
    std::pair<Oid, int32> type{};
    Oid collation = InvalidOid;
    get_atttypetypmodcoll(relation, get_attnum(relation, name), &type.first, &type.second, &collation);
    if (is_period_type(type.first)) return type;
    ereport(
        ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
        errmsg("period column \"%s\" must be date, timestamptz or timestamp, not %s", name, format_type_be(type.first)),
        errhint("Change its type with ALTER TABLE, or name other columns as start_column and end_column."));
  }
  return {grain, -1};
}

// Taken as closed, such versions would push every undated write beyond their end.
void refuse_near_open_end(Sql& sql, Oid relation, const Settings& settings) {
  const char* end = quote_identifier(settings.end_column);
  if (sql.run(psprintf("SELECT %1$s FROM %2$s WHERE %3$s IS NOT NULL AND %1$s > localtimestamp + interval '2 days'"
                       " ORDER BY 1 DESC LIMIT 1",
                       end, qualified_name(relation), quote_identifier(settings.start_column))) == 0) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("table \"%s\" has no open versions, but some end in the future", get_rel_name(relation)),
          errhint("If %1$s marks current rows, pass open_end => '%1$s'. If it is a true end, pass open_end => "
                  "'9999-12-31'.",
                  sql.text(0, 0)));
}

// The one that most rows have, of those that can only be marks. Failing those, the latest far end, unless leases and
// the like have others as often.
const char* open_end_of_rows(Relation relation, const Settings& settings) {
  const Oid oid = RelationGetRelid(relation);
  const char* found = "9999-12-31";
  if (!has_column(oid, settings.start_column) || !has_column(oid, settings.end_column)) return found;
  const char* end = quote_identifier(settings.end_column);
  const int level = use_portable_output();
  Sql sql;
  const char* query =
      psprintf(R"(
      SELECT ends, is_mark OR (ends = max(ends) OVER () AND count(*) OVER (ORDER BY versions DESC) = 1)
      FROM (SELECT %1$s, %1$s IS NULL OR %1$s >= '2999-01-01', count(*) FROM %2$s WHERE %3$s IS NOT NULL AND %4$s
            GROUP BY 1) far (ends, is_mark, versions)
      ORDER BY is_mark DESC, versions DESC, ends DESC LIMIT 1)",
               end, qualified_name(oid), quote_identifier(settings.start_column), has_far_end_sql(settings));
  if (sql.run(query) > 0 && DatumGetBool(sql.value(0, 1).value)) {
    found = sql.value(0, 0).isnull ? "null" : sql.text(0, 0);
  } else {
    refuse_near_open_end(sql, oid, settings);
  }
  sql.close();
  restore_settings(level);
  return found;
}

// As SET TimeZone reads it: to pg_tzset alone, +08 is west of Greenwich. Calendar refuses what is no zone.
const char* zone_named(const char* name) {
  const int level = NewGUCNestLevel();
  if (set_config_option("timezone", name, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, DEBUG1, false) > 0) {
    name = pstrdup(pg_get_timezone_name(session_timezone));
  }
  restore_settings(level);
  return name;
}

constexpr double kLongestInYears = 1000;

bool has_negative_part(const Interval& span) { return span.month < 0 || span.day < 0 || span.time < 0; }

double years_in(const Interval& span) {
  const double days = span.day + static_cast<double>(span.time) / USECS_PER_DAY;
  return static_cast<double>(span.month) / MONTHS_PER_YEAR + days / DAYS_PER_YEAR;
}

const char* spell_interval(Datum given) {
  const int level = use_portable_output();
  const char* spelled = DatumGetCString(DirectFunctionCall1(interval_out, given));
  restore_settings(level);
  return spelled;
}

const char* spell_horizon(Datum given) {
  const Interval& horizon = *DatumGetIntervalP(given);
  if (has_negative_part(horizon) || years_in(horizon) > kLongestInYears) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("horizon must be at most %.0f years, with no negative part", kLongestInYears));
  }
  return spell_interval(given);
}

void take_changeable(Relation relation, Settings& settings, const TrackOptions& options) {
  if (options.ignore != nullptr) settings.ignore = parse_names(options.ignore, "ignore");
  if (options.overwrite != nullptr) settings.overwrite = parse_names(options.overwrite, "overwrite");
  if (options.sequence != nullptr) settings.sequence = parse_names(options.sequence, "sequence");
  settings.audit = options.audit.value_or(settings.audit);
  settings.journal_chosen = settings.journal_chosen || options.journal.has_value();
  settings.journal = options.journal.value_or(
      settings.journal_chosen ? settings.journal : has_journal_by_default(RelationGetRelid(relation)));
  settings.protect = options.protect.value_or(settings.protect);
  if (options.horizon) settings.horizon = spell_horizon(*options.horizon);
  if (options.retain) settings.retain = spell_retention(*options.retain);
  if (options.time_zone != nullptr) settings.time_zone = zone_named(options.time_zone);
  settings.max_deleted = options.max_deleted.value_or(settings.max_deleted);
  if (std::isnan(settings.max_deleted) || settings.max_deleted < 0 || settings.max_deleted > 1) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("max_deleted must be a share from 0 to 1"));
  }
}

}  // namespace

const char* has_far_end_sql(const Settings& settings) {
  return psprintf(
      "(%1$s IS NULL OR %1$s OPERATOR(pg_catalog.>) (localtimestamp OPERATOR(pg_catalog.+) interval '50 years'))",
      quote_identifier(settings.end_column));
}

const char* spell_retention(Datum given) {
  const Interval& retain = *DatumGetIntervalP(given);
  if (has_negative_part(retain))
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("retain must have no negative part"));
  return years_in(retain) >= kLongestInYears ? nullptr : spell_interval(given);
}

Calendar calendar_for(Oid relation, const Settings& settings) {
  const int level = use_portable_output();
  const Oid grain = DatumGetObjectId(DirectFunctionCall1(regtypein, CStringGetDatum(settings.grain)));
  restore_settings(level);
  const auto [type, modifier] = period_type(relation, settings, grain);
  return {type, modifier, settings.bounds, settings.open_end, settings.time_zone};
}

Settings choose_settings(Relation relation, const TrackOptions& options) {
  const Oid oid = RelationGetRelid(relation);
  if (!is_period_type(options.grain)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("grain must be date, timestamptz or timestamp"));
  }
  Settings settings;
  settings.start_column = period_column(options.start_column, "start_date", oid);
  settings.end_column = period_column(options.end_column, "end_date", oid);
  settings.current_column = flag_column(options.current_column, oid);
  settings.key = choose_key(relation, settings, options.key);
  settings.time_zone = pg_get_timezone_name(session_timezone);
  take_changeable(relation, settings, options);

  const Oid type = period_type(oid, settings, options.grain).first;
  // The name alone, whatever namesake the search path has.
  settings.grain = type == DATEOID ? "date" : format_type_be(type);
  settings.bounds = type == DATEOID ? "[]" : "[)";
  if (options.bounds != nullptr) settings.bounds = options.bounds;
  settings.open_end = options.open_end != nullptr ? options.open_end : open_end_of_rows(relation, settings);
  settings.open_end = calendar_for(oid, settings).spell_open_end();
  return settings;
}

Settings revise_settings(Relation relation, Settings settings, const TrackOptions& options) {
  const Oid oid = RelationGetRelid(relation);
  const auto require_same = [&](const char* argument, const char* stored, bool same) {
    if (same) return;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("table \"%s\" is already tracked with another %s", RelationGetRelationName(relation), argument),
            errdetail("It has %s.", stored != nullptr ? stored : "none"),
            errhint("To change that, call zipper_untrack first."));
  };
  if (options.key != nullptr) {
    const Names key = choose_key(relation, settings, options.key);
    require_same("key", join_names(settings.key), same_names(key, settings.key));
  }
  for (const auto& [argument, given, stored] :
       {std::tuple{"start_column", options.start_column, settings.start_column},
        std::tuple{"end_column", options.end_column, settings.end_column},
        std::tuple{"current_column", options.current_column, settings.current_column},
        std::tuple{"bounds", options.bounds, settings.bounds}}) {
    require_same(argument, stored,
                 given == nullptr || strcmp(column_argument(given, oid), stored != nullptr ? stored : "") == 0);
  }
  // The default cannot be told from a grain that was given.
  require_same("grain", settings.grain,
               options.grain == DATEOID || options.grain == calendar_for(oid, settings).type());
  if (options.open_end != nullptr) {
    Settings other = settings;
    other.open_end = options.open_end;
    require_same("open_end", settings.open_end,
                 strcmp(calendar_for(oid, other).spell_open_end(), calendar_for(oid, settings).spell_open_end()) == 0);
  }
  take_changeable(relation, settings, options);
  return settings;
}

}  // namespace zipper
