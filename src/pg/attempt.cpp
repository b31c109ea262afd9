#include "pg/attempt.h"

namespace zipper {
namespace {

// Whether the error says nothing about the work that met it.
bool is_of_the_server(int code) {
  constexpr std::array kCategories{ERRCODE_TRANSACTION_ROLLBACK, ERRCODE_INSUFFICIENT_RESOURCES,
                                   ERRCODE_OPERATOR_INTERVENTION, ERRCODE_SYSTEM_ERROR, ERRCODE_INTERNAL_ERROR};
  // An error without a code gets this one, and some extensions refuse a value in that way.
  if (code == ERRCODE_INTERNAL_ERROR) return false;
  return code == ERRCODE_LOCK_NOT_AVAILABLE || std::ranges::count(kCategories, ERRCODE_TO_CATEGORY(code)) > 0;
}

// Returns the error that ended the work. What a failed one did is undone, and without `keeps` what any did.
ErrorData* in_subtransaction(Callback<> work, bool keeps) {
  MemoryContext context = CurrentMemoryContext;
  ResourceOwner owner = CurrentResourceOwner;
  ErrorData* volatile error = nullptr;
  BeginInternalSubTransaction(nullptr);
  MemoryContextSwitchTo(context);
  PG_TRY();
  {
    work();
    if (keeps) ReleaseCurrentSubTransaction();
  }
  PG_CATCH();
  {
    MemoryContextSwitchTo(context);
    error = CopyErrorData();
    FlushErrorState();
  }
  PG_END_TRY();
  if (error != nullptr || !keeps) RollbackAndReleaseCurrentSubTransaction();
  MemoryContextSwitchTo(context);
  CurrentResourceOwner = owner;
  return error;
}

}  // namespace

ErrorData* attempt(Callback<> work) { return in_subtransaction(work, true); }

void run_and_undo(Callback<> work) {
  if (ErrorData* error = in_subtransaction(work, false)) ReThrowError(error);
}

bool succeeds(Callback<> work) {
  ErrorData* error = in_subtransaction(work, false);
  if (error == nullptr) return true;
  const int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);
  if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION &&
      error->sqlerrcode != ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE) {
    ReThrowError(error);
  }
  return false;
}

const char* refusal_of(Callback<> work) {
  ErrorData* error = attempt(work);
  if (error == nullptr) return nullptr;
  constexpr std::array kRefusals{ERRCODE_FEATURE_NOT_SUPPORTED, ERRCODE_DATA_EXCEPTION,
                                 ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION, ERRCODE_INVALID_SCHEMA_NAME,
                                 ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION};
  if (std::ranges::count(kRefusals, ERRCODE_TO_CATEGORY(error->sqlerrcode)) == 0 &&
      error->sqlerrcode != ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE && error->sqlerrcode != ERRCODE_TOO_MANY_COLUMNS) {
    ReThrowError(error);
  }
  return error->message;
}

void attempt_each(std::size_t count, Callback<std::size_t> work) {
  for (std::size_t next = 0; next < count; ++next) {
    ErrorData* error = attempt([&] {
      for (; next < count; ++next) work(next);
    });
    if (error != nullptr && is_of_the_server(error->sqlerrcode)) ReThrowError(error);
  }
}

ErrorData* attempt_if_there_is_room(Callback<> work) {
  ErrorData* error = attempt(work);
  if (error != nullptr && ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_INSUFFICIENT_RESOURCES) ReThrowError(error);
  return error;
}

}  // namespace zipper
