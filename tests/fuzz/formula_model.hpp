// What a formula reads, and whether it is stale, with none of ndfuse's code.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "view_model.hpp"

namespace fuzz {

/// The positions of a view of the formula are indices of `terms`.
struct FormulaModel {
  /// For each element of the whole formula, the positions in the buffer that it is the sum of.
  std::vector<Indices> terms;
  /// A view reads just what it shows. Otherwise it may read a box around that.
  bool is_exact = false;
  bool may_be_stale = false;
  std::set<Index> written = {};

  /// For a second operand that broadcasts to the first.
  static FormulaModel added(const ViewModel& first, std::optional<Sums> second, bool exact) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    FormulaModel model{spread(std::move(second), first.shape).value(), exact};
    for (std::size_t index = 0; index < model.terms.size(); ++index) {
      model.terms[index].push_back(first.positions[index]);
    }
    // An operand that is broadcast to no elements is still watched.
    model.may_be_stale = model.terms.empty();
    return model;
  }

  [[nodiscard]] Sums shown_by(const ViewModel& view) const {
    Sums shown{view.shape, {}};
    for (const Index element : view.positions) {
      shown.terms.push_back(terms[static_cast<std::size_t>(element)]);
    }
    return shown;
  }

  [[nodiscard]] bool must_be_stale(const ViewModel& view) const {
    return reads_written(shown_by(view).terms);
  }

  void note_write(const Indices& positions, const ViewModel& view) {
    written.insert(positions.begin(), positions.end());
    may_be_stale = may_be_stale || (is_exact ? must_be_stale(view) : reads_written(terms));
  }

 private:
  [[nodiscard]] bool reads_written(const std::vector<Indices>& elements) const {
    return std::ranges::any_of(elements, [&](const Indices& read) {
      return std::ranges::any_of(read, [&](Index position) { return written.contains(position); });
    });
  }
};

}  // namespace fuzz
