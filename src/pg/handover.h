// An object that one statement leaves for a later one of its transaction.
#pragma once

#include "pg/memory.h"

namespace zipper {

template <typename T>
class Handover {
 public:
  // Keeps what `build` returns, with all that it allocates, in place of an earlier object. A rollback takes it away.
  template <typename Build>
  T& leave(const Build& build) {
    if (context_ != nullptr) MemoryContextDelete(context_);
    context_ = in_context(CurTransactionContext, make_context);
    auto* end = in_context(context_, [] { return make<End>(); });
    *end = {{forget, end, nullptr}, this, context_};
    MemoryContextRegisterResetCallback(context_, &end->callback);
    object_ = in_context(context_, build);
    return *object_;
  }

  // nullptr if there is none.
  T* peek() const { return object_; }
  // Gives it to the current memory context.
  T* take() {
    MemoryContextSetParent(std::exchange(context_, nullptr), CurrentMemoryContext);
    return std::exchange(object_, nullptr);
  }

 private:
  struct End {
    MemoryContextCallback callback;
    Handover* owner;
    MemoryContext context;
  };

  // An object that was taken may outlive the next, which a trigger's statement can leave.
  static void forget(void* argument) {
    const End& end = *static_cast<End*>(argument);
    if (end.owner->context_ == end.context) *end.owner = {};
  }

  MemoryContext context_ = nullptr;
  T* object_ = nullptr;
};

}  // namespace zipper
