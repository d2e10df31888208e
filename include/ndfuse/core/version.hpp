// The release of ndfuse. CMake reads it from here.
#pragma once

#define NDFUSE_VERSION_MAJOR 2
#define NDFUSE_VERSION_MINOR 0
#define NDFUSE_VERSION_PATCH 0
