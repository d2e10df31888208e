// Evaluation into new and into existing arrays, on any place. A statement compiles to one call of a
// function here, which all formulas with its type of result share.
#pragma once

#include <cstring>
#include <new>
#include <span>

#include <ndfuse/array/to_node.hpp>
#include <ndfuse/array/write.hpp>
#include <ndfuse/expr/update_tree.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The size in bytes of an array of this shape. Throws ShapeError if no array can have the shape.
template <class T, class D>
index_t bytes_of_array(const char* operation, const D& shape) {
  if (shape.rank() > 1 || (shape.rank() == 1 && to_size(shape[0]) > to_size(max_elements))) {
    check_shape(operation, shape);
  }
  if constexpr (Compound<T>) {
    check_shape(operation, shape_of_components<T>(shape));
  }
  return product(shape) * size_of<T>;
}

template <class T, class D, class P>
NDArray<T, D, P> allocate_array(const char* operation, const D& shape, const P& place) {
  const index_t bytes = bytes_of_array<T>(operation, shape);
  if (std::same_as<P, Cpu> && bytes != 0) {
    return Access::make<NDArray<T, D, P>>([&] { return Handle<D>::allocate(bytes, shape); }, place);
  }
  Buffer buffer = bytes == 0 ? Buffer{} : Backend<P>::allocate(bytes, place);
  return Access::make<NDArray<T, D, P>>(reinterpret_cast<T*>(buffer.data), std::move(buffer.owner),
                                        shape, contiguous_strides(shape), place);
}

template <class T>
struct StoreValue {
  T* element;
  T value;

  NDFUSE_FN void operator()(index_t /*item*/) const { memcpy(element, &value, sizeof value); }
};

// A value at rank 0. A device gets it as a kernel's argument, so nothing waits.
template <class T, class P>
NDArray<T, Dim<0>, P> array_of_value(const T& value, const P& place) {
  auto array = allocate_array<T>("asarray", Dim<0>{}, place);
  Backend<P>::for_each(1, 1, StoreValue<T>{array.data(), value}, place);
  return array;
}

// A formula with its type erased. It borrows the nodes.
struct ErasedFormula {
  const Node& root;
  Evaluate evaluate;
};

template <class P, class Tree>
ErasedFormula erased(const Tree& tree) {
  return {*tree.node, evaluate_tree<unpacked_t<Tree>, P>};
}

template <class X, class T>
concept IsFormulaOf = is_lazy<X> && std::same_as<value_of<X>, T>;

template <class Tree, class D, class P>
ErasedFormula erased_formula(const Lazy<Tree, D, P>& formula) {
  return {Access::root(formula), evaluate_tree<unpacked_t<typename Tree::Root>, P>};
}

template <class T, class D, class P>
NDFUSE_NOINLINE NDArray<T, D, P> evaluate_formula(ErasedFormula formula, const D& shape,
                                                  const P& place) {
  require_fresh("eval", formula.root);
  auto result = allocate_array<T>("eval", shape, place);
  Region numbers;
  describe_components(result, numbers);
  evaluate_node(formula.root, formula.evaluate, {numbers, stored_place(place)});
  return result;
}

// A new array of this shape, which the tree broadcasts to.
template <class Tree, class D, class P>
NDArray<typename Tree::value_type, D, P> evaluate_node(const Tree& tree, const D& shape,
                                                       const P& place) {
  return evaluate_formula<typename Tree::value_type>(erased<P>(tree), shape, place);
}

template <class T, class P>
NDFUSE_COLD void write_through_temporary(ErasedFormula formula, const Destination& destination) {
  const NodeRef temporary = allocate_temporary<P>(destination.elements, destination);
  evaluate_node(formula.root, formula.evaluate, {temporary->operand, destination.place});
  evaluate_tree<Leaf<component_t<T>>, P>(*temporary, destination);
}

template <class D>
void require_broadcasts(const char* operation, std::span<const index_t> source, const D& shape) {
  if (!broadcasts_to(source, shape)) {
    fail<ShapeError>(operation, ": shape ", source, " does not broadcast to ", shape);
  }
}

// A user's function may throw when some elements have been written. Memory runs out before any is.
NDFUSE_COLD inline void announce_failed_write(const Region& elements) {
  if (!holds_exception<std::bad_alloc>(std::current_exception())) {
    announce_write(elements);
  }
}

inline bool evaluate_in_place(ErasedFormula formula, const Destination& destination) {
  return on_exception([&] { return evaluate_node(formula.root, formula.evaluate, destination); },
                      [&] { announce_failed_write(destination.elements); });
}

template <class T, class D, class P>
NDFUSE_COMPACT void write_formula(const char* operation, const NDArray<T, D, P>& array,
                                  ErasedFormula formula, std::span<const index_t> source_shape) {
  write_array(operation, array, [&](const Region& numbers) {
    require_broadcasts(operation, source_shape, array.shape());
    require_fresh(operation, formula.root);
    const Cuda place = stored_place(array.place());
    if ((formula.root.flags & Node::reads_any_array) != 0 ||
        !evaluate_in_place(formula, {numbers, place})) {
      write_through_temporary<T, P>(formula, {numbers, place});
    }
  });
}

// Computes `array = op(array, operand)`, where `evaluate` is for that whole formula.
template <class T, class D>
NDFUSE_COMPACT void write_update(const char* operation, const NDArray<T, D, Cpu>& array,
                                 const Node& operand, Evaluate evaluate,
                                 std::span<const index_t> operand_shape) {
  const UpdateTree tree([&](Region& numbers) { describe_components(array, numbers); }, operand);
  write_formula(operation, array, {tree.root(), evaluate}, operand_shape);
}

template <class From, class To>
concept ElementConvertsTo =
    std::same_as<From, To> ||
    (((Element<From> && Element<To>) || (VecOrMat<From> && VecOrMat<To> && SameForm<From, To>)) &&
     converts_implicitly<component_t<From>, component_t<To>>);

template <class X, class T>
concept AssignableTo =
    !Expression<X> || converts_implicitly<component_t<value_of<X>>, component_t<T>>;

template <class T, class X>
constexpr auto require_assignable() {
  require_writable<T>();
  static_assert(AssignableTo<X, std::remove_const_t<T>>,
                "ndfuse: floats do not convert to integers implicitly, nor numbers to bool, nor "
                "complex numbers to real ones; use nd::cast<T>");
}

template <class T, class D, class P, class X>
void assign_to(const char* operation, const NDArray<T, D, P>& array, const X& source) {
  require_assignable<T, X>();
  if constexpr (!Expression<X> && Compound<X>) {
    assign_to(operation, array, array_of_value(source, array.place()));
  } else if constexpr (!std::is_const_v<T>) {
    std::span<const index_t> shape;
    if constexpr (Expression<X>) {
      common_place(operation, array.place(), source.place());
      shape = source.shape();
    }
    if constexpr (IsFormulaOf<X, T>) {
      write_formula(operation, array, erased_formula(source), shape);
    } else {
      write_formula(operation, array, erased<P>(to_node<T>(operation, source)), shape);
    }
  }
}

// A new array of T.
template <class T, class D, class X>
NDArray<T, D, place_of<X>> evaluate_as_array(const X& source, const D& shape) {
  if constexpr (IsFormulaOf<X, T>) {
    return evaluate_formula<T>(erased_formula(source), shape, source.place());
  } else {
    return evaluate_node(to_node<T>("eval", source), shape, source.place());
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
