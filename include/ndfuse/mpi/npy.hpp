// One ordinary .npy file, of which each rank reads or writes its own rows. The ranks must see the
// same file at the same path.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

#include <ndfuse/io/npy/npy_impl.hpp>
#include <ndfuse/mpi/distribute.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Some rows of a file's array, read as if the file held no others. In C order they are one strip of
// the file. In Fortran order they are a strip of each column:
//
//   file     . . a b . . . c d . . . e f .
//   source   a b c d e f
class RowsOfFile final : public ByteSource {
 public:
  // The file is at its first element.
  RowsOfFile(InputFile& file, const NpyHeader& header, index_t start, index_t count)
      : ByteSource(file.label()), file_(file) {
    const index_t item_size = itemsize(header.type.dtype);
    const index_t row_bytes = product(with_rows(header.shape, 1)) * item_size;
    const index_t step = header.fortran_order ? item_size : row_bytes;
    first_ = file.position() + to_size(start * step);
    strip_ = to_size(count * step);
    stride_ = to_size(header.shape[0] * step);
    size_ = to_size(count * row_bytes);
  }

  std::uint64_t available(std::uint64_t wanted) override { return smaller(wanted, size_ - done_); }

  std::size_t read_some(void* destination, std::size_t count) override {
    count = static_cast<std::size_t>(available(count));
    for (std::size_t copied = 0; copied < count;) {
      const auto part =
          static_cast<std::size_t>(smaller<std::uint64_t>(count - copied, strip_ - done_ % strip_));
      file_.seek(first_ + done_ / strip_ * stride_ + done_ % strip_);
      file_.read(static_cast<std::byte*>(destination) + copied, part);
      copied += part;
      done_ += part;
    }
    return count;
  }

  void verify() override { file_.verify(); }

 private:
  InputFile& file_;
  std::uint64_t first_;
  std::uint64_t strip_;
  std::uint64_t stride_;
  std::uint64_t size_;
  std::uint64_t done_ = 0;
};

// Writes into a file that another rank has created, from a position on.
class PartOfFile final : public ByteSink {
 public:
  PartOfFile(const std::string& label, const NativePath& path, index_t position)
      : file_(FileHandle::open(write_failure(label), path, O_WRONLY)) {
    file_.seek(position, SEEK_SET);
  }

  void write(const void* bytes, std::size_t count) override { file_.write(bytes, count); }

  // Another machine renames the file, so these bytes must have left this one.
  void commit() override {
    file_.sync();
    file_.close();
  }

 private:
  FileHandle file_;
};

// Rank 0 creates a temporary file, all write their rows into it, and rank 0 puts it in place.
template <class A>
void save_rows(const RowSplit& split, const NativePath& path, const A& rows, const DDim& shape,
               index_t start, bool writes) {
  constexpr const char* name = "save_npy";
  Communicator& ranks = split.ranks();
  const DType dtype = DArray(rows).dtype();
  const std::string header = format_npy_header({{dtype}, false, shape}, name);
  CallSignature call(name);
  split.sign(call.add_text(header).add_shape(shape));

  constexpr std::size_t longest_path = 4096;
  NativePath::value_type temporary[longest_path] = {};
  std::unique_ptr<OutputFile<>> file;
  if (ranks.rank == 0) {
    file = std::make_unique<OutputFile<>>(name, path, WriteOrder::seeking);
    file->write(header.data(), header.size());
    std::filesystem::absolute(file->temporary_path()).native().copy(temporary, longest_path - 1);
  }
  agree(ranks, call);
  MPI_Bcast(temporary, sizeof temporary, MPI_BYTE, 0, ranks.handle);

  if (writes && rows.size() != 0) {
    const index_t skipped = start == 0 ? 0 : product(with_rows(shape, start)) * itemsize(dtype);
    PartOfFile part(file_label(name, path), temporary, to_index(header.size()) + skipped);
    write_elements(part, rows);
    part.commit();
  }
  agree(ranks, call);
  if (file) {
    file->commit();
  }
  agree(ranks, call);
}

}  // namespace detail::inline NDFUSE_BUILD

namespace mpi::inline NDFUSE_BUILD {

/// Loads a .npy file as nd::load_npy does, split evenly. It is collective.
template <class T, class D = DDim, detail::PathOrString Path>
[[nodiscard]] Sharded<T, D> load_npy(MPI_Comm communicator, Path&& path) {
  static_assert(!detail::Compound<T>, "ndfuse: load the numbers, and then use nd::as_elements");
  constexpr const char* name = "load_npy";
  const auto ranks = detail::communicator_of(name, communicator);
  return detail::collectively(*ranks, name, [&] {
    const detail::WantedArray wanted{dtype_of<T>, D::static_rank,
                                     &detail::converter_to<std::remove_const_t<T>>};
    detail::InputFile file(name, detail::native_path(path));
    detail::NpyHeader header = detail::read_npy_header(file);
    detail::require_rank(file.label(), header.shape, &wanted);
    detail::require_rows(name, header.shape);
    const auto call = detail::signature_for<std::remove_const_t<T>>(name).add_shape(header.shape);

    const auto split = detail::RowSplit::even(ranks, header.shape[0]);
    detail::RowsOfFile source(file, header, split.own_start(), split.own_count());
    header.shape[0] = split.own_count();
    const auto own = detail::read_npy_elements(source, header, &wanted).template as<T, D>();
    detail::agree(*ranks, call);
    return detail::shards_of(name, split, own);
  });
}

/// Saves the whole array to the path that rank 0 gives, in C order. It is collective. If any rank
/// fails, all throw, and an old file stays whole.
template <detail::PathOrString Path, detail::ShardedExpression X>
void save_npy(Path&& path, const X& x) {
  detail::Communicator& ranks = detail::split_of(x).ranks();
  detail::collectively(ranks, "save_npy", [&] {
    const auto rows = detail::for_saving(detail::shard_of(x).array());
    const DDim shape =
        x.is_replicated() ? DDim(rows.shape()) : detail::with_rows(DDim(rows.shape()), x.shape(0));
    detail::save_rows(detail::split_of(x), detail::native_path(path), rows, shape, x.offset(),
                      !x.is_replicated() || ranks.rank == 0);
  });
}

}  // namespace mpi::inline NDFUSE_BUILD

using mpi::save_npy;

}  // namespace ndfuse
