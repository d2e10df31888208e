// Passes arrays in and out of bound functions, for any binding library. What differs between those
// is a `Binder`, a struct with these members:
//
//   Exception                 the library's C++ exception, which takes over Python's error
//   indicator translate_errors()        makes the library raise ndfuse's errors under Python's
//   types numpy_view(array, owner)  a NumPy array of the same elements, which keeps `owner` alive
#pragma once

#include <exception>
#include <utility>

#include <ndfuse/interop/python/export.hpp>
#include <ndfuse/interop/python/import.hpp>
#include <ndfuse/interop/python/parameter.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Every way into this folder leads through here, so that no PythonError reaches a user.
template <class Binder, class Function>
auto with_binder(Function function) {
  Binder::translate_errors();
  try {
    return function();
  } catch (const PythonError&) {
    throw typename Binder::Exception();
  }
}

template <class Binder>
DArray from_python_with(PyObject* source, CUstream_st* stream) {
  return with_binder<Binder>([&] {
    const PythonObject object = PythonObject::borrow(source);
    if (!offers_dlpack(object)) {
      fail<TypeError>("from_python: expected an array with __dlpack__, and got ",
                      type_name(object));
    }
    DArray array = import_object(object, stream);
    watch_for_writes(array, object);
    return array;
  });
}

// Returns a new reference.
template <class Binder, class B>
PyObject* to_python_with(const DArray& array, Framework framework) {
  return with_binder<Binder>([&] {
    return export_object<Binder, B>(lacks_owner(array) ? array.clone<B>() : array, framework)
        .release();
  });
}

// Converts a bound function's result, and returns a new reference. The libraries' policies have the
// same names and meanings. `self` is the function's first argument, or null.
template <class Binder, class Policy>
PyObject* export_result(DArray array, Policy policy, PyObject* self) {
  return with_binder<Binder>([&] {
    if (policy == Policy::copy) {
      array = array.clone();
    } else if (lacks_owner(array) && policy != Policy::reference) {
      const bool self_owns = policy == Policy::reference_internal && self != nullptr;
      if (self_owns && numpy_can_hold(array)) {
        return Binder::numpy_view(array, self).release();  // Python releases `self` even at exit.
      }
      array = self_owns ? owned_by(array, self) : array.clone();
      // A callback's arguments come with this policy. The callback gets a copy, so it is made
      // read-only: writes to it would be lost.
      if (policy == Policy::automatic_reference) {
        array = read_only(array);
      }
    }
    return export_object<Binder>(array, default_framework(array)).release();
  });
}

// The part of a type caster that takes an argument of type A, and holds it during the call.
template <class Binder, class A>
class ArrayArgument {
 public:
  // An array of the wrong dtype, rank or place is declined, so that the library tries the next
  // overload and finally lists what each expects. That list would not explain why an array cannot
  // be viewed at all. So on the library's last pass such an array is accepted, and its own error is
  // thrown in place of the call.
  bool take(PyObject* source, bool is_last_pass) noexcept {
    failure_ = nullptr;
    try {
      return with_binder<Binder>([&] { return view(PythonObject::borrow(source)); });
    } catch (const Error& error) {
      failure_ = std::make_exception_ptr(TypeError(error.what()));
      return is_last_pass;
    } catch (...) {
      failure_ = std::current_exception();
      return true;
    }
  }

  [[nodiscard]] bool has_failed() const noexcept { return failure_ != nullptr; }

  explicit operator A*() { return &value(); }
  explicit operator A&() { return value(); }
  explicit operator A&&() { return std::move(value()); }

 private:
  bool view(const PythonObject& source) {
    if (!offers_dlpack(source)) {
      return false;
    }
    DArray array = import_object(source, nullptr);
    if (!PythonParameter<A>::accepts(array)) {
      return false;
    }
    if (array.place().is_cuda() && lent_calls != nullptr) {
      joined_capture_ = lent_calls->join_capture(array.place().cuda());
    }
    if constexpr (std::same_as<A, DArray>) {
      if (WriteWatch* const watch = watch_for_writes(array, source)) {
        reports_writes_ = Owner(watch, [kept = Access::owner(array)](WriteWatch* writes) {
          clean_up_in_python([writes] { writes->report(); });
        });
      }
    }
    value_ = PythonParameter<A>::convert(std::move(array));
    if (PythonParameter<A>::is_written) {
      announce_write(source);
    }
    return true;
  }

  A& value() {
    if (has_failed()) {
      std::rethrow_exception(failure_);
    }
    return value_;
  }

  // Inside torch.cuda.graph, this keeps the whole call in the capture, including its work on arrays
  // that belong to other streams.
  Owner joined_capture_;
  // When the call ends, this tells autograd if a DArray was written, even one that lives on.
  Owner reports_writes_;
  A value_;
  std::exception_ptr failure_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// The framework of the argument that an array views. For any other array, the one that returning
/// it would use: NumPy if that can hold it.
[[nodiscard]] inline Framework framework_of(const DArray& array) {
  const auto* const deleter = detail::Access::owner(array).deleter<detail::PythonDeleter>();
  if (deleter == nullptr) {
    return detail::default_framework(array);
  }
  if (deleter->peer == detail::Peer::numpy) {
    return Framework::numpy;
  }
  return deleter->peer == detail::Peer::torch ? Framework::torch : Framework::dlpack;
}

}  // namespace ndfuse::inline NDFUSE_BUILD
