// Arrays pass to and from a plug-in, which has its own pools, on another thread.
#include <cstdlib>
#include <thread>

#include <dlfcn.h>

#include <ndfuse/ndfuse.hpp>

int main() try {
  void* const library = dlopen(PLUG_IN, RTLD_NOW);
  if (library == nullptr) {
    return EXIT_FAILURE;
  }
  auto* const add_one =
      reinterpret_cast<void (*)(ndfuse::NDArray<float>&)>(dlsym(library, "add_one"));
  ndfuse::NDArray<float> x = {1, 2, 3};
  constexpr int turns = 1000;
  for (int turn = 0; turn < turns; ++turn) {
    std::thread([&] { add_one(x); }).join();
    x = x + 1;
  }
  return x(2) == 3 + 2 * turns ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (...) {
  return EXIT_FAILURE;
}
