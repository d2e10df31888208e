// What each thread keeps for its statements. It is one variable because, in a shared library, a
// function must make a call to find each thread-local variable that it uses.
#pragma once

#include <ndfuse/core/memory/small_blocks.hpp>

namespace ndfuse::detail {

struct Node;
struct WatchGroup;

// The array nodes of the thread's live formulas; see expr/watch_list.hpp.
struct WatchList {
  Node* recent = nullptr;
  // When many formulas are alive, a write moves the recent nodes to a tree (expr/watch_tree.hpp),
  // or aside if they are stale already.
  WatchGroup* tree = nullptr;
  Node* stale = nullptr;
  index_t group_count = 0;
  index_t count = 0;
  index_t next_sweep = 0;  // The count at which abandoned nodes are next freed.
  bool is_closed = false;  // The thread is ending.
};

struct ThreadState {
  SmallBlocks small_blocks;
  WatchList watch_list;
};

NDFUSE_VISIBLE inline constinit thread_local ThreadState thread_state;

// The same variable. Given the name, a compiler would look it up again after each branch or call.
inline ThreadState& this_thread_state() {
  ThreadState* state = &thread_state;
  NDFUSE_HIDE_ORIGIN(state);
  return *state;
}

}  // namespace ndfuse::detail
