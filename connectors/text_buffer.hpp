// Text that is written in place.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace bora::internal {

/// Unlike a string, it lends out room past its end without clearing it first.
class TextBuffer {
 public:
  [[nodiscard]] std::string_view view() const { return {storage_.data(), size_}; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// The end of the text, where there is now room for `bytes`. They count once `extendTo` says so.
  [[nodiscard]] char* room(std::size_t bytes) {
    if (bytes > storage_.size() - size_) [[unlikely]] {
      storage_.resize(std::max(size_ + bytes, 2 * storage_.size()));
    }
    return storage_.data() + size_;
  }
  void extendTo(const char* end) { size_ = static_cast<std::size_t>(end - storage_.data()); }

  void append(char byte) {
    *room(1) = byte;
    ++size_;
  }
  void append(std::string_view text) { size_ += text.copy(room(text.size()), text.size()); }
  void truncate(std::size_t size) { size_ = size; }

 private:
  std::string storage_;
  std::size_t size_ = 0;
};

}  // namespace bora::internal
