// What a bad index does to the launch of a CUDA graph, and how it is reported.
#include <functional>
#include <string>
#include <vector>

#include "graphs.hpp"

namespace capture_test {

using test::Equals;
using test::read;

TEST_CASE("a bad index in a launch touches no other memory, and the next wait reports it") {
  const test::Stream stream;
  const test::Stream unrelated;
  const nd::Cuda place = either_place(stream);
  const Floats buffer = vector_of({-1, 10, 20, 30, -1}, place);
  const Floats table = buffer.slice(nd::range(1, 4));
  const Indices indices = indices_of({2, -3}, place);
  Floats taken;
  auto graph = nd::capture(place, [&] {
    taken = nd::take(table, indices, 0);
    nd::put(table, indices, taken, 0);
  });
  graph.launch();
  CHECK_THAT(read(taken), Equals({2}, {30, 10}));

  for (const nd::index_t bad : {nd::index_t{3}, nd::index_t{-4}, nd::index_t{1} << 40}) {
    indices.slice(0).fill(bad);
    graph.launch();
    nd::synchronize(unrelated.place());
    CHECK_ERROR(nd::synchronize(place), nd::IndexError, "take", std::to_string(bad).c_str(),
                "axis 0 of shape (3)", "CUDA graph");
    CHECK_THAT(read(taken), Equals({2}, {10, 10}));
    CHECK_THAT(read(buffer), Equals({5}, {-1, 10, 20, 30, -1}));
    CHECK(indices.slice(0).item() == bad);
  }
  graph.launch();
  graph = {};
  CHECK_ERROR(read(taken), nd::IndexError, "take", "out of range");
  CHECK_ERROR(
      nd::capture(place, [&] { taken = nd::take(table.slice(nd::range(0, 0)), indices, 0); }),
      nd::IndexError, "take", "any index");
}

// Records write(x, indices) for a matrix of 5 rows, and launches it with bad and good indices in
// turn. A good launch must give what a plain call gives.
template <class T>
void check_bad_launches(const char* operation, nd::index_t count, nd::index_t columns,
                        const std::function<void(const test::Array<T>&, const Indices&)>& write) {
  CAPTURE(operation, count, columns);
  const test::Tensor before = test::filled({5, columns}, 100);
  const test::Array<T> x = nd::full<T>(nd::DDim{5, columns}, 100, nd::Cuda{});
  const test::Array<T> plain = x.clone();
  const Indices indices = indices_of(std::vector<double>(static_cast<std::size_t>(count), 2), {});
  const auto last = indices.slice(count - 1);
  const auto graph = nd::capture({}, [&] { write(x, indices); });

  last.fill(5);
  graph.launch();
  CHECK_ERROR(nd::synchronize(x.place()), nd::IndexError, operation, "index 5", "CUDA graph");
  CHECK_THAT(read(x), Equals(before));

  // The error of a bad launch is still to be reported when the good one runs.
  last.fill(-6);
  graph.launch();
  last.fill(-1);
  graph.launch();
  CHECK_ERROR(nd::synchronize(x.place()), nd::IndexError, operation, "index -6", "CUDA graph");
  write(plain, indices);
  CHECK(read(plain).values != before.values);
  CHECK_THAT(read(x), Equals(read(plain)));
}

TEST_CASE("a launch of a scatter with a bad index writes nothing, and the next launch works") {
  // One entry or several that collide, short runs or a long one, and narrow rows or wide ones.
  for (const nd::index_t count : {1, 3, 300}) {
    for (const nd::index_t columns : {1, 32}) {
      const Floats values = everywhere(7, count * columns, {}).reshape(nd::DDim{count, columns});
      const Indices zero = indices_of({0}, {});
      const auto check = [&](const char* operation, const auto& write) {
        check_bad_launches<float>(operation, count, columns, write);
      };
      check("put", [&](const Floats& x, const Indices& rows) { nd::put(x, rows, values, 0); });
      check("put", [&](const Floats& x, const Indices& rows) { nd::put(x, rows, 0, 0); });
      check("index_add",
            [&](const Floats& x, const Indices& rows) { nd::index_add(x, rows, values, 0); });
      check("index_put",
            [&](const Floats& x, const Indices& rows) { nd::index_put(x, {rows, zero}, 0); });
      check("index_put", [&](const Floats& x, const Indices& rows) {
        nd::index_put(x.transpose(), {zero, rows}, 0);
      });
      check("put_along_axis", [&](const Floats& x, const Indices& rows) {
        nd::put_along_axis(x, rows.unsqueeze(1), values, 0);
      });
      check("scatter_add", [&](const Floats& x, const Indices& rows) {
        nd::scatter_add(x, rows.unsqueeze(1), values, 0);
      });
    }
  }
  // Integers are added atomically.
  check_bad_launches<nd::index_t>("index_add", 3, 2, [](const Indices& x, const Indices& rows) {
    nd::index_add(x, rows, 1, 0);
  });
}

TEST_CASE("a bad index cancels the later scatters of its launch, and not the earlier ones") {
  const test::Stream other;
  const Floats table = vector_of({10, 20}, {});
  const Floats earlier = vector_of({0}, {});
  const Floats later = vector_of({0}, {});
  const Indices zero = indices_of({0}, {});
  const Indices row = indices_of({2}, other.place());
  const auto graph = nd::capture({}, [&] {
    nd::index_add(earlier, zero, 1, 0);
    nd::index_add(later, zero, nd::take(table, row, 0), 0);
  });
  graph.launch();
  graph.launch();
  row.fill(1);
  graph.launch();
  CHECK_ERROR(nd::synchronize(table.place()), nd::IndexError, "take", "index 2");
  CHECK_THAT(read(earlier), Equals({1}, {3}));
  CHECK_THAT(read(later), Equals({1}, {20}));
}

TEST_CASE("a bad index cancels a scatter in a capture that the caller began") {
  const test::Stream stream;
  const nd::Cuda place = stream.place();
  {
    const Floats x = vector_of({1, 2, 3}, place);
    const Indices slots = indices_of({1, 3}, place);
    const CallersGraph graph(place, [&] { nd::put(x, slots, 0, 0); });
    graph.launch();
    CHECK_ERROR(nd::synchronize(place), nd::IndexError, "put", "index 3");
    CHECK_THAT(read(x), Equals({3}, {1, 2, 3}));
    slots.fill(2);
    graph.launch();
    CHECK_THAT(read(x), Equals({3}, {1, 2, 0}));
  }
  nd::empty_cache();
}

}  // namespace capture_test
