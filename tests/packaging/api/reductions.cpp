// The record of the reductions, norms and products.
#include <vector>

#include "packaging/api/record.hpp"

namespace record::reductions {

GIVES(nd::sum(x), float);
GIVES(nd::prod(x), float);
GIVES(nd::mean(x), float);
GIVES(nd::var(x), float);
GIVES(nd::stddev(x), float);
GIVES(nd::logsumexp(x), float);
GIVES(nd::median(x), float);
GIVES((nd::max)(x), float);
GIVES((nd::min)(x), float);
GIVES(nd::quantile(x, 0.5), float);
GIVES(nd::norm(x), float);
GIVES(nd::argmax(x), index_t);
GIVES(nd::argmin(x), index_t);
GIVES(nd::count_nonzero(x), index_t);
GIVES(nd::sum(n), index_t);
GIVES(nd::any(mask), bool);
GIVES(nd::all(mask), bool);

GIVES_LAZY(nd::sum(x, 1), float, 1);
GIVES_LAZY(nd::var(x, 0, nd::ddof{1}), float, 1);
GIVES_LAZY(nd::sum(x, {0, 1}), float, 0);
GIVES_LAZY(nd::sum(x, {}), float, 2);
GIVES_LAZY(nd::sum(x, -1, nd::keepdims), float, 2);
GIVES_LAZY(nd::sum(x, nd::keepdims), float, 2);
GIVES_LAZY(nd::sum(x, std::vector{0}), float, any_rank);
GIVES_LAZY(nd::argmax(x, 1), index_t, 1);
GIVES_LAZY(nd::all(mask, 1), bool, 1);
GIVES(nd::median(x, 1), Array<float, 1>);
GIVES(nd::quantile(x, 0.5, {1}), Array<float, 1>);
GIVES(nd::ddof{1}.value, double);

GIVES_LAZY(nd::normalize(x, nd::NormalizeOptions{.axis = 1, .p = 2, .eps = 1e-12}), float, 2);
GIVES_LAZY(nd::layer_norm(x), float, 2);
GIVES_LAZY(nd::layer_norm(x, v), float, 2);
GIVES_LAZY(nd::layer_norm(x, v, v, nd::LayerNormOptions{.axis = -1, .eps = 1e-5}), float, 2);
GIVES_LAZY(nd::rms_norm(x), float, 2);
GIVES_LAZY(nd::rms_norm(x, v), float, 2);
GIVES_LAZY(nd::rms_norm(x, v, v, nd::RmsNormOptions{.axis = -1, .eps = 1e-5}), float, 2);
GIVES_LAZY(nd::softmax(x, 0), float, 2);
GIVES_LAZY(nd::softmax(x, nd::SoftmaxOptions{.axis = 0}), float, 2);
GIVES_LAZY(nd::log_softmax(x), float, 2);
GIVES_LAZY(nd::log_softmax(x, 0), float, 2);
GIVES_LAZY(nd::norm(x, {.axis = 1}, nd::keepdims), float, 2);
GIVES_LAZY(nd::group_norm(x, 2), float, 2);
GIVES_LAZY(nd::group_norm(x, 2, v, v, nd::ChannelNormOptions{.eps = 1e-5}), float, 2);
GIVES_LAZY(nd::instance_norm(x, v), float, 2);
GIVES_LAZY(nd::batch_norm(x, v, v, v, v), float, 2);
GIVES_LAZY(nd::norm(x, nd::NormOptions{.axis = 1, .p = 1}), float, any_rank);
GIVES_LAZY(nd::cosine_similarity(x, x, 1), float, 1);
GIVES_LAZY(nd::cosine_similarity(x, x, nd::CosineSimilarityOptions{.axis = 1, .eps = 1e-8}), float,
           1);

GIVES(nd::cumulative_sum(x, nd::CumulativeOptions{.axis = 0, .include_initial = true}),
      Array<float, 2>);
GIVES(nd::cumulative_sum(x, 0), Array<float, 2>);
GIVES(nd::cumulative_prod(x, 0), Array<float, 2>);
GIVES(nd::diff(x, nd::DiffOptions{.axis = 0, .n = 2}), Array<float, 2>);

GIVES(nd::matmul(x, x), Array<float, 2>);
GIVES(nd::matmul(x, v), Array<float, 1>);
GIVES(nd::tensordot(x, v, {1}, {0}), Array<float, 1>);
GIVES(nd::matmul(x, x, x), void);
GIVES(nd::tensordot(x, x, 1), Array<float, any_rank>);
GIVES_LAZY(nd::vecdot(x, v, -1), float, 1);
GIVES_LAZY(nd::vecdot(x, v, nd::VecdotOptions{.axis = -1}), float, 1);
GIVES_LAZY(nd::outer(v, v), float, 2);

}  // namespace record::reductions
