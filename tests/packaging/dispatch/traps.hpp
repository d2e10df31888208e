// What C++ shares between files, each in a form that could lead a caller into the wrong variant.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

// Built for AVX, any arithmetic on floats is an illegal instruction for older processors.
[[gnu::noinline]] inline float shared_inline(float x) { return x * x + 1; }

// These break the one-definition rule, as real SIMD code does.
#if defined(__AVX2__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif
[[gnu::noinline]] inline int inline_vector_bytes() { return vector_bytes; }

// Names the variant, from a variable that is right only once that variant has been initialised.
std::string variant();

struct Named {
  virtual ~Named();  // This puts the virtual table in traps.cpp.
  [[nodiscard]] virtual std::string name() const;
};

struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline int& local_static() {
  static int count = static_cast<int>(std::string("seven").size());
  return count;
}
inline thread_local int inline_thread_local = 0;
inline std::string (*inline_pointer)() = variant;
template <class T>
inline constexpr char type_tag = 0;

extern int initialised_count;
extern int plain_number;
extern float aligned_buffer[64];
extern thread_local int plain_thread_local;
extern const int wide_bytes;
extern const char* const variant_name;
extern std::string (*const table[1])();
extern int* pointer_to_static;

template <class T>
std::string instantiated();
using LongName = std::make_index_sequence<80>;  // Some tools cut a name short at 256 characters.

std::vector<float> squares(std::vector<float> values);
std::unique_ptr<Named> make_named();
void change_variables();
int read_static();
void fail();
bool is_variant_function(std::string (*function)());
bool is_tag_of_int(const char* tag);
bool has_own_inline_definitions();
