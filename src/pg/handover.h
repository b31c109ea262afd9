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
    forget_.func = [](void* self) { *static_cast<Handover*>(self) = {}; };
    forget_.arg = this;
    MemoryContextRegisterResetCallback(context_, &forget_);
    object_ = in_context(context_, build);
    return *object_;
  }

  // nullptr if there is none.
  T* peek() const { return object_; }
  // Gives it to the current memory context.
  T* take() {
    T* object = std::exchange(object_, nullptr);
    MemoryContextSetParent(context_, CurrentMemoryContext);
    return object;
  }

 private:
  MemoryContext context_ = nullptr;
  MemoryContextCallback forget_{};
  T* object_ = nullptr;
};

}  // namespace zipper
