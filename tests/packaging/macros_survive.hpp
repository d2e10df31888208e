// Tests that the macros of system_macros.hpp are still there. It is included after each header.

#if !defined(min) || !defined(max) || !defined(near) || !defined(far) || !defined(small) ||        \
    !defined(interface) || !defined(signals) || !defined(slots) || !defined(emit) ||               \
    !defined(Bool) || !defined(Complex) || !defined(None) || !defined(Status) || !defined(True) || \
    !defined(False) || !defined(Success) || !defined(I)
#error "ndfuse must leave the user's macros as it found them"
#endif
