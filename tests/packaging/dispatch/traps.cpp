// The dispatched side of traps.hpp.
#include <algorithm>
#include <cstdio>

#include "traps.hpp"

#if !defined(NDFUSE_INSTRUCTION_SET)  // For the linter.
#define NDFUSE_INSTRUCTION_SET ""
#endif

int initialised_count = 0;
int plain_number = 5;
float aligned_buffer[64];
thread_local int plain_thread_local = 2;
const int wide_bytes = vector_bytes;
const char* const variant_name = NDFUSE_INSTRUCTION_SET;

namespace {

volatile float one = 1;
int static_number = 0;

std::string initialise() {
  initialised_count = initialised_count * 10 + static_cast<int>(one * 2);
  return NDFUSE_INSTRUCTION_SET;
}

const std::string name_at_start_up =
    initialise();  // NOLINT(bugprone-throwing-static-initialization)

std::string from_table() { return name_at_start_up; }

[[gnu::constructor(200)]] void before_others() {
  initialised_count = initialised_count * 10 + static_cast<int>(one * one);
}

[[gnu::destructor]] void at_end() {
  if (one * 3 == 3) {
    std::puts(NDFUSE_INSTRUCTION_SET);
  }
}

}  // namespace

std::string (*const table[1])() = {from_table};
int* pointer_to_static = &static_number;

std::string variant() { return name_at_start_up; }

Named::~Named() = default;
std::string Named::name() const { return name_at_start_up; }

struct Derived : Named {
  [[nodiscard]] std::string name() const override { return "derived " + name_at_start_up; }
};

std::unique_ptr<Named> make_named() { return std::make_unique<Derived>(); }

template <class T>
std::string instantiated() {
  return name_at_start_up;
}
template std::string instantiated<LongName>();

std::vector<float> squares(std::vector<float> values) {
  std::transform(values.begin(), values.end(), values.begin(), shared_inline);
  values.push_back(0);
  std::sort(values.begin(), values.end());
  return values;
}

void change_variables() {
  ++local_static();
  ++inline_thread_local;
  ++plain_thread_local;
  ++plain_number;
  inline_pointer = from_table;
  for (float& value : aligned_buffer) {
    value += 2;
  }
}

int read_static() { return static_number; }

void fail() { throw Failure(name_at_start_up); }

bool is_variant_function(std::string (*function)()) { return function == variant; }

bool is_tag_of_int(const char* tag) { return tag == &type_tag<int>; }

bool has_own_inline_definitions() {
  const volatile int* const in_memory = &vector_bytes;
  return *in_memory == vector_bytes && inline_vector_bytes() == vector_bytes;
}
