#include "cli/input/codecs.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <filesystem>
#include <new>

#include "cli/names.h"

namespace zipper::cli {
namespace {

using State = Unpacker::State;

// Three of the libraries have a stream with these fields. None writes to its input.
template <typename Stream, typename Run>
Unpacker::Step advance(Stream& stream, std::string_view in, std::span<char> out, Run run) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = out.size();
  const State state = run();
  return {in.size() - stream.avail_in, out.size() - stream.avail_out, state};
}

// It reads zlib's own format too, which has another header.
class Gzip : public Unpacker {
 public:
  Gzip() {
    constexpr int kWithEitherHeader = 32;
    if (inflateInit2(&stream_, MAX_WBITS + kWithEitherHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  Step unpack(std::string_view in, std::span<char> out) override {
    return advance(stream_, in, out, [&] {
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_STREAM_END) return State::kEnded;
      return status == Z_OK || status == Z_BUF_ERROR ? State::kGoing : State::kDamaged;
    });
  }

 private:
  z_stream stream_{};
};

class Bzip2 : public Unpacker {
 public:
  Bzip2() {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

  Step unpack(std::string_view in, std::span<char> out) override {
    return advance(stream_, in, out, [&] {
      const int status = BZ2_bzDecompress(&stream_);
      if (status == BZ_STREAM_END) return State::kEnded;
      return status == BZ_OK ? State::kGoing : State::kDamaged;
    });
  }

 private:
  bz_stream stream_{};
};

class Xz : public Unpacker {
 public:
  Xz() {
    // The window that libzstd allows by default, and room for the rest.
    constexpr std::uint64_t kMemory = std::uint64_t{130} << 20U;
    if (lzma_stream_decoder(&stream_, kMemory, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
  }
  ~Xz() override { lzma_end(&stream_); }

  Step unpack(std::string_view in, std::span<char> out) override {
    return advance(stream_, in, out, [&] {
      const lzma_ret status = lzma_code(&stream_, in.empty() ? LZMA_FINISH : LZMA_RUN);
      if (status == LZMA_STREAM_END) return State::kEnded;
      if (status == LZMA_MEMLIMIT_ERROR) return State::kTooLarge;
      return status == LZMA_OK || status == LZMA_BUF_ERROR ? State::kGoing : State::kDamaged;
    });
  }

 private:
  lzma_stream stream_{};
};

class Zstd : public Unpacker {
 public:
  Zstd() {
    if (stream_ == nullptr) throw std::bad_alloc();
  }
  ~Zstd() override { ZSTD_freeDStream(stream_); }

  Step unpack(std::string_view in, std::span<char> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_, &to, &from);
    State state = status == 0 ? State::kEnded : State::kGoing;
    if (ZSTD_isError(status) != 0) {
      state =
          ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge ? State::kTooLarge : State::kDamaged;
    }
    return {from.pos, to.pos, state};
  }

 private:
  ZSTD_DStream* stream_ = ZSTD_createDStream();
};

template <typename Kind>
std::unique_ptr<Unpacker> start() {
  return std::make_unique<Kind>();
}

constexpr Codec kGzip{"gzip", start<Gzip>};
constexpr Codec kDeflate{"deflate", start<Gzip>};
constexpr Codec kBzip2{"bzip2", start<Bzip2>};
constexpr Codec kXz{"xz", start<Xz>};
constexpr Codec kZstd{"zstd", start<Zstd>};

}  // namespace

const Codec* find_codec(std::string_view head, const std::string& name) {
  // Text can start as zlib's other levels of compression do, so they need Hadoop's extension.
  if (head.starts_with("x\x9c") || (head.starts_with('x') && lower_case(name).ends_with(".deflate"))) return &kDeflate;
  if (head.starts_with("\x1f\x8b")) return &kGzip;
  if (head.starts_with("\3757zXZ")) return &kXz;
  // pzstd starts with a frame that is to be skipped.
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("P*M\x18")) return &kZstd;
  // Text can start with these three letters too, so the mark of a block or of the end must follow.
  const std::string_view mark = head.size() > 4 && head.starts_with("BZh") ? head.substr(4) : "";
  return mark.starts_with("1AY&SY") || mark.starts_with("\x17rE8P\x90") ? &kBzip2 : nullptr;
}

std::string inner_extension(const std::string& path) {
  std::filesystem::path name = lower_case(as_utf8(std::filesystem::path(path).filename().string()));
  if (contains({".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz", ".deflate"}, name.extension())) name = name.stem();
  return name.has_extension() ? name.extension().string().substr(1) : "";
}

}  // namespace zipper::cli
