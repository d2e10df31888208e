// Backend<P>::evaluate, for any tree: the nodes that back ends never see are rewritten first.
#pragma once

#include <atomic>

#include <ndfuse/plan/groups.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A root that has its own loop writes straight to a destination of just its elements.
template <class Node, class Target>
bool write_directly(const Node& /*node*/, const Target& /*destination*/, Report* /*report*/) {
  return false;
}

template <class T, class Writer, class D, class P>
bool write_directly(const UserLoop<T, Writer>& node,
                    const Destination<component_t<T>, D, P>& destination, Report* report) {
  Layout elements{node.shape, {}};
  const bool fits = node.added_axes == 0 &&
                    destination.shape == shape_of_components<T>(node.shape) &&
                    find_element_strides({destination.shape, destination.strides}, elements);
  if (fits) {
    node.write(Destination<T, DDim, P>{reinterpret_cast<T*>(destination.data), elements.shape,
                                       elements.strides, destination.place},
               report);
  }
  return fits;
}

template <class Node, class T, class D, class P>
bool evaluate_into(const Node& node, const Destination<T, D, P>& destination, Report* report) {
  if constexpr (Compound<T>) {
    const auto shape = shape_of_components<T>(destination.shape);
    const auto strides = strides_of_components<T>(destination.strides);
    // The compiler takes the words that a struct is copied as for other memory than its fields.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    const bool done = evaluate_into(
        node.components,
        Destination<component_t<T>, components_dim_t<T, D>, P>{
            reinterpret_cast<component_t<T>*>(destination.data), shape, strides, destination.place},
        report);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return done;
  } else if constexpr (groups_in<Node>.anywhere == 0) {
    return Backend<P>::evaluate(node, destination, report);
  } else if constexpr (groups_in<Node>.reachable == 1) {
    SplitGroups<P> splitter{{destination.place, report}};
    splitter.find(node);
    const Layout out = splitter.split(destination.shape, destination.strides);
    return Backend<P>::evaluate(
        splitter(node),
        Destination<T, DDim, P>{destination.data, out.shape, out.strides, destination.place},
        report);
  } else {
    return write_directly(node, destination, report) ||
           Backend<P>::evaluate(StoreGroups<P>{destination.place, report}(node), destination,
                                report);
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
