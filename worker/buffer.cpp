#include "worker/buffer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

namespace bora::internal {
namespace {

/// Queues of the largest buffers fill and empty by megabytes, and memory that is given back comes again page by page.
constexpr std::size_t mostIdleBytes(std::size_t capacity) {
  return std::size_t{capacity == Buffer::kMaxPooled ? 8U : 1U} << 20U;
}

/// Idle buffers of one size, linked through their first bytes.
struct FreeList {
  std::mutex mutex;
  char* first = nullptr;
  std::size_t bytes = 0;
};

FreeList& freeListFor(std::size_t capacity) {
  static constinit std::array<FreeList, std::countr_zero(Buffer::kMaxPooled) + 1> lists;
  return lists[static_cast<std::size_t>(std::countr_zero(capacity))];
}

}  // namespace

Buffer::Buffer(std::size_t minCapacity) {
  std::size_t capacity = minCapacity;
  if (capacity <= kMaxPooled) {
    capacity = std::bit_ceil(std::max(capacity, kMinCapacity));
    FreeList& list = freeListFor(capacity);
    const std::lock_guard lock{list.mutex};
    if (list.first != nullptr) {
      begin_ = list.first;
      std::memcpy(static_cast<void*>(&list.first), begin_, sizeof list.first);
      list.bytes -= capacity;
    }
  }
  if (begin_ == nullptr) begin_ = new char[capacity];
  next_ = begin_;
  end_ = begin_ + capacity;
}

void Buffer::release() noexcept {
  if (capacity() <= kMaxPooled) {
    FreeList& list = freeListFor(capacity());
    const std::lock_guard lock{list.mutex};
    if (list.bytes < mostIdleBytes(capacity())) {
      std::memcpy(begin_, static_cast<const void*>(&list.first), sizeof list.first);
      list.first = begin_;
      list.bytes += capacity();
      return;
    }
  }
  delete[] begin_;
}

void Buffer::reserve(std::size_t extra) {
  if (room() >= extra) return;
  Buffer larger{size() + extra};
  if (size() > 0) larger.append(bytes());
  swap(larger);
}

}  // namespace bora::internal
