// A default-constructed array has size 0, and a write to it is an error and not silently lost.
#include <map>
#include <string>
#include <utility>

#include "support/arrays.hpp"

namespace unbound_writes {

struct Clear {
  NDFUSE_FN void operator()(float& x) const { x = 0; }
};

}  // namespace unbound_writes

TEST_CASE("a write to a default-constructed array is an error") {
  std::map<std::string, test::Array<float>> totals;
  CHECK_ERROR(totals["b"] += 1.0, nd::ShapeError, "add", "default-constructed");

  const test::Array<float> unbound;
  const auto one = test::array({1}, {1});
  CHECK(unbound.size() == 0);
  CHECK_ERROR(unbound.fill(1), nd::ShapeError, "fill", "default-constructed");
  CHECK_ERROR(unbound.assign(one), nd::ShapeError, "assign", "default-constructed");
  CHECK_ERROR(unbound.slice(nd::all).fill(1), nd::ShapeError, "fill", "default-constructed");
  CHECK_ERROR(nd::put(unbound, test::array<nd::index_t>({0}, {}), one, 0), nd::ShapeError, "put",
              "default-constructed");
  CHECK_ERROR(nd::for_each(unbound_writes::Clear{}, unbound), nd::ShapeError, "for_each",
              "default-constructed");
  CHECK_ERROR((test::Array<float, nd::Dim<2>>().fill(1)), nd::ShapeError, "fill",
              "default-constructed");
  CHECK_ERROR(nd::DArray().fill(1), nd::ShapeError, "fill", "default-constructed");

  auto moved = one.clone();
  const auto kept = std::move(moved);
  // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  CHECK_ERROR(moved.fill(1), nd::ShapeError, "fill", "moved from");
}

TEST_CASE("an array that was made with no elements can be written") {
  const auto empty = test::array({3, 0}, {});
  CHECK_NOTHROW(empty.transpose() += 1.0);
  CHECK_NOTHROW(empty.reshape({0}).fill(1));
  CHECK_NOTHROW(test::Array<float>().clone().fill(1));
  CHECK_NOTHROW(nd::wrap(empty.data(), {0}, {0}, empty.place()).fill(1));
  CHECK_NOTHROW(nd::as_elements<nd::Vec<float, 3>>(empty.transpose()).fill(1));
}
