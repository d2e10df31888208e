# shellcheck shell=bash
# Sourced by each check. Moves to the repository's root and defines what the checks share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# Installs scripts/check/NAME.yml into .deps/NAME. Checks call those tools by path: on the PATH,
# the linker that comes with them would replace the system compiler's.
install_tools() {
  cmake -DSPECIFICATION="$PWD/scripts/check/$1.yml" -DPREFIX="$PWD/.deps/$1" -P cmake/conda.cmake
}

# Lists the project's files that match the git patterns, new ones included.
project_files() {
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    if [[ -f $file ]]; then
      echo "$file"
    fi
  done
}

# Configures build/clang with the pinned compiler. clang-tidy reads its compile commands, and needs
# them to name each source file and no precompiled header. Arguments go to CMake.
# shellcheck disable=SC2120
configure_clang() {
  install_tools linters
  cmake --preset release -B build/clang --log-level=WARNING \
    -DCMAKE_CXX_COMPILER="$PWD/.deps/linters/bin/clang++" \
    -DCMAKE_CXX_FLAGS_RELEASE= -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON "$@" >/dev/null
}
