// The type of a lazy expression.
#pragma once

#include <utility>

#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/core/attributes.hpp>
#include <ndfuse/expr/views.hpp>

namespace ndfuse::detail {
inline namespace NDFUSE_BUILD {

template <class Tree, class D, class P>
using lazy_t = Lazy<typename sealed::HiddenFromAdl<Tree>::Tree, D, P>;

template <class Tree, class D, class P>
lazy_t<Tree, D, P> make_lazy(Tree tree, const D& shape, const P& place) {
  return {Access{}, std::move(tree.node), shape, place};
}

// The formula whose numbers are a tree, and whose elements are T.
template <class T, class Tree, class D, class P>
auto make_lazy_of(Tree numbers, const D& shape, const P& place) {
  if constexpr (Compound<T>) {
    return make_lazy(pack<T>(std::move(numbers)), shape, place);
  } else {
    return make_lazy(std::move(numbers), shape, place);
  }
}

// The one element of a formula on the host.
NDFUSE_NOINLINE inline void evaluate_item(ErasedFormula formula, void* element, index_t item_size,
                                          std::span<const index_t> component_shape) {
  require_fresh("item", formula.root);
  Region numbers;
  numbers.describe_dense(element, item_size, component_shape);
  evaluate_node(formula.root, formula.evaluate, {numbers, Cuda{}});
}

}  // namespace NDFUSE_BUILD

namespace sealed {

// A formula: a tree with its shape and place. It keeps its operands alive, and reads them when it
// is evaluated.
template <class Tree, class D, class P>
class NDFUSE_NODISCARD_ASSIGNABLE Lazy : public ViewMethods<Lazy<Tree, D, P>, D>,
                                         public FormulaMethodAdvice {
  using Root = typename Tree::Root;

 public:
  using value_type = typename Root::value_type;
  using dim_type = D;
  using place_type = P;

  static constexpr int static_rank = D::static_rank;

  Lazy(Access /*key*/, NodeRef&& node, const D& shape, const P& place)
      : node_(std::move(node)), place_(place) {
    // This copies the extents one by one. Copying a whole DDim that was just written stalls.
    set_broadcast_shape("", shape_, shape, shape);
  }

  // With the shape that two others broadcast to.
  template <class A, class B>
  Lazy(const char* operation, NodeRef&& node, const A& a, const B& b, const P& place)
      : node_(std::move(node)), place_(place) {
    set_broadcast_shape(operation, shape_, a, b);
  }

  Lazy(const Lazy&) = default;
  Lazy(Lazy&&) noexcept = default;
  ~Lazy() = default;

  // On a name only: `e.slice(0) = f.slice(0)` would look like a write, and do nothing.
  Lazy& operator=(const Lazy&) & = default;
  Lazy& operator=(Lazy&&) & noexcept = default;

  [[nodiscard]] const D& shape() const& { return shape_; }
  [[nodiscard]] D shape() const&& { return shape_; }

  [[nodiscard]] index_t shape(Extent axis) const {
    return shape_[checked_axis("shape", axis, rank())];
  }

  [[nodiscard]] int rank() const { return shape_.rank(); }
  [[nodiscard]] index_t size() const { return product(shape_); }
  [[nodiscard]] const P& place() const& { return place_; }
  [[nodiscard]] P place() const&& { return place_; }

  [[nodiscard]] value_type item() const {
    if (size() != 1) {
      fail<ShapeError>("item: shape ", shape_, " has ", size(), " elements, not 1");
    }
    if constexpr (std::same_as<P, Cpu>) {
      value_type result{};
      static constexpr DDim components = component_shape<value_type>();
      evaluate_item(erased_formula(*this), &result, size_of<component_t<value_type>>, components);
      return result;
    } else {
      return stored().item();
    }
  }

  template <Place Q>
  [[nodiscard]] NDArray<value_type, D, Q> to(const Q& place) const {
    return stored().to(place);
  }

  template <class X>
  void assign(const X& /*source*/) const {
    static_assert(always_false<X>,
                  "ndfuse: an expression has no elements to write to; make it an array with "
                  "nd::eval first, or write to its operand with nd::put or nd::masked_put");
  }

  template <class X>
  void fill(const X& value) const {
    assign(value);
  }

  template <Integer... Indices>
  auto operator()(Indices... /*indices*/) const {
    return refuse_index<Indices...>();
  }

  template <class Index>
  auto operator[](const Index& /*index*/) const {
    return refuse_index<Index>();
  }

 private:
  friend struct detail::Access;
  friend class ViewMethods<Lazy, D>;

  [[nodiscard]] NDArray<value_type, D, P> stored() const { return *this; }

  template <class... Indices>
  static auto refuse_index() {
    static_assert(always_false<Indices...>,
                  "ndfuse: an expression has no elements to index; make it an array with nd::eval "
                  "first");
  }

  // The tree of the numbers, in the form that views can pass through.
  [[nodiscard]] auto viewable() const {
    if constexpr (Root::traits.has_reductions) {
      return defer(unpack(Access::tree(*this)), shape_of_components<value_type>(shape_), place_);
    } else {
      return unpack(Access::tree(*this));
    }
  }

  template <class Change>
  [[nodiscard]] NodeRef view_numbers(const NodeRef& numbers, const Change& change) const {
    return view_tree(numbers, shape_of_components<value_type>(shape_), component_rank<value_type>,
                     ViewRule(change));
  }

  template <class ViewDim, class Rule>
  [[nodiscard]] auto view_formula(Rule rule) const {
    const ViewDim shape(rule(Layout{shape_, contiguous_strides(shape_)}).shape);
    auto numbers = viewable();
    numbers.node = view_numbers(numbers.node, [&](Layout& layout) {
      layout = rule(layout);
      return true;
    });
    return make_lazy_of<value_type>(std::move(numbers), shape, place_);
  }

  // Whether strides can describe each array in the new shape is known only now, and the type must
  // serve either way. So the result is deferred, before or after it is reshaped.
  template <class ViewDim>
  [[nodiscard]] auto reshape_formula(const DDim& shape) const {
    using Result = Leaf<component_t<value_type>>;
    const auto reshape = [&](Layout& layout) {
      const Layout source = std::exchange(layout, {shape, {}});
      return find_reshape_strides(source, layout);
    };
    auto numbers = viewable();
    Result result{view_numbers(numbers.node, reshape)};
    if (!result.node) {
      result = defer(std::move(numbers), shape_of_components<value_type>(shape_), place_);
      result.node = view_numbers(result.node, reshape);
    } else if constexpr (!std::same_as<decltype(numbers), Result>) {
      numbers.node = std::move(result.node);
      result = defer(std::move(numbers), shape_of_components<value_type>(shape), place_);
    }
    return make_lazy_of<value_type>(std::move(result), ViewDim(shape), place_);
  }

  NodeRef node_;
  D shape_;
  [[no_unique_address]] P place_;
};

}  // namespace sealed
}  // namespace ndfuse::detail
