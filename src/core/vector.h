// A growable array that an error may jump over: it has no destructor, and its memory belongs to the host's arena.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

namespace zipper::core {

// The host supplies these three: memory contexts in the server, a plain pool in the unit tests.
void* current_arena();
void* allocate(void* arena, std::size_t bytes);
void release(void* memory);

// Copies share their elements, so only one of them may go on growing.
template <typename T>
class Vector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  void push_back(T item) {
    if (size_ == capacity_) grow();
    items_[size_++] = item;
  }
  void insert(std::size_t index, T item) {
    push_back(item);
    std::rotate(begin() + index, end() - 1, end());
  }
  template <typename IsGone>
  void erase_if(const IsGone& is_gone) {
    size_ = std::remove_if(begin(), end(), is_gone) - begin();
  }
  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) const { return items_[index]; }
  T& front() const { return items_[0]; }
  T& back() const { return items_[size_ - 1]; }
  T* data() const { return items_; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }

 private:
  void grow() {
    capacity_ = capacity_ == 0 ? 4 : capacity_ * 2;
    T* grown = static_cast<T*>(allocate(arena_, capacity_ * sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
    if (items_ != nullptr) {
      std::memcpy(static_cast<void*>(grown), items_, size_ * sizeof(T));  // NOLINT(bugprone-sizeof-expression)
      release(items_);
    }
    items_ = grown;
  }

  void* arena_ = current_arena();
  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace zipper::core
