// What the code blocks of the manual may use without including it, and what runs and checks them.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdint>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include <ndfuse/cuda.hpp>
#include <ndfuse/ndfuse.hpp>

#include "runner.hpp"

namespace nd = ndfuse;
