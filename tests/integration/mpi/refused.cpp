// Calls that do not take a Sharded. The first error on each line must match its comment.
#include <iostream>

#include <ndfuse/mpi.hpp>

namespace nd = ndfuse;

#if defined(MISTAKE)
#define GUESS(...) static_cast<void>(__VA_ARGS__)

void refused(const nd::mpi::Sharded<float>& s) {
  GUESS(nd::sort(s));                           // sort does not take a Sharded
  GUESS(nd::cumulative_sum(s + 1, 0));          // cumulative_sum does not take a Sharded
  GUESS(nd::reshape(s, {2, 3}));                // reshape does not take a Sharded
  GUESS(nd::unique_values(s));                  // unique_values does not take a Sharded
  GUESS(nd::matmul(s.local(), s.transpose()));  // split along its columns
  GUESS(s.slice(0));                            // each_shard
  GUESS(s(0, 0));                               // s.local
  GUESS(std::cout << s);                        // gather
}
#endif
