// Uses all of traps.hpp, and the same inline functions and templates as traps.cpp. Its argument is
// the variant that must run.
#include <algorithm>

#include "expect.hpp"
#include "traps.hpp"

namespace {

void check_functions(const std::string& wanted) {
  expect(variant() == wanted, "a function is the chosen variant's");
  expect(instantiated<LongName>() == wanted, "so is an explicit instantiation");
  expect(table[0]() == wanted, "so is a function in a constant table");
  expect(inline_pointer() == wanted, "so is a function in an inline variable");
  expect(is_variant_function(variant), "a function has one address");
  expect(has_own_inline_definitions(), "a variant has its own inline functions and constants");

  std::vector<float> values = {3, 1, 2};
  const std::vector<float> theirs = squares(values);
  std::transform(values.begin(), values.end(), values.begin(), shared_inline);
  values.push_back(0);
  std::sort(values.begin(), values.end());
  expect(values == theirs && values == std::vector<float>{0, 2, 5, 10}, "both sides can compute");
}

void check_classes(const std::string& wanted) {
  const std::unique_ptr<Named> objects[] = {std::make_unique<Named>(), make_named()};
  expect(objects[0]->name() == wanted, "an object that is made here calls the chosen variant");
  expect(objects[1]->name() == "derived " + wanted, "so does one that is made there");
  std::string caught;
  try {
    fail();
  } catch (const Failure& failure) {
    caught = failure.what();
  }
  expect(caught == wanted, "an exception is caught by its type");
}

void check_variables(const std::string& wanted) {
  expect(initialised_count == 12, "each initialiser has run once, in order");
  expect(variant_name == wanted, "a constant has the chosen variant's value");
  expect(wide_bytes == (wanted == "baseline" || wanted == "sse42" ? 16 : 32),
         "so has one with no pointer");
  expect(is_tag_of_int(&type_tag<int>), "an inline constant has one address");
  *pointer_to_static = 9;
  expect(read_static() == 9, "a pointer leads to the chosen variant's static variable");

  ++local_static();
  change_variables();
  expect(local_static() == 7, "a local static of an inline function is shared");
  expect(inline_thread_local == 1 && plain_thread_local == 3, "thread-local variables are shared");
  expect(plain_number == 6 && aligned_buffer[63] == 2, "global variables are shared");
  expect(inline_pointer == table[0], "an inline variable with a pointer is shared");
}

}  // namespace

int main(int /*count*/, char** arguments) {
  check_functions(arguments[1]);
  check_classes(arguments[1]);
  check_variables(arguments[1]);
}
