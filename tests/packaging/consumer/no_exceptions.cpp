// A program that is built with -fno-exceptions and -fno-rtti. This file is also compiled with
// exceptions, and linked into it, to show that each half keeps its own behaviour.
//
// With an argument, the program makes that mistake, and must abort.
#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

namespace {

// Both halves have their own copy of all the inline functions that this calls.
void reshape_wrongly() { static_cast<void>(nd::empty<float>({2, 3}).reshape({4})); }

}  // namespace

bool throws(void (*call)());
bool throws_in_other_half();

#if defined(__cpp_exceptions)

bool throws(void (*call)()) try {
  call();
  return false;
} catch (const nd::ShapeError&) {
  return true;
}

bool throws_in_other_half() { return throws(reshape_wrongly); }

#else

#include <cassert>
#include <filesystem>
#include <sstream>
#include <string_view>

#include <unistd.h>

#include <ndfuse/csv.hpp>
#include <ndfuse/dlpack.hpp>
#include <ndfuse/einsum.hpp>
#include <ndfuse/mdspan.hpp>
#include <ndfuse/nn.hpp>
#include <ndfuse/statistics.hpp>

int main(int argc, char** argv) {
  const nd::NDArray<float> x = {1, 2};
  const std::string_view mistake = argc > 1 ? argv[1] : "";
  if (mistake == "shape") {
    return throws(reshape_wrongly) ? 1 : 2;
  }
  if (mistake == "file") {
    nd::save_npy("no/such/folder.npy", x);
  }
  assert(throws_in_other_half());

  // With commas for separators, the quote is never closed. That reading is given up.
  const auto table =
      nd::load_csv<float>(std::istringstream("name;x\nA,\"B;1\nC;2\n"), {.columns = {"x"}});
  assert(table.size() == 2 && table(1, 0) == 2);

  // No temporary file can be made in this folder, so the save takes another way.
  namespace fs = std::filesystem;
  fs::create_directory("closed");
  nd::save_npy("closed/x.npy", table);
  fs::permissions("closed/x.npy", fs::perms::all);
  fs::permissions("closed", fs::perms{0555});
  const uid_t user = geteuid();
  constexpr uid_t nobody = 65534;
  assert(user != 0 || seteuid(nobody) == 0);
  nd::save_npy("closed/x.npy", x);
  assert(seteuid(user) == 0);
  fs::permissions("closed", fs::perms{0755});
  assert(nd::load_npy("closed/x.npy").rank() == 1);
}

#endif
