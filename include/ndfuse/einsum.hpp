// nd::einsum. Like ndfuse.hpp it needs only xsimd, and it stands apart to keep that quick to
// compile.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/ndfuse.hpp>
#include <ndfuse/ops/einsum/einsum.hpp>

#include <ndfuse/core/restore_macros.hpp>
