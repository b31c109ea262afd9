// The memory that the core asks of its host: one pool, which lasts as long as the process.
#include <memory_resource>

#include "core/vector.h"

namespace zipper::core {

void* current_arena() {
  static std::pmr::monotonic_buffer_resource pool;
  return &pool;
}

void* allocate(void* arena, std::size_t bytes) {
  return static_cast<std::pmr::monotonic_buffer_resource*>(arena)->allocate(bytes);
}

void release(void* /*memory*/) {}

}  // namespace zipper::core
