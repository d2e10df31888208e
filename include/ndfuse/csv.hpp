// CSV files of numbers. This header needs fast_float: link ndfuse::csv.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/io/csv/csv.hpp>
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
  std::vector<std::string> names;
  const DArray values =
      detail::load_csv_array<dtype_of<T>>(detail::input_argument(input), options, names);
  return {std::move(names), values.as<T, Dim<2>>()};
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
  detail::save_csv_array(detail::output_argument(output), detail::for_saving(x), options);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#include <ndfuse/core/restore_macros.hpp>
