// An unsigned argument that has wrapped around is an error, even where any signed value is allowed.
#include <cstddef>
#include <vector>

#include "support/arrays.hpp"

TEST_CASE("an unsigned argument beyond index_t is an error") {
  const std::size_t one = 1;
  const std::size_t wrapped = one - 2;
  const auto x = test::array({2, 2}, {1, 2, 3, 4});
  const std::vector<std::size_t> list = {wrapped};

  CHECK_ERROR(nd::roll(x, wrapped), nd::IndexError, "index_t", "18446744073709551615", "-1");
  CHECK_THROWS_AS(nd::roll(x, wrapped, 0), nd::IndexError);
  CHECK_THROWS_AS(nd::roll(x, {one, wrapped}, {0, 1}), nd::IndexError);
  CHECK_THROWS_AS(nd::roll(x, list, 0), nd::IndexError);
  CHECK_THROWS_AS(nd::range(wrapped, nd::none), nd::IndexError);
  CHECK_THROWS_AS(nd::range(0, wrapped), nd::IndexError);
  CHECK_THROWS_AS(nd::range(wrapped), nd::IndexError);
  CHECK_THROWS_AS(nd::range(nd::none, nd::none, wrapped), nd::IndexError);
  CHECK_THROWS_AS(nd::tril(x, wrapped), nd::IndexError);
  CHECK_THROWS_AS(nd::diagonal(x, wrapped), nd::IndexError);
  CHECK_THROWS_AS(nd::DiffOptions{.n = wrapped}, nd::IndexError);
  CHECK_THROWS_AS(nd::SortOptions{.axis = wrapped}, nd::IndexError);
  CHECK_THROWS_AS(nd::make_dim(wrapped), nd::IndexError);
  CHECK_THROWS_AS(x.reshape({wrapped}), nd::IndexError);
  CHECK_THROWS_AS(nd::wrap(x.data(), {one}, {wrapped}, x.place()), nd::IndexError);

  CHECK_THAT(test::read(nd::roll(x, one)), test::Equals({2, 2}, {4, 1, 2, 3}));
}
