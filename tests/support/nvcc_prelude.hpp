// Comes before each test file that nvcc builds, and takes the diagnostic pragmas out of Catch2's
// macros. With many of them, inside templates as well as outside, nvcc 13.0 may never finish.
#pragma once

#include <catch2/internal/catch_compiler_capabilities.hpp>

#undef CATCH_INTERNAL_START_WARNINGS_SUPPRESSION
#undef CATCH_INTERNAL_STOP_WARNINGS_SUPPRESSION
#undef CATCH_INTERNAL_SUPPRESS_UNUSED_VARIABLE_WARNINGS
#define CATCH_INTERNAL_START_WARNINGS_SUPPRESSION
#define CATCH_INTERNAL_STOP_WARNINGS_SUPPRESSION
#define CATCH_INTERNAL_SUPPRESS_UNUSED_VARIABLE_WARNINGS
