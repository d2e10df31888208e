// Gathers and scatters.
#include "formula.hpp"

namespace bench {
namespace {

void define_indexing() {
  define<float, std::int64_t>(
      "take_rows", [](const auto& table, const auto& rows) { return nd::take(table, rows, 0); });

  define<float, std::int64_t, float>("add_to_rows",
                                     [](const auto& table, const auto& rows, const auto& updates) {
                                       auto result = table.clone();
                                       nd::index_add(result, rows, updates, 0);
                                       return result;
                                     });

  define<std::int64_t>("bincount", [](const auto& x) { return nd::bincount(x); });
}

const OnLoad on_load(define_indexing);

}  // namespace
}  // namespace bench
