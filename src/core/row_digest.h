// The 128-bit digest by which the command tells that a row of a file is one that the table holds.
//
// A row is a series of 64-bit words w[i]. The first is 1, a NULL is kNullWord, and a text is its length and then its
// bytes. So two different rows of the same columns differ in a word that both have:
//
//   (7, 'Oslo', NULL)   1, 7, 4, "Oslo\0\0\0\0", kNullWord
//
// The digest is the sum of w[i] * k[i] modulo the prime 2^128 - 159, where each k[i] is 128 random bits that the server
// draws for each load. Whatever the other k are, only one residue of the k at a differing word makes two sums equal.
// Any two rows, however they were chosen, thus share a digest with a chance of at most 2^-127.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace zipper::core {

struct Digest {
  std::uint64_t low;
  std::uint64_t high;

  bool operator==(const Digest&) const = default;
};

class RowHasher {
 public:
  // A longer row has no digest.
  static constexpr std::size_t kMaxWords = 8192;
  static constexpr std::size_t kKeyBytes = kMaxWords * sizeof(Digest);

  // `key` has kMaxWords factors.
  explicit RowHasher(const Digest* key) : key_(key) { mix(1); }

  // Each is false if the row can have no digest.
  bool add_null() { return add_any(kNullWord); }
  bool add_word(std::uint64_t word) { return word != kNullWord && add_any(word); }
  bool add_bytes(std::string_view bytes) {
    const std::size_t whole = bytes.size() / kWord;
    const std::size_t rest = bytes.size() % kWord;
    if (words_ + whole + 2 > kMaxWords) return false;
    mix(bytes.size());
    for (std::size_t index = 0; index < whole; ++index) mix(word_at(bytes.data() + index * kWord));
    if (rest == 0) return true;
    std::uint64_t last = 0;
    if (whole > 0) {
      last = word_at(bytes.data() + bytes.size() - kWord) >> (kWord - rest) * kByteBits;
    } else {
      for (std::size_t index = rest; index-- > 0;) last = last << kByteBits | static_cast<std::uint8_t>(bytes[index]);
    }
    mix(last);
    return true;
  }

  // The sum is low_ + high_ * 2^64 and their carries. It is reduced to 128 bits, which may still exceed the prime.
  Digest finish() const {
    const Wide second = (low_ >> kBits) + static_cast<std::uint64_t>(high_);
    const Wide third = (high_ >> kBits) + low_carries_ + (second >> kBits);
    const Wide beyond = third + (Wide{high_carries_} << kBits);
    const Wide within = second << kBits | static_cast<std::uint64_t>(low_);
    Wide sum = within + beyond * kPrimeGap;
    if (sum < within) sum += kPrimeGap;
    return {static_cast<std::uint64_t>(sum), static_cast<std::uint64_t>(sum >> kBits)};
  }

 private:
  __extension__ using Wide = unsigned __int128;
  static constexpr std::size_t kWord = sizeof(std::uint64_t);
  static constexpr int kByteBits = 8;
  static constexpr int kBits = 64;
  static constexpr std::uint64_t kNullWord = 0x8000'0000'0000'0001;
  static constexpr unsigned kPrimeGap = 159;

  static std::uint64_t word_at(const char* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }
  bool add_any(std::uint64_t word) {
    if (words_ == kMaxWords) return false;
    mix(word);
    return true;
  }
  void mix(std::uint64_t word) {
    const Digest& factor = key_[words_++];
    low_carries_ += __builtin_add_overflow(low_, Wide{word} * factor.low, &low_) ? 1 : 0;
    high_carries_ += __builtin_add_overflow(high_, Wide{word} * factor.high, &high_) ? 1 : 0;
  }

  const Digest* key_;
  std::size_t words_ = 0;
  Wide low_ = 0;
  Wide high_ = 0;
  std::uint64_t low_carries_ = 0;
  std::uint64_t high_carries_ = 0;
};

// The session's time zone has this offset from this time on. Both are in seconds, and the time counts from 2000.
struct ZoneSpan {
  std::int64_t from;
  std::int64_t offset;
};

// The server lists digests as COPY messages: a ValueForm for each column of the source, the key, the ZoneSpans, of
// which the last only ends the one before, and then any number of messages of Digests. A version that has none gets
// this one.
inline constexpr Digest kNoDigest{0, 0};

// A merge fails with this SQLSTATE if the rows that were left out of its source might have mattered after all.
inline constexpr const char* kSendAllRows = "55Z01";

}  // namespace zipper::core
