// The file that is built with other flags.
#include <ndfuse/ndfuse.hpp>

float total() { return ndfuse::sum(ndfuse::ones<float>({2, 3}) * 2); }
