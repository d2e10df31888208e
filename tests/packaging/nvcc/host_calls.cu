// A kernel for a device must not compile if it calls a host function, since nvcc would delete the
// code around the call. A kernel of Cpu arrays may call what it likes.
#include <string>

#include <ndfuse/cuda.hpp>

namespace nd = ndfuse;

float refused_in_lambda(float x);
float refused_in_branch(float x);
float allowed(float x);

template <class T>
NDFUSE_FN T through_template(T x) {
  return x > 0 ? refused_in_branch(x) : x;
}

struct refused_functor {
  void operator()(float& x) const { x += 1; }
};

void on_a_device(const nd::NDArray<float, nd::Dim<1>, nd::Cuda>& x) {
  nd::for_each([] NDFUSE_FN(float& a) { a = refused_in_lambda(a); }, x);
  nd::for_each(refused_functor{}, x);
  x.assign(nd::map([] NDFUSE_FN(float a) { return through_template(a); }, x));
}

struct OnTheHost {
  template <class V>
  V operator()(V x) const {
    return x + x;
  }
  void operator()(nd::index_t, nd::index_t) const { allowed(0); }
};

void on_the_host(const nd::NDArray<float>& x, const std::string& text) {
  nd::for_each([](float& a) { a = std::stof(std::to_string(a)); }, x);
  nd::for_each_index(x.shape(), x.place(), OnTheHost{});
  x.assign(nd::map(OnTheHost{}, x) + nd::map_simd(OnTheHost{}, x));
  x.assign(nd::map([text](float a) { return allowed(a) + std::stof(text); }, x));
}
