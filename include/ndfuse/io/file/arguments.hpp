// The arguments that tell a loader where to read and a saver where to write: a path, a stream, or
// bytes in memory. They are held here without their C++ types, so that each format is compiled
// once.
#pragma once

#include <concepts>
#include <cstddef>
#include <istream>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <ndfuse/core/config.hpp>

// <filesystem> takes a tenth of a second to parse, and this file needs only the name of `path`.
// libstdc++ has a header that declares it. A caller who has a `path` has its definition too.
#if defined(__GLIBCXX__) && __has_include(<bits/fs_fwd.h>)
#include <bits/fs_fwd.h>
#else
#include <ndfuse/io/file/filesystem.hpp>
#endif

namespace ndfuse::detail {

/// A path in the operating system's encoding, as `std::filesystem::path::native` gives it.
#ifdef _WIN32
using NativePath = std::wstring;
#else
using NativePath = std::string;
#endif

template <class X, class... Chars>
concept StringOf = (std::convertible_to<X, std::basic_string_view<Chars>> || ...);

template <class X>
concept PathOrString = StringOf<X, char, wchar_t, char8_t, char16_t, char32_t> ||
                       std::convertible_to<X, const std::filesystem::path&>;

template <class X>
concept Input = PathOrString<X> || std::derived_from<std::remove_reference_t<X>, std::istream> ||
                std::convertible_to<X, std::span<const std::byte>>;

template <class X>
concept Output = PathOrString<X> || std::derived_from<std::remove_reference_t<X>, std::ostream> ||
                 std::same_as<X, std::vector<std::byte>&>;

/// Converts a path from another encoding. input.hpp defines it.
template <class Char>
NativePath transcode_path(std::basic_string_view<Char> text);

template <class X, class Path = std::filesystem::path>
NativePath native_path(X& name) {
  if constexpr (StringOf<X&, NativePath::value_type>) {
    return NativePath(std::basic_string_view<NativePath::value_type>(name));
  } else if constexpr (StringOf<X&, char>) {
    return transcode_path<char>(name);
  } else if constexpr (StringOf<X&, wchar_t>) {
    return transcode_path<wchar_t>(name);
  } else if constexpr (StringOf<X&, char8_t>) {
    return transcode_path<char8_t>(name);
  } else if constexpr (StringOf<X&, char16_t>) {
    return transcode_path<char16_t>(name);
  } else if constexpr (StringOf<X&, char32_t>) {
    return transcode_path<char32_t>(name);
  } else {
    const Path& path = name;
    return path.native();
  }
}

enum class Medium { file, stream, memory };

/// What a loader reads. Only the member that `medium` names is set.
struct InputArgument {
  Medium medium = Medium::file;
  NativePath path = {};
  std::istream* stream = nullptr;
  std::span<const std::byte> bytes = {};
  std::vector<std::byte>* movable = nullptr;  ///< The owner of `bytes`, if it is an rvalue.
};

/// What a saver writes. It is not open yet, so the saver can check its other arguments first.
struct OutputArgument {
  Medium medium = Medium::file;
  NativePath path = {};
  std::ostream* stream = nullptr;
  std::vector<std::byte>* bytes = nullptr;
};

template <class X>
InputArgument input_argument(X&& input) {
  if constexpr (PathOrString<X&>) {
    return {.path = detail::native_path(input)};
  } else if constexpr (std::same_as<X, std::vector<std::byte>>) {
    return {.medium = Medium::memory, .bytes = input, .movable = &input};
  } else if constexpr (std::convertible_to<X&, std::span<const std::byte>>) {
    return {.medium = Medium::memory, .bytes = input};
  } else {
    return {.medium = Medium::stream, .stream = &input};
  }
}

template <class X>
OutputArgument output_argument(X& output) {
  if constexpr (PathOrString<X&>) {
    return {.path = detail::native_path(output)};
  } else if constexpr (std::same_as<X, std::vector<std::byte>>) {
    return {.medium = Medium::memory, .bytes = &output};
  } else {
    return {.medium = Medium::stream, .stream = &output};
  }
}

}  // namespace ndfuse::detail
