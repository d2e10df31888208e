// Takes chains of views of one buffer and of formulas on it, and writes between them. A model does
// the same with a list of the positions that each element names or reads, and with no strides.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "choices.hpp"
#include "formula_model.hpp"
#include "fuzz.hpp"
#include "view_model.hpp"

namespace {

using fuzz::Choices;
using fuzz::Index;
using fuzz::Indices;
using fuzz::require;
// Unsigned, so that the model's arithmetic wraps as ndfuse's does.
using Number = std::uint32_t;

using Array = nd::NDArray<Number>;

// For a formula, the model's positions are those in the result of the whole formula.
template <class A>
struct ViewOf {
  A array;
  fuzz::ViewModel model;
};

using View = ViewOf<Array>;

template <class A>
struct Named {
  ViewOf<A> view;
  fuzz::FormulaModel reads;
};

// A view keeps the type of each. The second is any formula that a view has to defer.
using Elementwise = decltype(Array() + Array());
using Deferred = decltype((Array() + Array()).reshape(Indices()));

// The model gives nothing where ndfuse must throw.
template <class A, class Make>
void change(ViewOf<A>& view, std::optional<fuzz::ViewModel> model, Make make) {
  try {
    view.array = make();
  } catch (const nd::Error&) {
    require(!model);
    return;
  }
  require(model.has_value());
  view.model = std::move(*model);  // NOLINT(bugprone-unchecked-optional-access)
}

template <class A>
void take_range(ViewOf<A>& view, Choices& choices) {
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

Indices some_shape(Choices& choices) { return {choices.between(1, 6), -1, choices.between(1, 3)}; }

void take_reshape(ViewOf<Deferred>& view, Choices& choices) {
  const Indices shape = some_shape(choices);
  change(view, view.model.reshape(shape), [&] { return view.array.reshape(shape); });
}

// Its reshape has another type, and is one of the ways to make a deferred formula.
void take_reshape(ViewOf<Elementwise>& /*view*/, Choices& /*choices*/) {}

// A reshape that copies leaves the buffer, so its positions are not compared.
void take_reshape(View& view, Choices& choices) {
  const Indices shape = some_shape(choices);
  View reshaped = view;
  change(reshaped, view.model.reshape(shape), [&] { return view.array.reshape(shape); });
  require(nd::vectorize(reshaped.array.shape()) == reshaped.model.shape);
  require(std::ranges::equal(reshaped.array, view.array));
  if (reshaped.array.data() == view.array.data()) {
    view = reshaped;
  }
}

template <class A>
void take_view(ViewOf<A>& view, Choices& choices) {
  const A array = view.array;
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

class Machine {
 public:
  Machine(const Indices& shape, Choices& choices)
      : choices_(choices),
        whole_{nd::empty<Number>(shape), fuzz::ViewModel::row_major(shape)},
        views_{whole_, whole_},
        expected_(whole_.model.positions.size()) {
    std::iota(expected_.begin(), expected_.end(), Number{1});
    std::ranges::copy(expected_, whole_.array.begin());
  }

  void step() {
    const Index which = choices_.between(0, 1);
    View& view = views_[which];
    const View& other = views_[1 - which];
    const Index action = choices_.between(0, 19);
    if (action < 2) {
      view = action == 0 ? whole_ : other;
    } else if (action < 7) {
      take_view(view, choices_);
    } else if (action < 10) {
      write(view, other);
    } else if (action == 10) {
      put(view);
    } else if (action < 14) {
      name_formula(view, other);
    } else if (action < 17) {
      use(elementwise_, view);
    } else {
      use(deferred_, view);
    }
    const Number* const buffer = whole_.array.data();
    require(std::equal(expected_.begin(), expected_.end(), buffer));
    require(nd::vectorize(view.array.shape()) == view.model.shape);
    require(
        std::ranges::equal(view.array, view.model.positions,
                           [&](const Number& at, Index place) { return &at == buffer + place; }));
  }

 private:
  [[nodiscard]] Number sum_of(const Indices& positions) const {
    return std::transform_reduce(positions.begin(), positions.end(), Number{0}, std::plus<>(),
                                 [&](Index at) { return expected_[static_cast<std::size_t>(at)]; });
  }

  void record(const Indices& positions, const std::vector<Number>& values) {
    for (std::size_t index = 0; index < positions.size(); ++index) {
      expected_[static_cast<std::size_t>(positions[index])] = values[index];
    }
    if (elementwise_) {
      elementwise_->reads.note_write(positions, elementwise_->view.model);
    }
    if (deferred_) {
      deferred_->reads.note_write(positions, deferred_->view.model);
    }
  }

  // Each element becomes `scale` times itself, plus `sign` times its sum from the source. All of
  // the right side is read before any of it is written.
  template <class Statement>
  void check_write(const View& to, std::optional<fuzz::Sums> source, Number scale, Number sign,
                   Statement statement) {
    const auto terms = fuzz::spread(std::move(source), to.model.shape);
    try {
      statement();
    } catch (const nd::Error&) {
      require(!terms);
      return;
    }
    require(terms.has_value());
    std::vector<Number> values;
    for (const Indices& sources : *terms) {  // NOLINT(bugprone-unchecked-optional-access)
      values.push_back(scale * sum_of({to.model.positions[values.size()]}) +
                       sign * sum_of(sources));
    }
    record(to.model.positions, values);
  }

  void write(const View& to, const View& from) {
    const Index form = choices_.between(0, 3);
    const Index axis = choices_.position(from.array.rank());
    if (form == 0) {
      check_write(to, from.model.singles(), 0, 1, [&] { to.array.assign(from.array); });
    } else if (form == 1) {
      check_write(to, from.model.singles(), 1, 1, [&] { to.array += from.array; });
    } else if (form == 2) {
      check_write(to, from.model.singles(), 3, ~Number{0},
                  [&] { to.array.assign(to.array * 3 - from.array); });
    } else {
      check_write(to, from.model.sums(axis), 0, 1,
                  [&] { to.array.assign(nd::sum(from.array, axis)); });
    }
  }

  void put(const View& to) {
    if (to.array.rank() == 0) {
      return;
    }
    const Index axis = choices_.between(0, to.array.rank() - 1);
    const Index extent = to.array.shape(axis);
    Indices chosen(static_cast<std::size_t>(extent == 0 ? 0 : choices_.between(0, 3)));
    std::ranges::generate(chosen, [&] { return choices_.between(0, extent - 1); });
    nd::put(to.array, nd::wrap(chosen), 7, axis);
    const Indices written = to.model.pick(static_cast<std::size_t>(axis), chosen).positions;
    record(written, std::vector<Number>(written.size(), 7));
  }

  void name_formula(const View& a, const View& b) {
    const Index kind = choices_.between(0, 3);
    const Index axis = choices_.position(a.array.rank());
    const auto sums = a.model.sums(axis);
    const auto model = fuzz::ViewModel::row_major(a.model.shape);
    if (kind == 0) {
      const bool fits =
          b.array.rank() <= a.array.rank() && fuzz::spread(b.model.singles(), a.model.shape);
      const View& second = fits ? b : a;
      elementwise_ = {{a.array + second.array, model},
                      fuzz::FormulaModel::added(a.model, second.model.singles(), true)};
    } else if (kind == 1 && elementwise_) {
      const auto& [view, reads] = *elementwise_;
      const Indices size = {view.array.size()};
      deferred_ = {{view.array.reshape(size), {size, view.model.positions}}, reads};
      deferred_->reads.is_exact = false;
    } else if (kind == 2 && sums) {
      deferred_ = {{nd::cast<Number>(nd::sum(a.array, axis)).slice(nd::ellipsis),
                    fuzz::ViewModel::row_major(sums->shape)},
                   {sums->terms}};
    } else if (sums) {
      fuzz::Sums kept = *sums;
      kept.shape = a.model.shape;
      kept.shape[static_cast<std::size_t>(axis < 0 ? axis + a.array.rank() : axis)] = 1;
      deferred_ = {
          {(a.array + nd::cast<Number>(nd::sum(a.array, axis, nd::keepdims))).slice(nd::ellipsis),
           model},
          fuzz::FormulaModel::added(a.model, kept, false)};
    }
  }

  // Takes a view of the formula, evaluates that, and may assign it.
  template <class A>
  void use(std::optional<Named<A>>& formula, const View& to) {
    if (!formula) {
      return;
    }
    ViewOf<A>& view = formula->view;
    take_view(view, choices_);
    require(nd::vectorize(view.array.shape()) == view.model.shape);
    const fuzz::Sums shown = formula->reads.shown_by(view.model);
    Array result;
    try {
      result = view.array;
    } catch (const nd::Error&) {
      require(formula->reads.may_be_stale);
      return;
    }
    require(!formula->reads.must_be_stale(view.model));
    require(std::ranges::equal(result, shown.terms, {}, {},
                               [&](const Indices& terms) { return sum_of(terms); }));
    if (choices_.between(0, 3) == 3) {
      check_write(to, shown, 0, 1, [&] { to.array.assign(view.array); });
    }
  }

  Choices& choices_;
  View whole_;
  View views_[2];
  std::vector<Number> expected_;  // The model's buffer.
  std::optional<Named<Elementwise>> elementwise_;
  std::optional<Named<Deferred>> deferred_;
};

}  // namespace

void fuzz::run(std::span<const std::byte> input) {
  Choices choices(input);
  // The last two reach past the lanes, the blocks of a transpose, and the least side of a tile.
  const Indices shape = {choices.between(1, 3), choices.between(0, 20), choices.between(1, 70)};
  Machine machine(shape, choices);
  for (int step = 0; step < 40 && choices.any_left(); ++step) {
    machine.step();
  }
}
