// The C interface that library.py loads.
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string_view>

#include "call.hpp"

namespace differential {
namespace {

using Table = std::map<std::string, void (*)(const Call&)>;

Table& table() {
  static Table entries;
  return entries;
}

template <class T>
const T* elements_of(const RawArray& raw) {
  if (std::string_view(raw.dtype) != nd::detail::dtype_name<T>()) {
    throw std::logic_error(std::string("an argument is ") + raw.dtype);
  }
  return static_cast<const T*>(raw.buffer);
}

nd::DDim to_ddim(const std::int64_t* values, std::int64_t count) {
  return nd::make_ddim(std::span(values, static_cast<std::size_t>(count)));
}

}  // namespace

void add_entry(const std::string& name, const char* dtype, void (*function)(const Call&)) {
  table()[name + ':' + dtype] = function;
}

template <class T>
Array<T> Call::array(int index) const {
  const RawArray& raw = arguments[index];
  const auto host = nd::empty<T>(raw.buffer_size);
  std::copy_n(elements_of<T>(raw), raw.buffer_size, host.data());
  const auto buffer = std::make_shared<Array<T>>(host.to(test::Place{}));
  return nd::wrap(buffer->data() + raw.offset, to_ddim(raw.shape, raw.rank),
                  to_ddim(raw.strides, raw.rank), buffer, test::Place{});
}

double Call::real(int index) const { return *elements_of<double>(arguments[index]); }

nd::DDim Call::list(int index) const {
  return to_ddim(elements_of<std::int64_t>(arguments[index]), arguments[index].buffer_size);
}

template <class T>
void Call::send(const Array<const T>& result) const {
  const auto host = result.to(nd::Cpu{}).contiguous();
  const RawArray raw{nd::detail::dtype_name<T>(), host.data(),          host.size(), 0, host.rank(),
                     host.shape().data(),         host.strides().data()};
  receive(&raw);
}

#define INSTANTIATE(T)                         \
  template Array<T> Call::array<T>(int) const; \
  template void Call::send<T>(const Array<const T>&) const;
INSTANTIATE(bool)
INSTANTIATE(int8_t)
INSTANTIATE(int16_t)
INSTANTIATE(int32_t)
INSTANTIATE(int64_t)
INSTANTIATE(uint8_t)
INSTANTIATE(uint16_t)
INSTANTIATE(uint32_t)
INSTANTIATE(uint64_t)
INSTANTIATE(float16)
INSTANTIATE(bfloat16)
INSTANTIATE(float)
INSTANTIATE(double)
INSTANTIATE(complex64)
INSTANTIATE(complex128)

}  // namespace differential

/// Each "name:dtype", with spaces between.
extern "C" const char* ndfuse_entries() {
  using namespace differential;
  static const std::string names = [] {
    add_arithmetic();
    add_einsum();
    add_elementary();
    add_fourier();
    add_linalg();
    add_logic();
    add_manipulation();
    add_networks();
    add_normalization();
    add_products();
    add_reductions();
    add_selection();
    add_statistics();
    std::string text;
    for (const auto& entry : table()) {
      text += entry.first + ' ';
    }
    return text;
  }();
  return names.c_str();
}

/// Returns the text of the error, or null.
extern "C" const char* ndfuse_call(const char* entry, const differential::RawArray* arguments,
                                   void (*receive)(const differential::RawArray*)) {
  static std::string error;
  try {
    differential::table().at(entry)({arguments, receive});
    return nullptr;
  } catch (const std::exception& exception) {
    error = exception.what();
    return error.c_str();
  }
}
