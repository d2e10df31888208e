// Declares the CSV reader and writer, for the functions of <ndfuse/csv.hpp> to call.
#pragma once

#include <string>
#include <vector>

#include <ndfuse/io/common/saved_array.hpp>
#include <ndfuse/io/csv/options.hpp>
#include <ndfuse/io/file/arguments.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Returns the values as a matrix, and stores the columns' names in `names`.
template <DType Type>
DArray load_csv_array(const InputArgument& input, const LoadCsvOptions& options,
                      std::vector<std::string>& names);

template <class A>
void save_csv_array(const OutputArgument& output, const A& array, const SaveCsvOptions& options);

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED) || !defined(NDFUSE_WITH_CSV)
#include <ndfuse/io/csv/csv_impl.hpp>
#endif
