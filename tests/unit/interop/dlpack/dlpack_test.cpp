// DLPack on the host. The tensors that come in are written out by hand, as another library would.
#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include <catch2/catch_template_test_macros.hpp>

#include <ndfuse/dlpack.hpp>

#include "support/matchers.hpp"

namespace nd = ndfuse;

namespace {

using Numbers = std::vector<std::int64_t>;

// A producer of a (2, 3) tensor of the floats from 0, which counts the calls of its deleter.
template <class Managed>
struct Foreign {
  Foreign() {
    managed.dl_tensor = {memory, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 0};
    managed.manager_ctx = &deletions;
    managed.deleter = [](Managed* self) { ++*static_cast<int*>(self->manager_ctx); };
    if constexpr (std::same_as<Managed, DLManagedTensorVersioned>) {
      managed.version = {1, 0};
    }
  }

  DLTensor* operator->() { return &managed.dl_tensor; }
  nd::DArray take() { return nd::from_dlpack(&managed); }

  float memory[8] = {0, 1, 2, 3, 4, 5, 6, 7};
  std::int64_t shape[2] = {2, 3};
  std::int64_t strides[2] = {3, 1};
  int deletions = 0;
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): set when built.
};

template <class Managed>
auto deleting(Managed* managed) {
  const auto deleter = [](Managed* self) { self->deleter(self); };
  return std::unique_ptr<Managed, decltype(deleter)>(managed);
}

Numbers numbers_in(const nd::DArray& array) {
  const auto typed = array.as<const float>();
  Numbers numbers;
  for (const float value : typed) {
    numbers.push_back(static_cast<std::int64_t>(value));
  }
  return numbers;
}

Numbers shape_in(const DLTensor& tensor) { return {tensor.shape, tensor.shape + tensor.ndim}; }

Numbers strides_in(const DLTensor& tensor) {
  return {tensor.strides, tensor.strides + tensor.ndim};
}

template <class T>
void check_dlpack_type(int code, int bits) {
  CAPTURE(nd::dtype_of<T>);
  T element{};
  DLManagedTensorVersioned* const tensor = nd::to_dlpack(nd::wrap(&element, {1}));
  CHECK(tensor->dl_tensor.dtype.code == code);
  CHECK(tensor->dl_tensor.dtype.bits == bits);
  CHECK(tensor->dl_tensor.dtype.lanes == 1);
  CHECK(nd::from_dlpack(tensor).dtype() == nd::dtype_of<T>);
}

}  // namespace

TEMPLATE_TEST_CASE("a DLPack tensor is viewed where it lies", "", DLManagedTensorVersioned,
                   DLManagedTensor) {
  Foreign<TestType> tensor;
  SECTION("and written") {
    const nd::DArray array = tensor.take();
    CHECK(array.data() == tensor.memory);
    CHECK(array.place() == nd::Cpu{});
    array.as<float>()(1, 2) = 9;
    CHECK(tensor.memory[5] == 9);
  }
  SECTION("null strides are row-major") {
    tensor->strides = nullptr;
    CHECK(numbers_in(tensor.take().transpose()) == Numbers{0, 3, 1, 4, 2, 5});
  }
  SECTION("the offset counts bytes") {
    tensor->byte_offset = 4;
    CHECK(numbers_in(tensor.take()) == Numbers{1, 2, 3, 4, 5, 6});
  }
  SECTION("strides may be negative") {
    tensor->data = tensor.memory + 5;
    tensor.strides[0] = 1;
    tensor.strides[1] = -2;
    const nd::DArray array = tensor.take();
    CHECK(numbers_in(array) == Numbers{5, 3, 1, 6, 4, 2});
    CHECK(array.is_writable());
  }
  SECTION("rank 0 needs no shape") {
    tensor->ndim = 0;
    tensor->shape = nullptr;
    tensor->strides = nullptr;
    tensor->byte_offset = 8;
    CHECK(numbers_in(tensor.take()) == Numbers{2});
  }
  SECTION("an empty tensor needs no data") {
    tensor->data = nullptr;
    tensor.shape[0] = 0;
    tensor.strides[1] = 0;
    const nd::DArray array = tensor.take();
    CHECK(array.as<float>().shape() == nd::DDim{0, 3});
  }
  SECTION("pinned memory is the host's") {
    tensor->device.device_type = kDLCUDAHost;
    CHECK(tensor.take().place() == nd::Cpu{});
  }
  SECTION("a program with no CUDA can hold device memory") {
    tensor->device = {kDLCUDAManaged, 1};
    CHECK(tensor.take().place() == nd::Cuda{1});
  }
  CHECK(tensor.deletions == 1);
}

TEMPLATE_TEST_CASE("a DLPack deleter runs when the last view goes, unless it is null", "",
                   DLManagedTensorVersioned, DLManagedTensor) {
  Foreign<TestType> tensor;
  nd::DArray row = tensor.take().slice(1);
  DLManagedTensorVersioned* const passed_on = nd::to_dlpack(row);
  row = {};
  CHECK(tensor.deletions == 0);
  passed_on->deleter(passed_on);
  CHECK(tensor.deletions == 1);

  tensor.managed.deleter = nullptr;
  CHECK(tensor.take().size() == 6);
  CHECK(tensor.deletions == 1);
}

TEMPLATE_TEST_CASE("a DLPack tensor that is refused is deleted once", "", DLManagedTensorVersioned,
                   DLManagedTensor) {
  Foreign<TestType> tensor;
  SECTION("lanes") {
    tensor->dtype.lanes = 4;
    CHECK_ERROR(tensor.take(), nd::TypeError, "from_dlpack", "4 lanes");
  }
  SECTION("a bool of one bit") {
    tensor->dtype = {kDLBool, 1, 1};
    CHECK_ERROR(tensor.take(), nd::TypeError, "from_dlpack", "code 6", "1 bits");
  }
  SECTION("another kind of device") {
    tensor->device.device_type = kDLMetal;
    CHECK_ERROR(tensor.take(), nd::TypeError, "from_dlpack", "device type 8");
  }
  SECTION("misaligned data") {
    tensor->byte_offset = 2;
    CHECK_ERROR(tensor.take(), nd::ValueError, "from_dlpack", "aligned", "float32");
  }
  SECTION("null data") {
    tensor->data = nullptr;
    CHECK_ERROR(tensor.take(), nd::ValueError, "from_dlpack", "null", "(2, 3)");
  }
  SECTION("a null shape") {
    tensor->shape = nullptr;
    CHECK_ERROR(tensor.take(), nd::ValueError, "from_dlpack", "null shape");
  }
  SECTION("too many axes") {
    tensor->ndim = 13;
    CHECK_ERROR(tensor.take(), nd::ShapeError, "from_dlpack", "rank 13");
  }
  SECTION("a negative extent") {
    tensor.shape[1] = -3;
    CHECK_ERROR(tensor.take(), nd::ShapeError, "from_dlpack", "(2, -3)");
  }
  SECTION("strides that overflow") {
    tensor.strides[0] = std::numeric_limits<std::int64_t>::min();
    CHECK_ERROR(tensor.take(), nd::ShapeError, "from_dlpack", "strides");
  }
  CHECK(tensor.deletions == 1);
}

TEST_CASE("from_dlpack takes any minor version, and no other major one") {
  Foreign<DLManagedTensorVersioned> tensor;
  tensor.managed.version = {1, 99};
  CHECK(tensor.take().size() == 6);

  tensor.managed.version = {2, 0};
  tensor->dtype.lanes = 4;
  CHECK_ERROR(tensor.take(), nd::ValueError, "from_dlpack", "DLPack 2.0");
  CHECK(tensor.deletions == 2);

  DLManagedTensor* const null = nullptr;
  CHECK_ERROR(nd::from_dlpack(null), nd::ValueError, "from_dlpack", "null");
}

TEST_CASE("a DLPack tensor is read-only if it says so, or if its elements overlap") {
  Foreign<DLManagedTensorVersioned> tensor;
  SECTION("the flag") { tensor.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY; }
  SECTION("a broadcast") { tensor.strides[0] = 0; }
  SECTION("sliding windows") { tensor.strides[0] = 1; }
  const nd::DArray array = tensor.take();
  CHECK_FALSE(array.is_writable());
  CHECK(deleting(nd::to_dlpack(array))->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK_ERROR(nd::to_dlpack_legacy(array), nd::TypeError, "to_dlpack_legacy", "read-only");
}

TEST_CASE("to_dlpack describes a view") {
  float memory[6] = {};
  const auto matrix = nd::wrap(memory, {2, 3});
  const auto reverse = nd::range(nd::none, nd::none, -1);

  const auto tensor = deleting(nd::to_dlpack(matrix.slice(reverse).transpose()));
  CHECK(tensor->version.major == 1);
  CHECK(tensor->flags == 0);
  CHECK(tensor->dl_tensor.data == memory + 3);
  CHECK(tensor->dl_tensor.byte_offset == 0);
  CHECK(tensor->dl_tensor.device.device_type == kDLCPU);
  CHECK(shape_in(tensor->dl_tensor) == Numbers{3, 2});
  CHECK(strides_in(tensor->dl_tensor) == Numbers{1, -3});

  // Strides are always written, and none is negative without need.
  const auto row = deleting(nd::to_dlpack_legacy(nd::wrap(memory, {1, 3}, {-3, 1})));
  CHECK(shape_in(row->dl_tensor) == Numbers{1, 3});
  CHECK(strides_in(row->dl_tensor) == Numbers{1, 1});
  CHECK(deleting(nd::to_dlpack(matrix.slice(nd::range(1, 1))))->dl_tensor.data == nullptr);
  CHECK(deleting(nd::to_dlpack(matrix.slice(1, 1)))->dl_tensor.ndim == 0);
}

TEST_CASE("Vec and Mat elements cross DLPack as trailing axes") {
  using Matrix = nd::Mat<float, 3, 4>;
  const auto matrices = nd::empty<Matrix>({256, 512});
  DLManagedTensorVersioned* const tensor = nd::to_dlpack(matrices.transpose());
  CHECK(tensor->dl_tensor.data == static_cast<void*>(matrices.data()));
  CHECK(tensor->dl_tensor.dtype.lanes == 1);
  CHECK(shape_in(tensor->dl_tensor) == Numbers{512, 256, 3, 4});
  CHECK(strides_in(tensor->dl_tensor) == Numbers{12, 6144, 4, 1});
  CHECK(&nd::from_dlpack(tensor).as<Matrix, nd::Dim<2>>()(5, 2) == &matrices(2, 5));

  using Vector = nd::Vec<float, 3>;
  Foreign<DLManagedTensorVersioned> foreign;
  foreign.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  const nd::DArray numbers = foreign.take();
  CHECK(numbers.as<const Vector>()(1)[2] == 5);
  CHECK_ERROR(numbers.as<Vector>(), nd::TypeError, "as", "read-only");
  CHECK_ERROR(numbers.transpose().as<const Vector>(), nd::ShapeError, "as", "(3, 2)");
}

TEST_CASE("an exported tensor keeps the elements alive until its deleter") {
  auto owner = std::make_shared<float>(3.0f);
  const std::weak_ptr<float> watcher = owner;
  auto versioned = deleting(nd::to_dlpack(nd::wrap(owner.get(), {1}, owner)));
  auto legacy = deleting(nd::to_dlpack_legacy(nd::wrap(owner.get(), {1}, owner)));
  owner.reset();
  CHECK(watcher.use_count() == 2);
  versioned.reset();
  legacy.reset();
  CHECK(watcher.expired());
}

TEST_CASE("each dtype has the code and the bits that DLPack gives it") {
  check_dlpack_type<bool>(6, 8);
  check_dlpack_type<std::int8_t>(0, 8);
  check_dlpack_type<std::int64_t>(0, 64);
  check_dlpack_type<std::uint16_t>(1, 16);
  check_dlpack_type<nd::float16>(2, 16);
  check_dlpack_type<nd::bfloat16>(4, 16);
  check_dlpack_type<double>(2, 64);
  check_dlpack_type<std::complex<double>>(5, 128);
}

TEST_CASE("a program with no CUDA exports device memory only to its own stream") {
  float stand_in[2] = {};
  auto* const stream = reinterpret_cast<CUstream_st*>(stand_in);
  const auto array = nd::wrap(stand_in, {2}, nd::Cuda{1, stream});
  const auto tensor = deleting(nd::to_dlpack(array, {.stream = stream}));
  CHECK(tensor->dl_tensor.device.device_type == kDLCUDA);
  CHECK(tensor->dl_tensor.device.device_id == 1);
  CHECK_ERROR(nd::to_dlpack(array), nd::CudaError, "to_dlpack", "nvcc");
}
