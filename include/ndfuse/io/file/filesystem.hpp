// Includes <filesystem>, which libstdc++ cannot compile while min or max is a macro.
#pragma once

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <filesystem>

#pragma pop_macro("max")
#pragma pop_macro("min")
