#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include <ndfuse/csv.hpp>

#include "fuzz.hpp"

namespace {

nd::LoadCsvOptions options_from(unsigned layout, unsigned extras) {
  const auto has = [](unsigned bits, unsigned bit) { return (bits >> bit) % 2 == 1; };
  nd::LoadCsvOptions options;
  options.separator = std::array<std::optional<char>, 4>{std::nullopt, ',', '\t', ' '}[layout % 4];
  options.ragged = has(layout, 6);
  if (has(layout, 2)) {
    options.decimal = ',';
  }
  if (has(layout, 3)) {
    options.header = !has(extras, 6);
  }
  if (const unsigned lines = (layout >> 4U) % 4; lines != 0) {
    options.skip_rows = lines - 1;
  }
  if (has(layout, 7)) {
    options.thousands = '\'';
  }
  if (has(extras, 0)) {
    options.missing = 1;
    options.missing_words = {"?"};
  }
  if (has(extras, 1)) {
    options.columns = {1, has(extras, 2) ? -1 : 3};
  }
  if (has(extras, 3)) {
    options.comment = '\0';
  }
  return options;
}

// What loads must give the same names and text again, once it is saved and loaded.
template <class T>
void round_trip(std::span<const std::byte> text, const nd::LoadCsvOptions& options) {
  nd::CsvTable<T> table;
  try {
    table = nd::load_csv_table<T>(text, options);
  } catch (const nd::Error&) {
    return;
  }
  std::vector<std::byte> first;
  nd::save_csv(first, table.values, {.names = table.names});
  const auto again = nd::load_csv_table<T>(first, {.header = !table.names.empty()});
  std::vector<std::byte> second;
  nd::save_csv(second, again.values, {.names = again.names});
  fuzz::require(first == second && again.names == table.names);
}

}  // namespace

// The first two bytes choose the options and the element type.
void fuzz::run(std::span<const std::byte> input) {
  if (input.size() < 2) {
    return;
  }
  const auto extras = std::to_integer<unsigned>(input[1]);
  constexpr std::array types = {&round_trip<double>, &round_trip<std::int64_t>,
                                &round_trip<nd::float16>, &round_trip<std::complex<float>>};
  types.at((extras >> 4U) % 4)(input.subspan(2),
                               options_from(std::to_integer<unsigned>(input[0]), extras));
}
