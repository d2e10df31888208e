// CSV files of numbers. This header needs fast_float: link ndfuse::csv.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/io/csv/reader.hpp>
#include <ndfuse/io/csv/writer.hpp>
#include <ndfuse/ndfuse.hpp>

namespace ndfuse {

template <class T>
struct CsvTable {
  std::vector<std::string> names;  ///< One for each column of `values`, or none without a header.
  NDArray<T, Dim<2>> values;
};

inline namespace NDFUSE_BUILD {

/// As `load_csv`, with the names of the columns.
///
///     const auto [names, values] = nd::load_csv_table<float>("x.csv");
template <detail::Element T = double, detail::Input Source>
[[nodiscard]] CsvTable<T> load_csv_table(Source&& input, const LoadCsvOptions& options = {}) {
  auto source = detail::open_input("load_csv", input);
  detail::CsvReader reader(source, options, {dtype_of<T>, &detail::parse_field<T>});
  const DArray values = reader.read();
  if constexpr (std::derived_from<std::remove_reference_t<Source>, std::istream>) {
    // A stream that cannot seek fails here, so that nobody reads on from the middle of a row.
    if (reader.read_ahead() != 0) {
      input.seekg(-reader.read_ahead(), std::ios::cur);
    }
  }
  return {reader.names(), values.as<T, Dim<2>>()};
}

/// Loads a table of numbers, in any locale. The result has rank 2, even for one row or column.
/// The separator, the decimal mark, a title and a header are found, unless the options give them.
///
///     nd::NDArray<float> x = nd::load_csv<float>("x.csv", {.columns = {"width", "height"}});
///
/// The input is a path, a `std::istream` or a `std::span<const std::byte>`.
///
/// Throws IoError, with the line and the column, for text that has no reading as a table or has
/// two; TypeError for a number that `T` cannot hold; and ValueError for a bad option.
template <detail::Element T = double, detail::Input Source>
[[nodiscard]] NDArray<T, Dim<2>> load_csv(Source&& input, const LoadCsvOptions& options = {}) {
  return ndfuse::load_csv_table<T>(input, options).values;
}

/// Saves a matrix, or a vector as one column, in digits that read back exactly.
///
///     nd::save_csv("x.csv", x, {.names = {"width", "height"}});
///
/// The output is a path, a `std::ostream` or a `std::vector<std::byte>`. Throws ShapeError for a
/// rank above 2 or the wrong number of names; and IoError if the file cannot be written, and then
/// leaves any old file whole.
template <detail::Output Target, detail::Savable X>
void save_csv(Target&& output, const X& x, const SaveCsvOptions& options = {}) {
  const auto array = detail::for_saving(x);
  detail::CsvWriter writer(array.shape(), options);
  auto sink = detail::open_output("save_csv", output);
  writer.write(sink, array);
  sink.commit();
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#include <ndfuse/core/restore_macros.hpp>
