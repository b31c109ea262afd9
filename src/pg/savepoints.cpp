#include "pg/savepoints.h"

#include "pg/memory.h"

namespace zipper {
namespace {

// Its own headers, and the chunks that have not been freed.
std::size_t bytes_in_use(MemoryContext context) {
  MemoryContextCounters counters{};
  context->methods->stats(context, nullptr, nullptr, &counters, false);
  return counters.totalspace - counters.freespace;
}

}  // namespace

void reset_idle_transaction_memory() {
  MemoryContext context = CurTransactionContext;
  if (context->isReset || context->firstchild != nullptr || context->reset_cbs != nullptr) return;
  static std::size_t bytes_of_headers = 0;
  if (bytes_of_headers == 0) {
    MemoryContext unused = make_context();
    bytes_of_headers = unused->type == context->type ? bytes_in_use(unused) : 0;
    MemoryContextDelete(unused);
  }
  if (bytes_in_use(context) == bytes_of_headers) MemoryContextReset(context);
}

}  // namespace zipper
