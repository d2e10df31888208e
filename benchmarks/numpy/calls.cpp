// The C interface through which time_calls.py lists the calls and makes them.
#include <map>
#include <utility>

#include "calls.hpp"

namespace beside_numpy {
namespace {

// By "name:dtype".
std::map<std::string, Call>& calls() {
  static std::map<std::string, Call> table;
  return table;
}

}  // namespace

void add_call(const char* name, nd::DType dtype, Call call) {
  calls()[name + (':' + std::string(nd::to_string(dtype)))] = std::move(call);
}

using ReceiveName = void (*)(const char* name);
using ReceiveResult = void (*)(const char* dtype, const void* data, nd::index_t size);

extern "C" void ndfuse_list_calls(ReceiveName receive) {
  for (const auto& [name, call] : calls()) {
    receive(name.c_str());
  }
}

// Results are contiguous. If `receive` is null, they are dropped.
extern "C" void ndfuse_call(const char* name, const RawArguments* arguments, nd::index_t repeats,
                            ReceiveResult receive) {
  const nd::DArray result = calls().at(name)(*arguments, repeats);
  if (receive != nullptr) {
    receive(std::string(nd::to_string(result.dtype())).c_str(), result.data(), result.size());
  }
}

}  // namespace beside_numpy
