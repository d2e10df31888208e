// The name of the build configuration, which spells out a file's instruction set and OpenMP.
#pragma once

#include <ndfuse/core/config.hpp>

#define QUOTED(tokens) #tokens
#define EXPANDED_AND_QUOTED(macro) QUOTED(macro)
#define FLAGS_OF_THIS_FILE EXPANDED_AND_QUOTED(NDFUSE_BUILD)

const char* flags_of_the_cuda_file();
bool the_cuda_file_computes();
