// The type of a lazy expression.
#pragma once

#include <utility>

#include <ndfuse/array/ndarray.hpp>

namespace ndfuse::detail {
inline namespace NDFUSE_BUILD {

template <class Node, class D, class P>
auto make_lazy(Node node, const D& shape, const P& place) {
  using Tree = typename sealed::Hide<Node>::Tree;
  return Access::make<Lazy<Tree, D, P>>(std::move(node), shape, place);
}

}  // namespace NDFUSE_BUILD

namespace sealed {

// A tree with its shape and place. It owns its operands, and reads them whenever it is evaluated.
template <class Tree, class D, class P>
class [[nodiscard]] Lazy : public ViewMethods<Lazy<Tree, D, P>, D> {
  using Node = typename Tree::Root;

 public:
  using value_type = typename Node::value_type;
  using dim_type = D;
  using place_type = P;

  static constexpr int static_rank = D::static_rank;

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
      evaluate_into(node_, Destination<value_type, D, P>{&result, shape_, shape_, place_});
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
                  "nd::eval first");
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

  Lazy(Access /*key*/, Node&& node, const D& shape, const P& place)
      : node_(std::move(node)), shape_(shape), place_(place) {}

  [[nodiscard]] NDArray<value_type, D, P> stored() const {
    return evaluate_node(node_, shape_, place_);
  }

  template <class... Indices>
  static auto refuse_index() {
    static_assert(always_false<Indices...>,
                  "ndfuse: an expression has no elements to index; make it an array with nd::eval "
                  "first");
  }

  // A view of an expression is an expression, so that a write to it cannot be silently lost.
  template <class View>
  static auto present(const View& view) {
    return make_lazy(to_node<value_type>("view", view), view.shape(), view.place());
  }

  Node node_;
  D shape_;
  P place_;
};

}  // namespace sealed
}  // namespace ndfuse::detail
