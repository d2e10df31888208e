// Collects the values of a CSV file while it is read, when its numbers of rows and columns are not
// yet known.
#pragma once

#include <cstddef>
#include <vector>

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/csv/missing.hpp>
#include <ndfuse/io/file/byte_queue.hpp>

namespace ndfuse::detail {

class CsvValueBuffer {
 public:
  explicit CsvValueBuffer(DType dtype) : dtype_(dtype) {}

  [[nodiscard]] index_t rows() const { return rows_; }

  /// Sets the number of values in the rows that follow. It may only grow.
  void set_columns(std::size_t columns) { runs_.push_back({rows_, columns}); }

  /// Returns room for the next values of the current row. It is valid until the next call.
  std::byte* extend_row(std::size_t bytes) {
    if (bytes > latest_.size() - latest_size_) {
      flush();
      latest_.resize(larger(larger(bytes, latest_.size()), std::size_t{4096}));
    }
    latest_size_ += bytes;
    return latest_.data() + (latest_size_ - bytes);
  }

  void end_row() { ++rows_; }

  /// Moves the first `rows` rows into a matrix, and pads the narrower ones with missing values.
  /// Call it only once.
  DArray take(index_t rows, const CsvMissing& missing) {
    flush();
    const std::size_t size = facts_of(dtype_).size;
    const std::size_t columns = runs_.back().columns;
    const std::size_t row_bytes = columns * size;
    const index_t bytes = rows * to_index(row_bytes);
    const Buffer buffer = bytes == 0 ? Buffer{} : allocate_host(bytes);
    auto* next = static_cast<std::byte*>(buffer.data);
    index_t row = 0;
    for (std::size_t index = 0; index + 1 < runs_.size(); ++index) {
      for (; row < smaller(rows, runs_[index + 1].first_row); ++row, next += row_bytes) {
        const std::size_t stored = bytes_.pop(next, runs_[index].columns * size);
        for (std::size_t offset = stored; offset < row_bytes; offset += size) {
          missing.fill(next + offset);
        }
      }
    }
    bytes_.pop(next, to_size(rows - row) * row_bytes);
    return host_array(dtype_, buffer, make_ddim({rows, columns}), true);
  }

 private:
  // A run of consecutive rows that have the same width.
  struct RowRun {
    index_t first_row;
    std::size_t columns;
  };

  void flush() {
    bytes_.push(latest_.data(), latest_size_);
    latest_size_ = 0;
  }

  DType dtype_;
  ByteQueue<> bytes_;
  std::vector<std::byte> latest_;  // Collects short rows, to push them in bulk.
  std::size_t latest_size_ = 0;
  std::vector<RowRun> runs_;
  index_t rows_ = 0;
};

}  // namespace ndfuse::detail
