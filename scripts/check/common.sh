# shellcheck shell=bash
# Sourced by each check. Moves to the repository's root and defines what the checks share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# shellcheck source=../environments.sh
source scripts/environments.sh

# Installs scripts/check/NAME.yml into .deps/NAME. Checks call those tools by path: on the PATH,
# the linker that comes with them would replace the system compiler's.
install_tools() {
  install_environment "scripts/check/$1.yml" "$1"
}

# Configures a preset quietly, with the libraries of environment.yml. Further arguments go to CMake.
configure() {
  install_environment environment.yml libraries
  cmake --preset "$@" --log-level=WARNING >/dev/null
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
# them to name no precompiled header. Arguments go to CMake.
# shellcheck disable=SC2120
configure_clang() {
  install_tools linters
  configure release -B build/clang \
    -DCMAKE_CXX_COMPILER="$PWD/.deps/linters/bin/clang++" \
    -DCMAKE_CXX_FLAGS_RELEASE= -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON "$@"
}
