// The macros that other libraries define before a user includes ndfuse: those of Windows, Qt, X11
// and C's complex numbers. <complex.h> defines I only with GNU extensions.
#pragma once

// libstdc++ removes min and max the first time it is included, which would leave nothing to test.
#include <cstddef>

// clang-format off
#include <complex.h>  // NOLINT(modernize-deprecated-headers)
#if __has_include(<lapacke.h>)
#include <lapacke.h>
#endif
#if __has_include(<sys/sysmacros.h>)
#include <sys/sysmacros.h>
#endif
// clang-format on

// NOLINTBEGIN(readability-identifier-naming)
#if __has_include(<X11/Xutil.h>)
#include <X11/Xlib.h>
#include <X11/Xutil.h>
#else
#define Bool int
#define Status int
#define None 0L
#define Complex 0
#define True 1
#define False 0
#define Success 0
#endif

#if !defined(I)  // libc++'s <complex.h> leaves it out.
#define I (__extension__ 1.0iF)
#endif

#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
#define signals public
#define slots
#define emit
// NOLINTEND(readability-identifier-naming)
