#pragma once

#include <bit>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace zipper::cli {

// The first byte that is one of those wanted, or `end`. The library's searches take several times as long.
template <typename... Bytes>
[[nodiscard]] inline const char* find_any(const char* from, const char* end, Bytes... wanted) {
#ifdef __SSE2__
  for (constexpr int kStep = sizeof(__m128i); end - from >= kStep; from += kStep) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
    const unsigned found = _mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)) | ...));
    if (found != 0) return from + std::countr_zero(found);
  }
#endif
  while (from != end && ((*from != wanted) && ...)) ++from;
  return from;
}

}  // namespace zipper::cli
