#include "pg/memory.h"

namespace zipper::core {

void* current_arena() { return CurrentMemoryContext; }

void* allocate(void* arena, std::size_t bytes) {
  return MemoryContextAllocHuge(static_cast<MemoryContext>(arena), bytes);
}

void release(void* memory) { pfree(memory); }

}  // namespace zipper::core
