// A library that plug_in_host.cpp loads at run time, and that shares none of its symbols.
#include <ndfuse/ndfuse.hpp>

extern "C" __attribute__((visibility("default"))) void add_one(ndfuse::NDArray<float>& x) {
  x = x + 1;
}
