#include "merge/arguments.h"

namespace zipper {
namespace {

// The choice whose index among `choices` is that of `value`.
template <typename Choice>
Choice choose(const char* argument, const char* value, std::initializer_list<const char*> choices, const char* hint) {
  const auto* found =
      std::ranges::find_if(choices, [&](const char* choice) { return pg_strcasecmp(choice, value) == 0; });
  if (found == choices.end()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s cannot be '%s'", argument, value),
            errhint("%s", hint));
  }
  return static_cast<Choice>(found - choices.begin());
}

void require(bool condition, const char* message) {
  if (!condition) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", message));
}

// One column's plain name comes first, even if it has a comma.
Names read_sequence_columns(const char* given, Oid source) {
  if (given != nullptr && strchr(given, ',') != nullptr && get_attnum(source, given) <= 0) {
    return parse_names(given, "sequence_column");
  }
  Names names;
  if (given != nullptr) names.push_back(column_argument(given, source));
  return names;
}

Names read_deleted_values(std::optional<Datum> array) {
  Names values;
  if (!array) return values;
  require(!array_contains_nulls(DatumGetArrayTypeP(*array)), "deleted_values cannot hold a NULL");
  for (const Datum value : elements_of(*array)) values.push_back(TextDatumGetCString(value));
  require(!values.empty(), "deleted_values cannot be empty");
  return values;
}

void read_feed_options(Arguments& arguments, MergeOptions& options) {
  options.missing_at = arguments.optional_time();
  options.deleted_values = read_deleted_values(arguments.optional());
  options.unchanged_marker = arguments.optional_string();
  options.missing_columns = choose<MissingColumns>("missing_columns", arguments.string("missing_columns"),
                                                   {"refuse", "null"}, "Use 'refuse' or 'null'.");
  options.duplicates = choose<Duplicates>("duplicates", arguments.string("duplicates"), {"refuse", "first", "last"},
                                          "Use 'refuse', 'first' or 'last'.");
  options.max_rejected = DatumGetInt64(arguments.required("max_rejected"));
  options.end_column = column_argument(arguments.optional_string(), options.source);
  options.extracted_at = arguments.optional_time();
}

void require_agreement(const MergeOptions& options) {
  require(options.scope.empty() || options.snapshot, "scope applies only to mode => 'snapshot'");
  require(options.deleted_values.empty() || options.deleted_column != nullptr, "deleted_values needs deleted_column");
  require(!options.partial || options.missing_columns == MissingColumns::kRefuse,
          "partial keeps the columns that the source lacks, so missing_columns cannot be 'null'");
  require(options.max_rejected >= 0, "max_rejected cannot be negative");
  require(options.end_column == nullptr || options.date_column != nullptr, "end_column needs date_column");
  if (options.extracted_at) {
    require(options.date_column != nullptr, "extracted_at needs date_column");
    require(!options.missing_at || options.missing_at == options.extracted_at,
            "missing_at is the time of the extract too, so extracted_at cannot be another");
    require(!options.at && options.end_column == nullptr, "extracted_at cannot go with at or end_column");
    require(options.missing_at || !options.snapshot,
            "extracted_at cannot go with mode => 'snapshot'; missing_at closes the keys that an extract lacks");
  }
  if (!options.missing_at) return;
  require(options.date_column != nullptr, "missing_at needs date_column");
  require(!options.at && options.scope.empty(),
          "missing_at is for a source of every key, so it cannot go with at or scope");
}

}  // namespace

MergeOptions read_merge_options(Arguments& arguments) {
  MergeOptions options;
  options.source = arguments.oid("source");
  options.at = arguments.optional_time();
  options.snapshot =
      choose<bool>("mode", arguments.string("mode"), {"changes", "snapshot"}, "Use 'changes' or 'snapshot'.");
  options.date_column = column_argument(arguments.optional_string(), options.source);
  options.deleted_column = column_argument(arguments.optional_string(), options.source);
  options.sequence_columns = read_sequence_columns(arguments.optional_string(), options.source);
  if (const char* scope = arguments.optional_string()) options.scope = parse_names(scope, "scope");
  options.partial = arguments.boolean("partial");
  options.ignore_nulls = arguments.boolean("ignore_nulls");
  options.extra_columns = choose<ExtraColumns>("extra_columns", arguments.string("extra_columns"),
                                               {"refuse", "skip", "add"}, "Use 'refuse', 'skip' or 'add'.");
  options.dry_run = arguments.boolean("dry_run");
  options.force = arguments.boolean("force");
  read_feed_options(arguments, options);
  require_agreement(options);
  // The rows' own dates are then no snapshots, whichever mode was given.
  if (options.missing_at) options.snapshot = false;
  return options;
}

void read_file_options(Arguments& arguments, MergeOptions& options) {
  options.ranks_times = arguments.boolean("ranks_times");
  options.source_name = arguments.optional_string();
  options.file = arguments.optional_string();
}

}  // namespace zipper
