// The unit that small calls are measured in.
#pragma once

namespace bench {

// Runs xtensor's `noalias(s) = p + q` on 4 x 4 xarrays this many times, and returns the sum of s.
__attribute__((visibility("default"))) float add_in_xtensor(int times);

}  // namespace bench
