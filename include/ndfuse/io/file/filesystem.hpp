// Includes <filesystem>, which libstdc++ cannot compile while min or max is a macro.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <filesystem>

#include <ndfuse/core/restore_macros.hpp>
