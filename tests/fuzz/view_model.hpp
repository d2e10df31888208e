// NumPy's views and broadcasting, done naively and with none of ndfuse's code.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

namespace fuzz {

using Index = std::int64_t;
using Indices = std::vector<Index>;

inline Index count(const Indices& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies<>());
}

/// Calls visit(index) for each index of the shape, in row-major order.
template <class Visit>
void each_index(const Indices& shape, Visit visit) {
  Indices index(shape.size());
  for (Index left = count(shape); left > 0; --left) {
    visit(index);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) {
        break;
      }
      index[axis] = 0;
    }
  }
}

inline std::size_t flat(const Indices& index, const Indices& shape) {
  Index position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + index[axis];
  }
  return static_cast<std::size_t>(position);
}

/// Python's rule for an index or an axis.
inline std::optional<std::size_t> resolve(Index position, std::size_t size) {
  const auto extent = static_cast<Index>(size);
  if (position < -extent || position >= extent) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(position < 0 ? position + extent : position);
}

inline Indices without(Indices values, std::size_t axis) {
  values.erase(values.begin() + static_cast<Index>(axis));
  return values;
}

inline Indices with(Indices values, std::size_t axis, Index value) {
  values.insert(values.begin() + static_cast<Index>(axis), value);
  return values;
}

/// For each element, the positions in the buffer that it is the sum of.
struct Sums {
  Indices shape;
  std::vector<Indices> terms;
};

/// Broadcasts as assignment does, which lets the source have more leading axes of extent 1.
inline std::optional<std::vector<Indices>> spread(std::optional<Sums> source,
                                                  const Indices& shape) {
  if (!source) {
    return std::nullopt;
  }
  Indices& from = source->shape;
  while (from.size() > shape.size() && from[0] == 1) {
    from = without(from, 0);
  }
  while (from.size() < shape.size()) {
    from = with(from, 0, 1);
  }
  if (!std::ranges::equal(from, shape, [](Index a, Index b) { return a == b || a == 1; })) {
    return std::nullopt;
  }
  std::vector<Indices> terms;
  each_index(shape, [&](Indices index) {
    std::ranges::transform(index, from, index.begin(), std::modulus<>());
    terms.push_back(source->terms[flat(index, from)]);
  });
  return terms;
}

/// The position in the buffer of each element. An operation that NumPy refuses gives nothing.
struct ViewModel {
  using Result = std::optional<ViewModel>;

  Indices shape;
  Indices positions;

  static ViewModel row_major(const Indices& extents) {
    ViewModel model{extents, Indices(static_cast<std::size_t>(count(extents)))};
    std::iota(model.positions.begin(), model.positions.end(), 0);
    return model;
  }

  /// The view in which each index names what source(index) does in this one.
  template <class Source>
  [[nodiscard]] ViewModel select(const Indices& extents, Source source) const {
    ViewModel view{extents, {}};
    each_index(extents, [&](const Indices& index) {
      view.positions.push_back(positions[flat(source(index), shape)]);
    });
    return view;
  }

  [[nodiscard]] ViewModel pick(std::size_t axis, const Indices& chosen) const {
    Indices extents = shape;
    extents[axis] = std::ssize(chosen);
    return select(extents, [&](Indices index) {
      index[axis] = chosen[static_cast<std::size_t>(index[axis])];
      return index;
    });
  }

  [[nodiscard]] Result last_axis_range(std::optional<Index> start, std::optional<Index> stop,
                                       Index step) const {
    if (shape.empty() || step == 0) {
      return std::nullopt;
    }
    const Index extent = shape.back();
    const auto from_start = [&](Index bound) { return bound < 0 ? bound + extent : bound; };
    // The elements between the bounds, in the direction of the step, and then one in so many.
    Indices chosen;
    Index passed = 0;
    for (Index turn = 0; turn < extent; ++turn) {
      const Index at = step > 0 ? turn : extent - 1 - turn;
      const bool begun = !start || (at - from_start(*start)) * step >= 0;
      const bool ended = stop && (at - from_start(*stop)) * step >= 0;
      if (begun && !ended && passed++ % step == 0) {
        chosen.push_back(at);
      }
    }
    return pick(shape.size() - 1, chosen);
  }

  [[nodiscard]] Result first_axis_at(Index position) const {
    const auto at = resolve(position, shape.empty() ? 0 : static_cast<std::size_t>(shape[0]));
    return at ? pick(0, {static_cast<Index>(*at)}).squeeze(0) : std::nullopt;
  }

  [[nodiscard]] Result flip(Index given) const {
    const auto axis = resolve(given, shape.size());
    if (!axis) {
      return std::nullopt;
    }
    Indices chosen(static_cast<std::size_t>(shape[*axis]));
    std::iota(chosen.rbegin(), chosen.rend(), 0);
    return pick(*axis, chosen);
  }

  [[nodiscard]] Result swap(Index first, Index second) const {
    const auto a = resolve(first, shape.size());
    const auto b = resolve(second, shape.size());
    if (!a || !b) {
      return std::nullopt;
    }
    const auto swapped = [one = *a, other = *b](Indices values) {
      std::swap(values[one], values[other]);
      return values;
    };
    return select(swapped(shape), swapped);
  }

  [[nodiscard]] Result unsqueeze(Index given) const {
    constexpr std::size_t most_axes = 12;
    const auto axis = resolve(given, shape.size() + 1);
    return axis && shape.size() < most_axes ? Result({with(shape, *axis, 1), positions})
                                            : std::nullopt;
  }

  [[nodiscard]] Result squeeze(Index given) const {
    const auto axis = resolve(given, shape.size());
    return axis && shape[*axis] == 1 ? Result({without(shape, *axis), positions}) : std::nullopt;
  }

  [[nodiscard]] Result diagonal(Index offset) const {
    if (shape.size() < 2) {
      return std::nullopt;
    }
    const std::size_t rows = shape.size() - 2;
    Indices on_it;
    for (Index row = 0; row < shape[rows]; ++row) {
      if (row + offset >= 0 && row + offset < shape.back()) {
        on_it.push_back(row);
      }
    }
    Indices extents = without(shape, rows);
    extents.back() = std::ssize(on_it);
    return select(extents, [&](Indices index) {
      index.back() = on_it[static_cast<std::size_t>(index.back())];
      return with(index, rows + 1, index.back() + offset);
    });
  }

  /// One extent is -1, and the others are positive.
  [[nodiscard]] Result reshape(Indices extents) const {
    const Index known = -count(extents);
    std::ranges::replace(extents, Index{-1}, count(shape) / known);
    return count(shape) % known == 0 ? Result({extents, positions}) : std::nullopt;
  }

  [[nodiscard]] std::optional<Sums> singles() const {
    Sums result{shape, {}};
    for (const Index position : positions) {
      result.terms.push_back({position});
    }
    return result;
  }

  [[nodiscard]] std::optional<Sums> sums(Index given) const {
    const auto axis = resolve(given, shape.size());
    if (!axis) {
      return std::nullopt;
    }
    Sums result{without(shape, *axis), {}};
    result.terms.resize(static_cast<std::size_t>(count(result.shape)));
    auto position = positions.begin();
    each_index(shape, [&, dropped = *axis](const Indices& index) {
      result.terms[flat(without(index, dropped), result.shape)].push_back(*position++);
    });
    return result;
  }
};

}  // namespace fuzz
