// oneDNN, with each primitive made once and its arguments bound beforehand.
#include <initializer_list>
#include <unordered_map>
#include <utility>

#include <oneapi/dnnl/dnnl.hpp>

#include "../problem.hpp"

namespace bench {
namespace {

using dnnl::algorithm;
using dnnl::memory;
using DataType = memory::data_type;
using Arguments = std::unordered_map<int, memory>;

class Primitives {
 public:
  explicit Primitives(const Problem& p)
      : p_(p),
        x_(view(p.x, p.shape, p.strides())),
        y_(view(p.y, p.shape, p.strides())),
        out_(dense(p.out, p.shape)) {}

  // Empty if oneDNN has no primitive for the op.
  Job job() {
    switch (p_.op) {
      case Op::add:
        return binary(algorithm::binary_add, x_, y_);
      case Op::add_transposed:
        return binary(algorithm::binary_add, x_, view(p_.y, p_.shape, {1, p_.shape[1]}));
      case Op::scale_shift:
        return scale_shift();
      case Op::image:
        return image();
      case Op::sum:
        return sum();
      case Op::layer_norm:
        return layer_norm(x_);
      case Op::add_layer_norm:
        return [add = binary(algorithm::binary_add, x_, y_), norm = layer_norm(out_)] {
          add();
          norm();
        };
      case Op::softmax:
        return bind(dnnl::softmax_forward({engine_, dnnl::prop_kind::forward_inference,
                                           algorithm::softmax_accurate, x_.get_desc(),
                                           out_.get_desc(), p_.axis}),
                    {{DNNL_ARG_SRC, x_}, {DNNL_ARG_DST, out_}});
      default:
        return {};
    }
  }

 private:
  memory view(const void* data, const memory::dims& shape, const memory::dims& strides,
              DataType type = DataType::undef) const {
    const DataType usual = p_.type == Type::bfloat16 ? DataType::bf16 : DataType::f32;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): oneDNN has no read-only memory.
    void* const handle = const_cast<void*>(data);
    return {{shape, type == DataType::undef ? usual : type, strides}, engine_, handle};
  }

  memory dense(const void* data, const memory::dims& shape) const {
    return view(data, shape, Problem{.op = p_.op, .shape = shape}.strides());
  }

  [[nodiscard]] Job bind(dnnl::primitive primitive, Arguments arguments) const {
    return [primitive = std::move(primitive), arguments = std::move(arguments), engine = engine_,
            stream = dnnl::stream(engine_)]() mutable {
      primitive.execute(stream, arguments);
      stream.wait();
    };
  }

  Job binary(algorithm op, const memory& a, const memory& b,
             const dnnl::primitive_attr& attributes = {}, Arguments arguments = {}) {
    arguments.insert({{DNNL_ARG_SRC_0, a}, {DNNL_ARG_SRC_1, b}, {DNNL_ARG_DST, out_}});
    return bind(
        dnnl::binary({engine_, op, a.get_desc(), b.get_desc(), out_.get_desc(), attributes}),
        arguments);
  }

  Job scale_shift() {
    const memory b = dense(p_.b, {1, p_.length()});
    dnnl::post_ops then;
    then.append_binary(algorithm::binary_add, b.get_desc());
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(then);
    return binary(algorithm::binary_mul, x_, dense(p_.w, {1, p_.length()}), attributes,
                  {{DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1, b}});
  }

  Job image() {
    static constexpr float scale = 1.F / 255;
    const memory::dims shape{1, 3, p_.shape[0], p_.shape[1]};
    const memory from = view(p_.x, shape, {p_.size(), 1, 3 * p_.shape[1], 3}, DataType::u8);
    const memory to = dense(p_.out, shape);
    dnnl::primitive_attr attributes;
    attributes.set_scales_mask(DNNL_ARG_SRC, 0);
    return bind(dnnl::reorder(from, to, attributes),
                {{DNNL_ARG_SRC, from},
                 {DNNL_ARG_DST, to},
                 {DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, dense(&scale, {1})}});
  }

  Job sum() {
    memory::dims shape = p_.shape;
    shape[static_cast<std::size_t>(p_.axis)] = 1;
    const memory sums = dense(p_.out, shape);
    return bind(
        dnnl::reduction({engine_, algorithm::reduction_sum, x_.get_desc(), sums.get_desc(), 0, 0}),
        {{DNNL_ARG_SRC, x_}, {DNNL_ARG_DST, sums}});
  }

  Job layer_norm(const memory& x) {
    const memory w = dense(p_.w, {p_.length()});
    const auto flags = dnnl::normalization_flags::use_scale | dnnl::normalization_flags::use_shift;
    return bind(dnnl::layer_normalization_forward(
                    {engine_, dnnl::prop_kind::forward_inference, x.get_desc(), out_.get_desc(),
                     w.get_desc().get_data_type(), layer_norm_eps, flags}),
                {{DNNL_ARG_SRC, x},
                 {DNNL_ARG_DST, out_},
                 {DNNL_ARG_SCALE, w},
                 {DNNL_ARG_SHIFT, dense(p_.b, {p_.length()})}});
  }

  const Problem& p_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  memory x_;
  memory y_;
  memory out_;
};

}  // namespace
}  // namespace bench

void prepare(const bench::Problem& problem, bench::Jobs& jobs) {
  using namespace bench;
  // It has no doubles on a CPU, and refuses to reduce an axis of length 1.
  if (problem.type == Type::float64 || (problem.op == Op::sum && problem.length() == 1)) {
    return;
  }
  try {
    if (Job job = Primitives(problem).job()) {
      jobs.push_back(std::move(job));
    }
  } catch (const dnnl::error& error) {
    if (error.status != dnnl_unimplemented) {
      throw;
    }
  }
}
