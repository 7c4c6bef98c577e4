// Pooled bytes.
#pragma once

#include <cstring>
#include <string_view>
#include <utility>

namespace bora::internal {

/// Owns bytes from a process-wide pool, to which any thread may return them. Capacities up to
/// `kMaxPooled` are powers of two, and the pool keeps at most 8 MiB of the largest and 1 MiB of each other.
class Buffer {
 public:
  static constexpr std::size_t kMinCapacity = 256;
  static constexpr std::size_t kMaxPooled = std::size_t{64} << 10U;

  Buffer() = default;
  explicit Buffer(std::size_t minCapacity);
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer{std::move(other)}.swap(*this);
    return *this;
  }
  ~Buffer() {
    if (begin_ != nullptr) release();
  }

  [[nodiscard]] std::string_view bytes() const { return {begin_, next_}; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(next_ - begin_); }
  [[nodiscard]] std::size_t capacity() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] std::size_t room() const { return static_cast<std::size_t>(end_ - next_); }

  /// Moves to a larger buffer if there is less room than this.
  void reserve(std::size_t extra);

  /// Appending needs room.
  void append(std::string_view data) {
    char* const start = std::exchange(next_, next_ + data.size());
    std::memcpy(start, data.data(), data.size());
  }
  template <class Plain>
  void appendRaw(Plain value) {
    append({reinterpret_cast<const char*>(&value), sizeof value});
  }
  /// For a caller that writes into the room by itself.
  [[nodiscard]] char* next() const { return next_; }
  void advanceTo(char* next) { next_ = next; }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(next_, other.next_);
    std::swap(end_, other.end_);
  }
  void release() noexcept;

  char* begin_ = nullptr;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace bora::internal
