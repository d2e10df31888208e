# shellcheck shell=bash
# What every script needs to build: the libraries from conda-forge, the cores, and a generator.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
# Ninja compiles a program while its libraries are still being built, which make does not. A build
# folder that exists keeps its generator.
if command -v ninja >/dev/null; then
  export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
fi

# install_environment FILE NAME installs what the file lists into .deps/NAME, unless it is there.
install_environment() {
  cmake -DSPECIFICATION="$root/$1" -DPREFIX="$root/.deps/$2" \
    -P "$root/scripts/install_environment.cmake"
}

# Installs the libraries of a preset if the system lacks one and conda can supply them. CMake then
# finds them in .deps/libraries, and otherwise downloads what it lacks into its build folder.
provide_libraries() {
  if [[ -z $(type -P micromamba mamba conda) ]]; then
    return
  fi
  if [[ -d $root/.deps/libraries ]] || ! system_has_libraries "$1"; then
    install_environment environment.yml libraries || echo "CMake will download them instead" >&2
  fi
}

system_has_libraries() {
  local probe status=0
  probe=$(mktemp -d)
  cmake -S "$root" -B "$probe" --preset "$1" -DNDFUSE_FETCH_DEPENDENCIES=OFF &>/dev/null || status=1
  rm -rf "$probe"
  return $status
}

# Installs the libraries that the benchmarks compare with. The arguments name them.
install_peers() {
  if [[ $* == *xtensor* ]]; then
    install_environment benchmarks/suite/peers/xtensor.yml xtensor
  fi
  if [[ $* == *onednn* || $* == *pytorch* ]]; then
    install_environment scripts/check/pytorch.yml pytorch
  fi
}
