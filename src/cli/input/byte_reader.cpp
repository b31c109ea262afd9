#include "cli/input/byte_reader.h"

#include <algorithm>
#include <utility>

#include "cli/errors.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} * 1024;

}  // namespace

ByteReader::ByteReader(std::unique_ptr<ByteSource> source, const std::string& name)
    : source_(std::move(source)), chunk_(kChunkBytes, '\0') {
  refill();
  codec_ = find_codec(unread_, name);
}

void ByteReader::refill() {
  unread_ = {chunk_.data(), read_fully(*source_, chunk_)};
  bytes_read_ += unread_.size();
}

std::size_t ByteReader::read(std::span<char> out) {
  while (true) {
    if (unread_.empty()) refill();
    if (codec_ == nullptr) {
      const std::size_t size = unread_.copy(out.data(), out.size());
      unread_.remove_prefix(size);
      return size;
    }
    const auto refuse = [&](const std::string& problem, const char* state) {
      throw Refusal(std::string("the ") + codec_->name + " archive " + problem, state);
    };
    const bool file_is_over = unread_.empty();
    if (!member_) {
      if (file_is_over) return 0;
      // A tape or a block device pads the last member with zeros. No member starts with one.
      if (unread_.front() == '\0') {
        unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
        is_padded_ = true;
        continue;
      }
      if (is_padded_) refuse("is damaged", sqlstate::kBadFile);
      member_ = codec_->start();
    }
    const Unpacker::Step step = member_->unpack(unread_, out);
    unread_.remove_prefix(step.taken);
    if (step.state == Unpacker::State::kDamaged) refuse("is damaged", sqlstate::kBadFile);
    if (step.state == Unpacker::State::kTooLarge) {
      refuse("has a window past the limit of 128 MiB\nHINT:  Pack it with a smaller one.", sqlstate::kPastLimit);
    }
    if (step.state == Unpacker::State::kEnded) member_.reset();
    if (step.given > 0) return step.given;
    if (file_is_over && member_) refuse("is cut off", sqlstate::kBadFile);
  }
}

}  // namespace zipper::cli
