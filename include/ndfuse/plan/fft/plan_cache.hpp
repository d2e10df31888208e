// Keeps the plans of a vendor's FFT library that were used last, since one takes far longer to make
// than to run.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <ndfuse/core/integers.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The caller holds a lock. A plan that is dropped lives on until those who use it are done.
template <class Key, class Plan>
class PlanCache {
 public:
  static constexpr std::size_t most_plans = 128;

  // A plan's tables grow with its length, so the sum of the lengths has a bound too. The newest
  // plan stays, however long it is.
  static constexpr index_t most_points = index_t{1} << 24;

  // Null if there is none.
  std::shared_ptr<Plan> find(const Key& key) {
    const auto has_key = [&](const Entry& entry) { return entry.key == key; };
    const auto found = std::find_if(entries_.begin(), entries_.end(), has_key);
    if (found == entries_.end()) {
      return nullptr;
    }
    std::rotate(entries_.begin(), found, found + 1);
    return entries_.front().plan;
  }

  void add(const Key& key, index_t points, std::shared_ptr<Plan> plan) {
    entries_.insert(entries_.begin(), Entry{key, points, std::move(plan)});
    points_ += points;
    while (entries_.size() > most_plans || (points_ > most_points && entries_.size() > 1)) {
      points_ -= entries_.back().points;
      entries_.pop_back();
    }
  }

 private:
  struct Entry {
    Key key;
    index_t points;
    std::shared_ptr<Plan> plan;
  };

  std::vector<Entry> entries_;  // The one that was used last comes first.
  index_t points_ = 0;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
