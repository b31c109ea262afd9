#include "follow/changes.h"

namespace zipper {
namespace {

bool same_text(const char* left, const char* right) {
  return left == nullptr || right == nullptr ? left == right : strcmp(left, right) == 0;
}

}  // namespace

void Changes::close() {
  if (rest_ != nullptr) BufFileClose(std::exchange(rest_, nullptr));
}

int32 Changes::place_of(ChangedHeap heap) {
  const auto place = static_cast<int32>(std::ranges::find(heaps_, heap) - heaps_.begin());
  if (place == std::ssize(heaps_)) heaps_.push_back(heap);
  return place;
}

int32 Changes::place_of(const Author& author) {
  constexpr int32 kRecentAuthors = 8;
  const auto count = static_cast<int32>(authors_.size());
  for (int32 place = count - 1; place >= std::max(0, count - kRecentAuthors); --place) {
    const Author& known = authors_[place];
    if (known.role == author.role && known.is_restricted == author.is_restricted &&
        same_text(known.search_path, author.search_path) && same_text(known.actor, author.actor) &&
        same_text(known.note, author.note)) {
      return place;
    }
  }
  const auto keep = [&](const char* text) { return text != nullptr ? MemoryContextStrdup(context_, text) : nullptr; };
  authors_.push_back(
      {author.role, author.is_restricted, keep(author.search_path), keep(author.actor), keep(author.note)});
  return count;
}

void Changes::seek(int64 index) const {
  if (BufFileSeek(rest_, 0, (index - std::ssize(first_)) * static_cast<int64>(sizeof(Change)), SEEK_SET) != 0) {
    ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in the temporary file of a followed table"));
  }
}

void Changes::push_back(Change change) {
  if (size_ == std::ssize(first_) && *room_ > 0) {
    first_.push_back(change);
    --*room_;
  } else {
    if (rest_ == nullptr) {
      // The file outlasts the statement and its savepoint.
      ResourceOwner outer = std::exchange(CurrentResourceOwner, TopTransactionResourceOwner);
      rest_ = in_context(context_, [] { return BufFileCreateTemp(false); });
      CurrentResourceOwner = outer;
    }
    seek(size_);
    BufFileWrite(rest_, &change, sizeof(change));
  }
  ++size_;
}

void Changes::truncate(int64 size) {
  Assert(size <= size_);
  size_ = size;
  if (size >= std::ssize(first_)) return;
  *room_ += std::ssize(first_) - size;
  first_.truncate(size);
}

Change Changes::operator[](int64 index) const {
  Assert(index < size_);
  if (index < std::ssize(first_)) return first_[index];
  seek(index);
  Change change{};
  if (BufFileRead(rest_, &change, sizeof(change)) != sizeof(change)) {
    ereport(ERROR, errcode_for_file_access(), errmsg("could not read the temporary file of a followed table"));
  }
  return change;
}

}  // namespace zipper
