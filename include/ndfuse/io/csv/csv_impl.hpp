// Loads and saves whole CSV files.
#pragma once

#include <ios>
#include <string>
#include <vector>

#include <ndfuse/io/csv/csv.hpp>  // NOLINT(misc-header-include-cycle)
#include <ndfuse/io/csv/reader.hpp>
#include <ndfuse/io/csv/writer.hpp>
#include <ndfuse/io/file/input.hpp>
#include <ndfuse/io/file/output.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// It stays out of line, so that all dtypes share one copy of the reader.
NDFUSE_NOINLINE inline DArray read_csv(const InputArgument& input, const LoadCsvOptions& options,
                                       const CsvFieldParser& parser,
                                       std::vector<std::string>& names) {
  return with_source("load_csv", input, [&](ByteSource& source) {
    CsvReader reader(source, options, parser);
    DArray values = reader.read();
    // A stream that cannot seek fails here, so that nobody reads on from the middle of a row.
    if (input.medium == Medium::stream && reader.read_ahead() != 0) {
      input.stream->seekg(-reader.read_ahead(), std::ios::cur);
    }
    names = reader.names();
    return values;
  });
}

template <DType Type>
DArray load_csv_array(const InputArgument& input, const LoadCsvOptions& options,
                      std::vector<std::string>& names) {
  return read_csv(input, options, {Type, &parse_field<element_type_t<Type>>}, names);
}

template <class A>
void save_csv_array(const OutputArgument& output, const A& array, const SaveCsvOptions& options) {
  CsvWriter writer(array.shape(), options);
  with_sink("save_csv", output, [&](ByteSink& sink) { writer.write(sink, array); });
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
