// The only place where ndfuse throws and catches, so that it also builds with -fno-exceptions.
//
// Without exceptions, an error prints its message and aborts, and no handler ever runs. So a
// handler may clean up, or carry an error elsewhere. A fallback must not depend on one: it asks for
// a status instead.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <exception>

#include <ndfuse/core/attributes.hpp>

namespace ndfuse::detail {

#if defined(__cpp_exceptions)

inline constexpr bool has_exceptions = true;

template <class Exception>
[[noreturn]] NDFUSE_COLD void throw_exception(const Exception& exception) {
  throw exception;
}

// Returns action(), or handler(exception) if the action throws an `Exception`.
template <class Exception, class Action, class Handler>
auto try_catch(const Action& action, const Handler& handler) -> decltype(action()) {
  try {
    return action();
  } catch (const Exception& exception) {
    return handler(exception);
  }
}

// Returns action(). If the action throws, cleanup() runs before the exception goes on. Unlike the
// destructor of a scope guard, it may look at that exception, or throw another.
template <class Action, class Cleanup>
auto on_exception(const Action& action, const Cleanup& cleanup) -> decltype(action()) {
  try {
    return action();
  } catch (...) {
    cleanup();
    throw;
  }
}

// Runs the action, and returns what it threw, or null.
template <class Action>
[[nodiscard]] std::exception_ptr capture_exception(const Action& action) {
  try {
    action();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

#else

inline constexpr bool has_exceptions = false;

[[noreturn]] NDFUSE_COLD inline void throw_exception(const std::exception& exception) {
  std::fprintf(stderr, "ndfuse: %s\n", exception.what());
  std::abort();
}

template <class Exception, class Action, class Handler>
auto try_catch(const Action& action, const Handler& /*handler*/) -> decltype(action()) {
  return action();
}

template <class Action, class Cleanup>
auto on_exception(const Action& action, const Cleanup& /*cleanup*/) -> decltype(action()) {
  return action();
}

template <class Action>
[[nodiscard]] std::exception_ptr capture_exception(const Action& action) {
  action();
  return nullptr;
}

#endif

// Calls visit(exception) if the pointer, which is not null, holds an `Exception`, and says whether
// it does.
template <class Exception, class Visit>
bool visit_exception(const std::exception_ptr& pointer, const Visit& visit) {
  const auto rethrow = [&] { std::rethrow_exception(pointer); };
  return !capture_exception([&] { try_catch<Exception>(rethrow, visit); });
}

template <class Exception>
bool holds_exception(const std::exception_ptr& pointer) {
  return visit_exception<Exception>(pointer, [](const Exception& /*exception*/) {});
}

// Runs a call within a destructor or a deleter, which has no way to report a failure.
template <class Call>
void ignoring_errors(const Call& call) noexcept {
  try_catch<std::exception>(call, [](const std::exception& /*error*/) {});
}

}  // namespace ndfuse::detail
