// The start-up code of a binary from ndfuse_dispatch. It chooses a variant, and runs the static
// initialisers of that variant alone. glue.cmake writes the tables that it reads.
//
// It runs before the choice is made, so it calls only the C library: an inline function of C++'s
// library might be one that the variants define.
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <cpuid.h>

namespace ndfuse::detail::start_up {

// A variable, and the initial value that a variant has for it.
struct Copy {
  void* variable;
  const void* value;
  std::size_t size;
};

struct InstructionSet {
  const char* name;
  const char* const* features;  // Beyond those of the sets before it.
  const Copy* copies;
  bool is_built;
};

// A variant's part of a section such as .init_array.
struct Functions {
  void (*const* first)(int, char**, char**);
  std::size_t count;
};

#pragma GCC visibility push(hidden)
extern "C" {
extern const InstructionSet ndfuse_start_up_sets[];
extern unsigned char ndfuse_start_up_choice;  // An index into those sets.
void ndfuse_start_up_choose();
void ndfuse_start_up_initialise(int count, char** arguments, char** environment,
                                const Functions* by_set);
void ndfuse_start_up_finalise(int, char**, char**, const Functions* by_set);
}
#pragma GCC visibility pop

unsigned char ndfuse_start_up_choice = 0;

namespace {

enum Register : unsigned char { eax, ebx, ecx, edx };

// The bits of XCR0 for the registers that the operating system must save.
constexpr unsigned ymm_state = 0x06;
constexpr unsigned zmm_state = 0xE6;

// Where the cpuid instruction reports a feature.
struct Feature {
  const char* name;
  unsigned leaf;
  unsigned subleaf;
  Register word;
  unsigned bit;
  unsigned state;
};

constexpr Feature features[] = {
    {"sse3", 1, 0, ecx, 0, 0},
    {"ssse3", 1, 0, ecx, 9, 0},
    {"sse4.1", 1, 0, ecx, 19, 0},
    {"sse4.2", 1, 0, ecx, 20, 0},
    {"popcnt", 1, 0, ecx, 23, 0},
    {"movbe", 1, 0, ecx, 22, 0},
    {"bmi", 7, 0, ebx, 3, 0},
    {"bmi2", 7, 0, ebx, 8, 0},
    {"lzcnt", 0x80000001, 0, ecx, 5, 0},
    {"avx", 1, 0, ecx, 28, ymm_state},
    {"fma", 1, 0, ecx, 12, ymm_state},
    {"f16c", 1, 0, ecx, 29, ymm_state},
    {"avx2", 7, 0, ebx, 5, ymm_state},
    {"avx512f", 7, 0, ebx, 16, zmm_state},
    {"avx512dq", 7, 0, ebx, 17, zmm_state},
    {"avx512ifma", 7, 0, ebx, 21, zmm_state},
    {"avx512cd", 7, 0, ebx, 28, zmm_state},
    {"avx512bw", 7, 0, ebx, 30, zmm_state},
    {"avx512vl", 7, 0, ebx, 31, zmm_state},
    {"avx512vbmi", 7, 0, ecx, 1, zmm_state},
    {"avx512vbmi2", 7, 0, ecx, 6, zmm_state},
    {"avx512vnni", 7, 0, ecx, 11, zmm_state},
    {"avx512bf16", 7, 1, eax, 5, zmm_state},
};

bool processor_reports(unsigned leaf, unsigned subleaf, Register word, unsigned bit) {
  unsigned words[4] = {};
  return __get_cpuid_count(leaf, subleaf, &words[eax], &words[ebx], &words[ecx], &words[edx]) !=
             0 &&
         (words[word] >> bit & 1) != 0;
}

// The registers that the operating system saves when it switches threads.
unsigned saved_state() {
  constexpr unsigned osxsave = 27;  // Without it, xgetbv is itself an illegal instruction.
  unsigned state = 0;
  if (processor_reports(1, 0, ecx, osxsave)) {
    __asm__ volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
  }
  return state;
}

bool can_use(const char* name, unsigned state) {
  for (const Feature& feature : features) {
    if (std::strcmp(feature.name, name) == 0) {
      return (state & feature.state) == feature.state &&
             processor_reports(feature.leaf, feature.subleaf, feature.word, feature.bit);
    }
  }
  return false;
}

bool can_use(const InstructionSet& set, unsigned state) {
  for (const char* const* name = set.features; *name != nullptr; ++name) {
    if (!can_use(*name, state)) {
      return false;
    }
  }
  return true;
}

// The widest set that the environment allows, or null if it sets no limit.
const InstructionSet* widest_allowed() {
  const char* const name = std::getenv("NDFUSE_MAX_INSTRUCTION_SET");
  if (name == nullptr || *name == '\0') {
    return nullptr;
  }
  for (const InstructionSet* set = ndfuse_start_up_sets; set->name != nullptr; ++set) {
    if (std::strcmp(set->name, name) == 0) {
      return set;
    }
  }
  std::fprintf(stderr, "ndfuse: NDFUSE_MAX_INSTRUCTION_SET is ignored, since %s is none of:", name);
  for (const InstructionSet* set = ndfuse_start_up_sets; set->name != nullptr; ++set) {
    std::fprintf(stderr, " %s", set->name);
  }
  std::fputc('\n', stderr);
  return nullptr;
}

}  // namespace

void ndfuse_start_up_choose() {
  const InstructionSet* const limit = widest_allowed();
  const unsigned state = saved_state();
  const InstructionSet* chosen = ndfuse_start_up_sets;
  for (const InstructionSet* set = chosen; set->name != nullptr && can_use(*set, state); ++set) {
    if (set->is_built) {
      chosen = set;
    }
    if (set == limit) {
      break;
    }
  }
  for (const Copy* copy = chosen->copies; copy->variable != nullptr; ++copy) {
    std::memcpy(copy->variable, copy->value, copy->size);
  }
  ndfuse_start_up_choice = static_cast<unsigned char>(chosen - ndfuse_start_up_sets);
}

void ndfuse_start_up_initialise(int count, char** arguments, char** environment,
                                const Functions* by_set) {
  const Functions& functions = by_set[ndfuse_start_up_choice];
  for (std::size_t index = 0; index < functions.count; ++index) {
    functions.first[index](count, arguments, environment);
  }
}

// The loader passes a finaliser nothing, but the glue puts the table in the same place for both.
void ndfuse_start_up_finalise(int, char**, char**, const Functions* by_set) {
  const Functions& functions = by_set[ndfuse_start_up_choice];
  for (std::size_t index = functions.count; index > 0; --index) {
    functions.first[index - 1](0, nullptr, nullptr);
  }
}

}  // namespace ndfuse::detail::start_up
