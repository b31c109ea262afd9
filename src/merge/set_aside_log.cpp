#include "merge/set_aside_log.h"

namespace zipper {
namespace {

constexpr int kChunkBytes = 256 * 1024;
constexpr int kDigitBits = 7;
constexpr uint64 kMoreDigits = 1U << kDigitBits;
constexpr int kMostHeaderBytes = 4 * (64 / kDigitBits + 1);

char* write_number(char* into, uint64 number) {
  for (; number >= kMoreDigits; number >>= kDigitBits) *into++ = static_cast<char>(number | kMoreDigits);
  *into = static_cast<char>(number);
  return into + 1;
}

uint64 read_number(const char*& from) {
  uint64 number = 0;
  for (int shift = 0;; shift += kDigitBits) {
    const auto digit = static_cast<uint8>(*from++);
    number |= (digit & (kMoreDigits - 1)) << shift;
    if (digit < kMoreDigits) return number;
  }
}

// The sign goes into the lowest bit, which keeps a small step back short.
template <typename Number>
char* write_step(char* into, Number from, Number to) {
  const uint64 step = static_cast<uint64>(to) - static_cast<uint64>(from);
  return write_number(into, step << 1 ^ (0 - (step >> 63)));
}

template <typename Number>
void read_step(const char*& from, Number& number) {
  const uint64 coded = read_number(from);
  number = static_cast<Number>(static_cast<uint64>(number) + (coded >> 1 ^ (0 - (coded & 1))));
}

}  // namespace

void SetAsideLog::add(const SetAsideRow& row) {
  if (chunk_.len >= kChunkBytes) spill();
  const int most_bytes = kMostHeaderBytes + static_cast<int>(row.details.size());
  if (chunk_.len + most_bytes >= chunk_.maxlen) enlargeStringInfo(&chunk_, most_bytes);
  char* next = write_step(chunk_.data + chunk_.len, last_.version, row.version);
  next = write_step(next, last_.at, row.at);
  next = write_step(next, last_.position, row.position);
  next = write_number(next, row.details.size() << 3 | (row.is_recorded ? 4 : 0) | (row.is_echo ? 2 : 0) |
                                (row.leaves_values_out ? 1 : 0));
  chunk_.len = static_cast<int>(std::ranges::copy(row.details, next).out - chunk_.data);
  last_ = row;
}

void SetAsideLog::spill() {
  if (file_ == nullptr) file_ = in_context(context_, [] { return BufFileCreateTemp(false); });
  BufFileWrite(file_, &chunk_.len, sizeof(chunk_.len));
  BufFileWrite(file_, chunk_.data, chunk_.len);
  resetStringInfo(&chunk_);
  ++spilled_chunks_;
}

void SetAsideLog::for_each(Callback<const SetAsideRow&> visit) {
  MemoryContext scratch = make_context();
  SetAsideRow row{};
  const auto visit_chunk = [&](const char* next, int size) {
    CHECK_FOR_INTERRUPTS();
    for (const char* end = next + size; next != end; next += row.details.size()) {
      read_step(next, row.version);
      read_step(next, row.at);
      read_step(next, row.position);
      const uint64 shape = read_number(next);
      row.is_recorded = (shape & 4) != 0;
      row.is_echo = (shape & 2) != 0;
      row.leaves_values_out = (shape & 1) != 0;
      row.details = {next, shape >> 3};
      in_context(scratch, [&] { visit(row); });
      if (!scratch->isReset) MemoryContextReset(scratch);
    }
  };
  if (file_ != nullptr && BufFileSeek(file_, 0, 0, SEEK_SET) != 0) elog(ERROR, "could not seek in a temporary file");
  for (int64 left = spilled_chunks_; left > 0; --left) {
    int size = 0;
    compat::read_exactly(file_, &size, sizeof(size));
    auto* bytes = static_cast<char*>(palloc(size));
    compat::read_exactly(file_, bytes, size);
    visit_chunk(bytes, size);
    pfree(bytes);
  }
  visit_chunk(chunk_.data, chunk_.len);
  MemoryContextDelete(scratch);
}

void SetAsideLog::close() {
  if (file_ != nullptr) BufFileClose(file_);
  pfree(chunk_.data);
}

}  // namespace zipper
