// The record of einsum.
#include <string>
#include <vector>

#include <ndfuse/einsum.hpp>

#include "packaging/api/record.hpp"

namespace record::einsum {

GIVES(nd::einsum("ij,j", x, v), Array<float, any_rank>);
GIVES(nd::einsum(std::string("ij,ij,->i"), x + x, n, 2), Array<float, any_rank>);
GIVES(nd::einsum("ij,jk", std::vector{x, x}), Array<float, any_rank>);

}  // namespace record::einsum
