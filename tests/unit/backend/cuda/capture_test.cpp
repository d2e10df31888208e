// CUDA graphs: those of nd::capture, and captures that the caller begins.
#include <memory>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include <cuda_runtime.h>

#include "graphs.hpp"
#include "packaging/api/cuda.hpp"

namespace capture_test {

using test::Equals;
using test::read;

TEST_CASE("a graph runs nothing until it is launched, and then reads the elements as they are") {
  const test::Stream stream;
  const nd::Cuda place = either_place(stream);
  const Floats step = vector_of({1, 2}, place);
  const Floats total = vector_of({0, 0}, place);
  const auto graph = nd::capture(place, [&] { total.assign(total + step); });
  CHECK_THAT(read(total), Equals({2}, {0, 0}));
  graph.launch();
  graph.launch();
  step.fill(10);
  graph.launch();
  CHECK_THAT(read(total), Equals({2}, {12, 14}));
  nd::capture(place, [] {}).launch();
}

TEST_CASE("a graph records products and temporaries, and its results outlive it") {
  const test::Stream stream;
  const nd::Cuda place = either_place(stream);
  const Floats x = everywhere(1, 64, place).reshape(nd::DDim{8, 8});
  Floats first;
  Floats last;
  {
    const auto graph = nd::capture(place, [&] {
      first = x + x;
      last = first;
      for (int step = 0; step < 3; ++step) {
        last = nd::matmul(last, x) + x;
      }
    });
    graph.launch();
    CHECK_THAT(read(last), Equals(test::filled({8, 8}, 1097)));
    x.fill(-1);
    graph.launch();
  }
  // This would take the memory, had the graph freed it.
  [[maybe_unused]] const Floats other = everywhere(9, 64, place);
  CHECK(last.place() == place);
  CHECK_THAT(read(first), Equals(test::filled({8, 8}, -2)));
  CHECK_THAT(read(last), Equals(test::filled({8, 8}, 967)));
}

TEST_CASE("a graph records sorts, scans, selections and scatters") {
  const Floats x = vector_of({0, 0, 0, 0}, {});
  const Indices slots = indices_of({1, 0, 1, 1}, {});
  const Floats totals = vector_of({0, 0}, {});
  Floats sums;
  Floats largest;
  const auto graph = nd::capture({}, [&] {
    sums = nd::cumulative_sum(nd::sort(x));
    largest = nd::topk(x, 2).values;
    nd::index_add(totals, slots, x, 0);
  });
  x.assign(vector_of({4, 1, 3, 2}, {}));
  graph.launch();
  graph.launch();
  CHECK_THAT(read(sums), Equals({4}, {1, 3, 6, 10}));
  CHECK_THAT(read(largest), Equals({2}, {4, 3}));
  CHECK_THAT(read(totals), Equals({2}, {2, 18}));
  CHECK_ERROR(nd::capture({}, [&] { sums = nd::masked_select(x, x > 2); }), nd::CudaError,
              "capture", "depends on elements");
}

TEST_CASE("a graph keeps alive the arrays that it uses, and no others") {
  const test::Stream stream;
  const nd::Cuda place = either_place(stream);
  const Floats out = vector_of({0, 0}, place);
  const auto watched = [&](const std::vector<double>& values, std::weak_ptr<Floats>& watcher) {
    const auto owner = std::make_shared<Floats>(vector_of(values, place));
    watcher = owner;
    return Floats(nd::wrap(owner->data(), {2}, owner, place));
  };
  std::weak_ptr<Floats> used;
  std::weak_ptr<Floats> unused;
  nd::CudaGraph graph;
  {
    const Floats wrapped = watched({1, 2}, used);
    [[maybe_unused]] const Floats bystander = watched({0, 0}, unused);
    Floats dropped_inside = vector_of({10, 20}, place);
    const auto earlier_formula = vector_of({100, 200}, place) + vector_of({1000, 2000}, place);
    graph = nd::capture(place, [&] {
      out.assign(wrapped + dropped_inside);
      dropped_inside = Floats();
      out.assign(out + Floats(earlier_formula));
    });
  }
  [[maybe_unused]] const std::vector<Floats> others{everywhere(9, 2, place),
                                                    everywhere(9, 2, place)};
  graph.launch();
  CHECK_THAT(read(out), Equals({2}, {1111, 2222}));
  CHECK(unused.expired());
  CHECK(!used.expired());
  graph = {};
  CHECK(used.expired());
  CHECK_ERROR(graph.launch(), nd::ValueError, "launch", "holds no graph");
}

TEST_CASE("a launch is in order with the streams of the arrays that it uses") {
  const test::Stream stream;
  const test::Stream writer;
  const test::Stream reader;
  const nd::Cuda place = either_place(stream);
  constexpr nd::index_t size = 1 << 16;
  const Floats x = everywhere(0, size, writer.place());
  const Floats y = everywhere(0, size, reader.place());
  const auto graph = nd::capture(place, [&] { y.assign(x + x); });
  x.fill(3);
  graph.launch();
  x.fill(9);
  nd::synchronize(writer.place());
  CHECK_THAT(read(y), Equals(test::filled({size}, 6)));
}

TEST_CASE("each launch draws new numbers, and the first draws those of a plain call") {
  const test::Stream stream;
  const nd::Cuda place = either_place(stream);
  nd::Generator generator(7);
  nd::Generator on_host = generator;
  const nd::DDim shape{5};
  Floats first;
  Floats second;
  const auto graph = nd::capture(place, [&] {
    first = generator.normal<float>(shape, place);
    second = generator.normal<float>(shape, place);
  });
  const auto next_on_host = [&] { return read(on_host.normal<float>(shape).to(place)); };
  std::set<double> seen;
  for (int launch = 0; launch < 4; ++launch) {
    graph.launch();
    for (const Floats& drawn : {first, second}) {
      const test::Tensor values = read(drawn);
      seen.insert(values.values.begin(), values.values.end());
      if (launch == 0) {
        CHECK_THAT(values, Equals(next_on_host()));
      }
    }
  }
  const test::Tensor afterwards = read(generator.normal<float>(shape, place));
  CHECK_THAT(afterwards, Equals(next_on_host()));
  seen.insert(afterwards.values.begin(), afterwards.values.end());
  CHECK(seen.size() == 45);
}

TEST_CASE("what a graph cannot record is an error that leaves the stream usable") {
  const test::Stream stream;
  const nd::Cuda place = either_place(stream);
  const Floats x = vector_of({1, 2}, place);
  const nd::NDArray<float> host = {1, 2};
  const auto twice = nd::capture(place, [&] { x.assign(x + x); });
  const auto after_work = [&](auto mistake) {
    return nd::capture(place, [&] {
      x.assign(x + Floats(x + x));
      static_cast<void>(mistake());
    });
  };
  const char* const cause = "cannot record a wait for the device or a copy";
  CHECK_ERROR(after_work([&] { return x.to(nd::Cpu{}); }), nd::CudaError, "capture", cause);
  CHECK_ERROR(after_work([&] { return host.to(place); }), nd::CudaError, "capture", cause);
  CHECK_ERROR(after_work([&] { nd::synchronize(place); }), nd::CudaError, "capture", cause);
  CHECK_ERROR(after_work([&] { nd::empty_cache(place); }), nd::CudaError, "capture", cause);
  CHECK_ERROR(after_work([&] { twice.launch(); }), nd::CudaError, "capture", "be launched");
  CHECK_ERROR(after_work([&] { return nd::capture(place, [] {}); }), nd::CudaError, "capture",
              "do not nest");
  CHECK_ERROR(after_work([&] { return cudaStreamSynchronize(nd::current_stream(place)); }),
              nd::CudaError, "cuda", "a CUDA graph cannot record");
  CHECK_THROWS_AS(after_work([] { throw std::logic_error("the caller's"); }), std::logic_error);
  CHECK(cudaGetLastError() == cudaSuccess);
  twice.launch();
  CHECK_THAT(read(x + x), Equals({2}, {4, 8}));
}

TEST_CASE("a graph records the caller's own calls on the current stream") {
  const test::Stream stream;
  const nd::Cuda place = either_place(stream);
  const Floats from = vector_of({1, 2}, place);
  const Floats to = vector_of({0, 0}, place);
  const auto graph = nd::capture(place, [&] {
    CHECK(cudaMemcpyAsync(to.data(), from.data(), 2 * sizeof(float), cudaMemcpyDeviceToDevice,
                          nd::current_stream(place)) == cudaSuccess);
  });
  from.fill(5);
  graph.launch();
  CHECK_THAT(read(to), Equals({2}, {5, 5}));
}

TEST_CASE("other threads work and drop arrays while one records") {
  const test::Stream stream;
  const nd::Cuda place = either_place(stream);
  const Floats x = vector_of({1, 2}, place);
  Floats dropped = vector_of({0}, place);
  test::Tensor elsewhere = test::filled({}, 0);
  {
    const auto graph = nd::capture(place, [&] {
      std::thread([&] {
        dropped = Floats();
        elsewhere = read(everywhere(1, 2, {}) + everywhere(2, 2, {}));
      }).join();
      x.assign(x + x);
    });
    graph.launch();
  }
  CHECK_THAT(elsewhere, Equals({2}, {3, 3}));
  CHECK_THAT(read(x), Equals({2}, {2, 4}));
  nd::empty_cache();
}

TEST_CASE("a capture that the caller began takes products, temporaries, draws and indices") {
  const test::Stream stream;
  const nd::Cuda place = stream.place();
  {
    const Floats x = everywhere(1, 64, place).reshape(nd::DDim{8, 8});
    const Indices rows = indices_of({0, 7}, place);
    Floats dropped = everywhere(0, 1, place);
    nd::Generator generator(7);
    Floats y;
    Floats drawn;
    const CallersGraph graph(place, [&] {
      dropped = Floats();
      y = nd::take(nd::matmul(x + x, x), rows, 0);
      drawn = generator.normal<float>(nd::DDim{1}, place);
      CHECK_ERROR(read(y), nd::CudaError, "capture", "cannot record");
    });
    graph.launch();
    const float first_draw = drawn.item();
    x.fill(2);
    graph.launch();
    CHECK_THAT(read(y), Equals(test::filled({2, 8}, 64)));
    CHECK(drawn.item() != first_draw);
    rows.fill(8);
    graph.launch();
    CHECK_ERROR(nd::synchronize(place), nd::IndexError, "take", "index 8");
  }
  nd::empty_cache();
}

}  // namespace capture_test
