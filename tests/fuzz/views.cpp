// Takes chains of views of one buffer and assigns between them. A model does the same with a list
// of the positions that each view names, and with no strides.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "fuzz.hpp"
#include "view_model.hpp"

namespace {

using fuzz::Index;
using fuzz::Indices;
using fuzz::require;
// Unsigned, so that the model's arithmetic wraps as ndfuse's does.
using Number = std::uint32_t;

// The input, as choices. Once it runs out, each is the first.
class Choices {
 public:
  explicit Choices(std::span<const std::byte> input) : rest_(input) {}

  [[nodiscard]] bool any_left() const { return !rest_.empty(); }

  Index between(Index low, Index high) {
    if (rest_.empty()) {
      return low;
    }
    const auto byte = std::to_integer<Index>(rest_[0]);
    rest_ = rest_.subspan(1);
    return low + byte % (high - low + 1);
  }

  // Mostly valid, from either end, and now and then one too far.
  Index position(Index extent) { return between(-extent - 1, extent); }

  std::optional<Index> bound(Index extent) {
    return between(0, 2) == 0 ? std::nullopt : std::optional(between(-extent - 2, extent + 2));
  }

 private:
  std::span<const std::byte> rest_;
};

struct View {
  nd::NDArray<Number> array;
  fuzz::ViewModel model;
};

// The model gives nothing where ndfuse must throw.
void change(View& view, std::optional<fuzz::ViewModel> model,
            const std::function<nd::NDArray<Number>()>& make) {
  try {
    view.array = make();
  } catch (const nd::Error&) {
    require(!model);
    return;
  }
  require(model.has_value());
  view.model = std::move(*model);  // NOLINT(bugprone-unchecked-optional-access)
}

void take_range(View& view, Choices& choices) {
  const Index extent = view.array.rank() == 0 ? 0 : view.array.shape(-1);
  const auto start = choices.bound(extent);
  const auto stop = choices.bound(extent);
  const Index step = choices.between(-3, 3);
  const auto from = [&](auto first) {
    return stop ? nd::range(first, *stop, step) : nd::range(first, nd::none, step);
  };
  change(view, view.model.last_axis_range(start, stop, step),
         [&] { return view.array.slice(nd::ellipsis, start ? from(*start) : from(nd::none)); });
}

// A reshape that copies leaves the buffer, so its positions are not compared.
void take_reshape(View& view, Choices& choices) {
  const Indices shape = {choices.between(1, 6), -1, choices.between(1, 3)};
  View reshaped = view;
  change(reshaped, view.model.reshape(shape), [&] { return view.array.reshape(shape); });
  require(nd::vectorize(reshaped.array.shape()) == reshaped.model.shape);
  require(std::ranges::equal(reshaped.array, view.array));
  if (reshaped.array.data() == view.array.data()) {
    view = reshaped;
  }
}

void take_view(View& view, Choices& choices) {
  const nd::NDArray<Number> array = view.array;
  const fuzz::ViewModel& model = view.model;
  const Index axis = choices.position(array.rank());
  switch (choices.between(0, 7)) {
    case 0:
      take_range(view, choices);
      break;
    case 1: {
      const Index at = choices.position(array.rank() == 0 ? 0 : array.shape(0));
      change(view, model.first_axis_at(at), [&] { return array.slice(at); });
      break;
    }
    case 2:
      change(view, model.swap(axis, -1), [&] { return array.transpose(axis, -1); });
      break;
    case 3:
      change(view, model.flip(axis), [&] { return nd::flip(array, axis); });
      break;
    case 4:
      change(view, model.unsqueeze(axis), [&] { return array.unsqueeze(axis); });
      break;
    case 5:
      change(view, model.squeeze(axis), [&] { return array.squeeze(axis); });
      break;
    case 6: {
      const Index offset = choices.between(-3, 3);
      change(view, model.diagonal(offset), [&] { return nd::diagonal(array, offset); });
      break;
    }
    default:
      take_reshape(view, choices);
  }
}

// `expected` is the model's buffer. All of the right side is read before any of it is written.
void write(const View& to, const View& from, Choices& choices, std::vector<Number>& expected) {
  const Index form = choices.between(0, 3);
  const Index axis = choices.position(from.array.rank());
  const std::vector<Number> before = expected;
  const auto value = [&](Index position) { return before[static_cast<std::size_t>(position)]; };

  // Each element of the right side, as the positions that it is the sum of.
  const auto terms =
      fuzz::spread(form == 3 ? from.model.sums(axis) : from.model.singles(), to.model.shape);
  try {
    if (form == 0) {
      to.array.assign(from.array);
    } else if (form == 1) {
      to.array += from.array;
    } else if (form == 2) {
      to.array.assign(to.array * 3 - from.array);
    } else {
      to.array.assign(nd::sum(from.array, axis));
    }
  } catch (const nd::Error&) {
    require(!terms);
    return;
  }
  require(terms.has_value());

  auto position = to.model.positions.begin();
  for (const Indices& sources : *terms) {  // NOLINT(bugprone-unchecked-optional-access)
    const Number sum =
        std::transform_reduce(sources.begin(), sources.end(), Number{0}, std::plus<>(), value);
    const Number own = value(*position);
    const Number results[] = {sum, own + sum, own * 3 - sum, sum};
    expected[static_cast<std::size_t>(*position++)] = results[form];
  }
}

}  // namespace

void fuzz::run(std::span<const std::byte> input) {
  Choices choices(input);
  // The last two reach past the lanes, the blocks of a transpose, and the least side of a tile.
  const Indices shape = {choices.between(1, 3), choices.between(0, 20), choices.between(1, 70)};
  const auto buffer = nd::empty<Number>(shape);
  std::iota(buffer.begin(), buffer.end(), Number{1});
  std::vector<Number> expected(buffer.begin(), buffer.end());

  const View whole{buffer, ViewModel::row_major(shape)};
  View views[] = {whole, whole};
  for (int step = 0; step < 40 && choices.any_left(); ++step) {
    const Index which = choices.between(0, 1);
    View& view = views[which];
    const Index action = choices.between(0, 9);
    if (action < 2) {
      view = action == 0 ? whole : views[1 - which];
    } else if (action < 7) {
      take_view(view, choices);
    } else {
      write(view, views[1 - which], choices, expected);
      require(std::equal(expected.begin(), expected.end(), buffer.data()));
    }
    require(nd::vectorize(view.array.shape()) == view.model.shape);
    require(std::ranges::equal(
        view.array, view.model.positions,
        [&](const Number& at, Index place) { return &at == buffer.data() + place; }));
  }
}
