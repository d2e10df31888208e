#pragma once

#include <cstddef>

namespace cuda_emulator::detail {

/// Whole pages of memory between two guard pages. Any access while they are closed is a
/// segmentation fault, with or without a sanitizer. They start closed.
class Pages {
 public:
  explicit Pages(std::size_t least_bytes);
  Pages(const Pages&) = delete;
  Pages(Pages&&) = delete;
  Pages& operator=(const Pages&) = delete;
  Pages& operator=(Pages&&) = delete;
  ~Pages();

  [[nodiscard]] std::byte* begin() const { return begin_; }
  [[nodiscard]] std::byte* end() const { return begin_ + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  void open() const;
  void close() const;

  /// Gives the memory back to the system, but keeps its addresses from being reused.
  void discard() const;

 private:
  std::size_t size_;
  std::byte* begin_ = nullptr;
};

}  // namespace cuda_emulator::detail
