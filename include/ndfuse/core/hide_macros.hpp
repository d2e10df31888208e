// Hides the macros of system headers whose names ndfuse or its dependencies use for other things,
// and chooses the library's namespace. Each public header includes this file first and
// restore_macros.hpp last. It is meant to be included many times, so it has no include guard.

// The linker keeps one copy of each inline function, so a file that expects an exception could get
// the copy that aborts. Without exceptions, the whole library is therefore in another namespace,
// for which users have `ndfuse` as an alias.
#pragma push_macro("ndfuse")
#if !defined(__cpp_exceptions) && !defined(ndfuse)
namespace ndfuse_without_exceptions {}
namespace ndfuse = ndfuse_without_exceptions;
#define ndfuse ndfuse_without_exceptions
#endif

// <windows.h>
#pragma push_macro("min")
#undef min
#pragma push_macro("max")
#undef max
#pragma push_macro("near")
#undef near
#pragma push_macro("far")
#undef far
#pragma push_macro("small")
#undef small
#pragma push_macro("interface")
#undef interface

// Qt
#pragma push_macro("signals")
#undef signals
#pragma push_macro("slots")
#undef slots
#pragma push_macro("emit")
#undef emit

// <X11/Xlib.h>
#pragma push_macro("Bool")
#undef Bool
#pragma push_macro("Complex")
#undef Complex
#pragma push_macro("None")
#undef None
#pragma push_macro("Status")
#undef Status
#pragma push_macro("True")
#undef True
#pragma push_macro("False")
#undef False
#pragma push_macro("Success")
#undef Success

// <complex.h>, which <lapacke.h> includes
#pragma push_macro("I")
#undef I
#pragma push_macro("complex")
#undef complex
