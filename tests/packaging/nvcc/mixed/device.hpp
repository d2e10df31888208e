// What the files built by nvcc offer to the one that is not.
#pragma once

#include <string>

#include <ndfuse/ndfuse.hpp>

#include "../../mixed_flags/unit.hpp"

namespace mixed {

using DeviceArray = ndfuse::NDArray<float, ndfuse::DDim, ndfuse::Cuda>;

Unit host_unit();
Unit nvcc_unit();

bool has_device();
DeviceArray upload(const Array& x);
Array download_doubled(const DeviceArray& x);

// These two touch no element, and so need no device.
DeviceArray last_row(const DeviceArray& x);
std::string explain_doubled(const DeviceArray& x);

}  // namespace mixed
