#include "travel/setting.h"

#include "pg/sql.h"

extern "C" {
#include <access/parallel.h>
}

namespace zipper {
namespace {

constexpr const char* kTimeSetting = "zipper.travel";
constexpr const char* kUnfollowedSetting = "zipper.travel_unfollowed";
constexpr std::array<config_enum_entry, 3> kUnfollowedNames{{{"refuse", static_cast<int>(Unfollowed::kRefuse), false},
                                                             {"present", static_cast<int>(Unfollowed::kPresent), false},
                                                             {nullptr, 0, false}}};
// A time from a client's clock may be a little ahead of the server's.
constexpr int64 kClockSlack = USECS_PER_SEC;

char* time_text = nullptr;
int unfollowed_choice = static_cast<int>(Unfollowed::kRefuse);
std::optional<TimestampTz> parsed_time;
// PostgreSQL takes a setting that it does not know, so queries before this library was loaded have shown the present.
bool was_set_before_loading = false;

// Deferred checks of the transaction's writes would read the past.
bool may_leave_present(char** text, void** /*extra*/, GucSource source) {
  const bool leaves = source == PGC_S_SESSION && **text != '\0' && !is_travelling() && !IsParallelWorker();
  if (!leaves || !TransactionIdIsValid(GetTopTransactionIdIfAny())) return true;
  GUC_check_errcode(ERRCODE_ACTIVE_SQL_TRANSACTION);
  GUC_check_errmsg("cannot travel in a transaction that has written");
  GUC_check_errhint("Commit or roll back first.");
  return false;
}

// Plans hold the time as a constant. These two also run when a transaction aborts, and so must not fail.
void assign_time(const char* text, void* /*extra*/) {
  was_set_before_loading = false;
  if (time_text == nullptr ? *text == '\0' : strcmp(text, time_text) == 0) return;
  parsed_time.reset();
  ResetPlanCache();
}

void assign_unfollowed(int choice, void* /*extra*/) {
  if (choice != unfollowed_choice) ResetPlanCache();
}

// A time that is yet to come would show the present, and another one at each query.
void require_past(TimestampTz at) {
  if (!TIMESTAMP_NOT_FINITE(at) && at <= GetCurrentTimestamp() + kClockSlack) return;
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("cannot travel to %s", timestamptz_to_str(at)),
          errhint("Give a time that has passed, or NULL for the present."));
}

TimestampTz parse_time() {
  ErrorContextCallback context{error_context_stack, [](void* /*unused*/) { errcontext("setting %s", kTimeSetting); },
                               nullptr};
  error_context_stack = &context;
  const TimestampTz at = DatumGetTimestampTz(
      DirectFunctionCall3(timestamptz_in, CStringGetDatum(time_text), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
  require_past(at);
  error_context_stack = context.previous;
  return at;
}

}  // namespace

// The time is checked when it is used. PostgreSQL would replace a bad value from before the library was loaded by the
// default, which is the present.
void define_travel_settings() {
  DefineCustomStringVariable(kTimeSetting, "Sets the time at which followed tables are read.",
                             "zipper_travel sets it. Empty means the present.", &time_text, "", PGC_SUSET,
                             GUC_EXPLAIN | GUC_DISALLOW_IN_FILE, may_leave_present, assign_time, nullptr);
  DefineCustomEnumVariable(kUnfollowedSetting, "Sets what reading a table without a history does while travelling.",
                           nullptr, &unfollowed_choice, unfollowed_choice, kUnfollowedNames.data(), PGC_SUSET, 0,
                           nullptr, assign_unfollowed, nullptr);
  was_set_before_loading = is_travelling() && debug_query_string != nullptr && !IsParallelWorker();
}

Unfollowed parse_unfollowed(const char* name) {
  for (const config_enum_entry& entry : kUnfollowedNames) {
    if (entry.name != nullptr && strcmp(entry.name, name) == 0) return static_cast<Unfollowed>(entry.val);
  }
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("unfollowed must be 'refuse' or 'present', not '%s'", name));
}

// The right to call zipper_travel stands in for the right to change the settings.
void travel(std::optional<TimestampTz> at, bool local, Unfollowed unfollowed) {
  const char* text = "";
  if (at) {
    require_past(*at);
    const int level = use_portable_output();
    text = DatumGetCString(DirectFunctionCall1(timestamptz_out, TimestampTzGetDatum(*at)));
    restore_settings(level);
  }
  const auto set = [&](const char* setting, const char* value) {
    set_config_option(setting, value, PGC_SUSET, PGC_S_SESSION, local ? GUC_ACTION_LOCAL : GUC_ACTION_SET, true, ERROR,
                      false);
  };
  set(kTimeSetting, text);
  set(kUnfollowedSetting, kUnfollowedNames[static_cast<int>(unfollowed)].name);
}

bool is_travelling() { return time_text != nullptr && *time_text != '\0'; }

TimestampTz travel_time() {
  Assert(is_travelling());
  if (was_set_before_loading) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("%s was set before zipper was loaded", kTimeSetting),
            errdetail("Until then, this connection has read the present."),
            errhint("Call zipper_travel instead, or put zipper in session_preload_libraries."));
  }
  if (!parsed_time) parsed_time = parse_time();
  return *parsed_time;
}

Unfollowed travel_unfollowed() { return static_cast<Unfollowed>(unfollowed_choice); }

uint32 travel_hash() {
  if (!is_travelling()) return 0;
  const uint32 hash =
      hash_bytes(reinterpret_cast<const unsigned char*>(time_text), static_cast<int>(strlen(time_text)));
  return hash_combine(hash, unfollowed_choice) | 1;
}

}  // namespace zipper
