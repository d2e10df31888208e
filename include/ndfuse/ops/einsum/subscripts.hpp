// Reads einsum's subscripts, and checks them against the shapes of the operands. The grammar is
// NumPy's, and spaces may stand between its tokens:
//
//   subscripts = term { "," term } [ "->" term ]
//   term       = { letter } [ "..." ] { letter }
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/ops/einsum/labels.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::einstein {

class Subscripts {
 public:
  std::vector<Tensor> tensors;  // One for each operand.
  LabelExtents extents;
  LabelList result;

  NDFUSE_NOINLINE Subscripts(std::string_view text, std::span<const ArrayRef> operands)
      : text_(text) {
    const std::size_t arrow = text.find("->");
    const std::string_view inputs = text.substr(0, arrow);
    const auto terms = to_size(std::count(inputs.begin(), inputs.end(), ',')) + 1;
    if (terms != operands.size()) {
      refuse<ValueError>("has subscripts for ", terms, terms == 1 ? " operand" : " operands",
                         ", but the call has ", operands.size());
    }
    tensors.reserve(terms);
    std::size_t start = 0;
    for (const ArrayRef& operand : operands) {
      const std::size_t end = smaller(inputs.find(',', start), inputs.size());
      add_operand(read_term(start, end), operand);
      start = end + 1;
    }
    if (arrow == std::string_view::npos) {
      set_implicit_result();
    } else {
      set_result(read_term(arrow + 2, text.size()));
    }
  }

 private:
  struct Term {
    std::string_view text;
    LabelList letters;
    int ellipsis = -1;  // How many letters come before it, if there is one.

    // The term's labels, where its ellipsis stands for `hidden` axes.
    [[nodiscard]] LabelList expanded(int hidden) const {
      LabelList list;
      for (int index = 0; index <= letters.count; ++index) {
        for (int back = hidden; index == ellipsis && back > 0; --back) {
          list.push_back(max_rank - back);
        }
        if (index < letters.count) {
          list.push_back(letters.labels[index]);
        }
      }
      return list;
    }
  };

  template <class Exception, class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail<Exception>("einsum: \"", text_, "\" ", parts...);
  }

  NDFUSE_COLD static std::string name_of(Label label) {
    const int letter = label - max_rank;
    if (letter < 0) {
      return concatenate_text("axis ", letter, " of the ellipsis");
    }
    return concatenate_text('\'', static_cast<char>(letter < 26 ? 'A' + letter : 'a' + letter - 26),
                            '\'');
  }

  [[nodiscard]] Term read_term(std::size_t start, std::size_t end) const {
    Term term{text_.substr(start, end - start), {}};
    for (std::size_t at = start; at < end; ++at) {
      const char symbol = text_[at];
      const bool is_upper = symbol >= 'A' && symbol <= 'Z';
      if (is_upper || (symbol >= 'a' && symbol <= 'z')) {
        require_rank(term.letters.count + 1);
        term.letters.push_back(max_rank + (is_upper ? symbol - 'A' : symbol - 'a' + 26));
      } else if (term.ellipsis < 0 && text_.substr(at, 3) == "...") {
        term.ellipsis = term.letters.count;
        at += 2;
      } else if (symbol != ' ') {
        refuse_symbol(at);
      }
    }
    return term;
  }

  [[noreturn]] NDFUSE_COLD void refuse_symbol(std::size_t at) const {
    const std::string_view rest = text_.substr(at);
    const char* fault = "a character that is no letter from a to z or A to Z";
    if (rest.starts_with("...")) {
      fault = "a second ellipsis in one term";
    } else if (rest.starts_with('.')) {
      fault = "a '.' that is not part of an ellipsis";
    } else if (rest.starts_with("->")) {
      fault = "a second \"->\"";
    } else if (rest.starts_with('-') || rest.starts_with('>')) {
      fault = "half of a \"->\"";
    } else if (rest.starts_with(',')) {
      fault = "a comma among the result's subscripts";
    }
    refuse<ValueError>("has ", fault, ", at position ", at);
  }

  void require_rank(int rank) const {
    if (rank > max_rank) {
      refuse<ShapeError>("needs an array of more than ", int{max_rank}, " axes");
    }
  }

  void add_operand(const Term& term, const ArrayRef& operand) {
    const std::size_t number = tensors.size();
    const int hidden = operand.rank() - term.letters.count;
    if (hidden < 0 || (hidden > 0 && term.ellipsis < 0)) {
      refuse<ShapeError>("gives operand ", number, " the subscripts \"", term.text,
                         "\", which do not match its shape ", operand.shape);
    }
    const LabelList axes = term.expanded(hidden);
    LabelExtents own;
    LabelSet own_labels = 0;
    for (int axis = 0; axis < axes.count; ++axis) {
      const Label label = axes.labels[axis];
      const index_t extent = operand.shape[to_size(axis)];
      if (has(own_labels, label) && own.of[label] != extent) {
        refuse<ShapeError>("takes the diagonal ", name_of(label), " of operand ", number,
                           ", whose shape ", operand.shape, " is not square along those axes");
      }
      own.of[label] = extent;
      own_labels |= set_of(label);
      if (!has(counts_.once, label) || extents.of[label] == 1) {
        extents.of[label] = extent;
      } else if (extent != 1 && extent != extents.of[label]) {
        refuse<ShapeError>("gives ", name_of(label), " the extent ", extent, " in operand ", number,
                           ", of shape ", operand.shape, ", and ", extents.of[label],
                           " in an earlier one");
      }
      counts_.add(set_of(label));
    }
    tensors.emplace_back(operand, axes);
  }

  // The axes of the ellipsis, and then the letters that appear once.
  void set_implicit_result() {
    LabelSet labels = counts_.once & (ellipsis_labels | ~counts_.twice);
    require_rank(std::popcount(labels));
    while (labels != 0) {
      result.push_back(take_lowest(labels));
    }
  }

  void set_result(const Term& term) {
    LabelSet used = 0;
    for (const Label label : term.letters) {
      if (has(used, label)) {
        refuse<ValueError>("has ", name_of(label), " twice in the result");
      }
      if (!has(counts_.once, label)) {
        refuse<ValueError>("has ", name_of(label), " in the result, but in no operand");
      }
      used |= set_of(label);
    }
    const int hidden = std::popcount(counts_.once & ellipsis_labels);
    if (hidden > 0 && term.ellipsis < 0) {
      refuse<ShapeError>("has axes under an ellipsis, and no ellipsis in the result to keep them");
    }
    require_rank(term.letters.count + hidden);
    result = term.expanded(hidden);
  }

  std::string_view text_;
  LabelCounts counts_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::einstein
