// The record of <ndfuse/nanobind.hpp>. scripts/check/python compiles it.
#include <ndfuse/nanobind.hpp>

#include "packaging/api/record.hpp"

namespace record::python {

GIVES(nd::from_python(nanobind::handle()), nd::DArray);
GIVES(nd::framework_of(x), nd::Framework);
GIVES(nd::to_python(x, nd::Framework::numpy), nanobind::object);
GIVES(nd::to_python(x, nd::Framework::torch), nanobind::object);
GIVES(nd::to_python(x, nd::Framework::dlpack), nanobind::object);
GIVES(nd::translate_errors(), void);

}  // namespace record::python
