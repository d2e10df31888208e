// Statements with several results: eval(a, b), explain(a, b) and tie(u, v).assign(a, b).
#pragma once

#include <span>
#include <string>
#include <tuple>
#include <utility>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/plan/results.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The types of the trees of numbers that a statement computes.
template <class... Trees>
struct TreeList {
  static constexpr std::size_t size = sizeof...(Trees);

  template <class... Others>
  TreeList<Trees..., Others...> operator+(TreeList<Others...> /*others*/) const {
    return {};
  }

  template <class P>
  static void evaluate(const ResultList& results) {
    Backend<P>::template evaluate_results<Trees...>(results,
                                                    restored_place<P>(results.list[0].place));
  }
};

// Makes the task that computes one result. The caller sets its destination.
template <class P, class Tree>
ResultTask make_result(Tree numbers, const P& place) {
  using Number = typename Tree::value_type;
  return {std::move(numbers.node),
          evaluate_tree<Tree, P>,
          evaluate_tree<Leaf<Number>, P>,
          nullptr,
          stored_place(place),
          {}};
}

NDFUSE_COLD inline void store_deferred_results(const ResultList& results) {
  DeferredStore store;
  for (ResultTask& result : results.list) {
    if ((result.root->flags & Node::has_deferred) != 0) {
      result.root =
          store.stored(*result.root, {*result.destination, result.place, results.report}, false);
    }
  }
}

// After an exception, tells the formulas about each destination that may be partly written.
NDFUSE_COLD inline void announce_failed_writes(const ResultList& results) {
  for (const ResultTask& result : results.list) {
    if (!results.are_new && !result.temporary) {
      announce_failed_write(*result.destination);
    }
  }
}

// Checks and computes the results. It is not a template, so all statements share its code.
NDFUSE_NOINLINE inline void evaluate_results(const char* operation, const ResultList& results,
                                             void (*evaluate)(const ResultList&)) {
  unsigned flags = 0;
  for (const ResultTask& result : results.list) {
    require_fresh(operation, *result.root);
    flags |= result.root->flags;
  }
  if ((flags & Node::has_deferred) != 0) {
    store_deferred_results(results);
  }
  on_exception([&] { evaluate(results); }, [&] { announce_failed_writes(results); });
  for (const ResultTask& result : results.list) {
    if (result.temporary) {
      result.copy(*result.temporary, {*result.destination, result.place, results.report});
    }
  }
}

// An array needs no computing. A formula that is one deferred result, or that has groups, has a
// domain of its own, and is written best on its own.
template <class E>
inline constexpr bool shares_passes = false;

template <class Tree, class D, class P>
inline constexpr bool shares_passes<Lazy<Tree, D, P>> =
    Tree::Root::traits.groupings == 0 &&
    !std::same_as<unpacked_t<typename Tree::Root>,
                  Leaf<component_t<typename Tree::Root::value_type>>>;

template <class E>
auto shared_trees() {
  if constexpr (shares_passes<E>) {
    return TreeList<decltype(unpack(Access::tree(std::declval<const E&>())))>{};
  } else {
    return TreeList<>{};
  }
}

// Collects the formulas among some expressions that can share passes, and computes them into new
// arrays. With a report, it only describes that.
template <class... Es>
class NewResults {
  using Trees = decltype((shared_trees<Es>() + ...));

 public:
  NewResults(const char* operation, Report* report) : operation_(operation), report_(report) {}

  // The array is filled by run().
  template <class E>
  auto add_array(const E& expression) {
    if constexpr (shares_passes<E>) {
      auto array = allocate_array<value_of<E>>(operation_, expression.shape(), expression.place());
      describe_components(array, destinations_[count_]);
      add(expression);
      return array;
    } else {
      return ndfuse::eval(expression);
    }
  }

  template <class E>
  void add_to_report(const E& expression) {
    if constexpr (shares_passes<E>) {
      describe_nowhere(expression, destinations_[count_]);
      add(expression);
    } else if constexpr (!Array<E>) {
      describe_evaluation(expression, *report_);
    }
  }

  template <class P>
  void run() {
    if constexpr (Trees::size > 0) {
      evaluate_results(operation_, {{list_, count_}, true, report_, nullptr},
                       Trees::template evaluate<P>);
    }
  }

 private:
  template <class E>
  void add(const E& expression) {
    list_[count_] = make_result(unpack(Access::tree(expression)), expression.place());
    list_[count_].destination = &destinations_[count_];
    ++count_;
  }

  const char* operation_;
  Report* report_;
  std::size_t count_ = 0;
  ResultTask list_[sizeof...(Es)];
  Region destinations_[sizeof...(Es)];
};

// The tree of numbers that a source gives to an array, after the checks of an assignment.
template <class T, class D, class P, class X>
auto numbers_for(const char* operation, const NDArray<T, D, P>& array, const X& source) {
  using Element = std::remove_const_t<T>;
  require_assignable<T, X>();
  if constexpr (!Expression<X> && Compound<X>) {
    return numbers_for(operation, array, array_of_value(source, array.place()));
  } else {
    if constexpr (Expression<X>) {
      common_place(operation, array.place(), source.place());
      require_broadcasts(operation, source.shape(), array.shape());
    }
    return ungrouped(unpack(to_node<Element>(operation, source)));
  }
}

// Calls write() within a write_array of each array, and leaves their numbers in `results`.
template <class Write, class First, class... Rest>
void write_arrays(const char* operation, ResultTask* results, const Write& write,
                  const First& first, const Rest&... rest) {
  write_array(operation, first, [&](const Region& numbers) {
    results->destination = &numbers;
    if constexpr (sizeof...(Rest) == 0) {
      write();
    } else {
      write_arrays(operation, results + 1, write, rest...);
    }
  });
}

NDFUSE_COMPACT inline void require_disjoint(const char* operation,
                                            std::span<const ResultTask> list) {
  for (std::size_t second = 1; second < list.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const Region& a = *list[first].destination;
      const Region& b = *list[second].destination;
      if (a.range.intersects(b.range) && a.count != 0 && b.count != 0 && may_share_memory(a, b)) {
        fail<Error>(operation, ": arrays ", first, " and ", second,
                    " share elements, so their results would overwrite each other");
      }
    }
  }
}

// What nd::tie returns. It refers to the named arrays, and holds the temporary ones.
template <class... Arrays>
class [[nodiscard]] Tied {
 public:
  explicit Tied(Arrays&&... arrays) : arrays_(std::forward<Arrays>(arrays)...) {}

  /// Writes each source to its array, as `assign` does. Every source sees the values that the
  /// arrays had before the call.
  template <class... Sources>
  void assign(const Sources&... sources) const {
    static_assert(sizeof...(Sources) == sizeof...(Arrays),
                  "ndfuse: tie(...).assign takes one source for each array");
    if constexpr (sizeof...(Sources) == sizeof...(Arrays)) {
      assign_all(std::index_sequence_for<Arrays...>{}, sources...);
    }
  }

 private:
  static constexpr const char* operation = "tie";

  template <std::size_t... Index, class... Sources>
  void assign_all(std::index_sequence<Index...> /*indices*/, const Sources&... sources) const {
    const auto place = std::get<0>(arrays_).place();
    using P = std::remove_const_t<decltype(place)>;
    using Trees = TreeList<decltype(numbers_for(operation, std::get<Index>(arrays_), sources))...>;
    (common_place(operation, place, std::get<Index>(arrays_).place()), ...);
    ResultTask list[] = {make_result(numbers_for(operation, std::get<Index>(arrays_), sources),
                                     std::get<Index>(arrays_).place())...};
    const auto write = [&] {
      require_disjoint(operation, list);
      evaluate_results(operation, {list, false, nullptr, allocate_temporary<P>},
                       Trees::template evaluate<P>);
    };
    write_arrays(operation, list, write, std::get<Index>(arrays_)...);
  }

  std::tuple<Arrays...> arrays_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Computes several expressions into new arrays, and returns those as a tuple:
/// `auto [low, high] = nd::eval(nd::min(x, 0), nd::max(x, 0))`. Results over the same elements come
/// from one pass over memory.
template <Expression First, Expression Second, Expression... Rest>
[[nodiscard]] auto eval(const First& first, const Second& second, const Rest&... rest) {
  detail::common_place("eval", first.place(), second.place());
  (detail::common_place("eval", first.place(), rest.place()), ...);
  detail::NewResults<First, Second, Rest...> results("eval", nullptr);
  // Braces evaluate from left to right.
  std::tuple arrays{results.add_array(first), results.add_array(second),
                    results.add_array(rest)...};
  results.template run<detail::place_of<First>>();
  return arrays;
}

/// Says how `eval` would compute these expressions together.
template <Expression First, Expression Second, Expression... Rest>
[[nodiscard]] std::string explain(const First& first, const Second& second, const Rest&... rest) {
  detail::common_place("explain", first.place(), second.place());
  (detail::common_place("explain", first.place(), rest.place()), ...);
  detail::Report report;
  detail::NewResults<First, Second, Rest...> results("explain", &report);
  results.add_to_report(first);
  results.add_to_report(second);
  (results.add_to_report(rest), ...);
  results.template run<detail::place_of<First>>();
  std::string heading = detail::describe_result(first) + ", " + detail::describe_result(second);
  ((heading += ", " + detail::describe_result(rest)), ...);
  return heading + '\n' + report.text();
}

/// Names several arrays to be written by one statement:
/// `nd::tie(u, v).assign(u + dt * v, v - dt * u)`. They must not share elements.
template <Array First, Array... Rest>
auto tie(First&& first, Rest&&... rest) {
  detail::require_lasting<First>("tie", first);
  (detail::require_lasting<Rest>("tie", rest), ...);
  return detail::Tied<First, Rest...>(std::forward<First>(first), std::forward<Rest>(rest)...);
}

}  // namespace ndfuse::inline NDFUSE_BUILD
