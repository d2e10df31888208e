# shellcheck shell=bash
# Sourced by the scripts that synthesise speech. conda-forge has no eSpeak NG, so where the system
# lacks it, Debian's or Ubuntu's packages are unpacked into .deps/espeak.
# shellcheck source=debian.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian.sh"

# unpack_espeak FOLDER writes FOLDER/bin/espeak-ng last, so an interrupted run is made again.
unpack_espeak() {
  local folder=$1 libraries
  unpack_package "$folder" espeak-ng
  mkdir -p "$folder/bin"
  libraries=$(find "$folder" -name '*.so*' -printf '%h\n' | sort -u | paste -sd :)
  printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" ESPEAK_DATA_PATH="%s" exec "%s" "$@"\n' "$libraries" \
    "$(find "$folder" -name phontab -printf %h)" "$folder/usr/bin/espeak-ng" |
    install /dev/stdin "$folder/bin/espeak-ng"
}

# Puts espeak-ng on the PATH.
provide_espeak() {
  local folder
  folder=$(cd .deps && pwd -P)/espeak
  PATH=$PATH:$folder/bin
  if espeak-ng --version &>/dev/null; then
    return
  fi
  unpack_espeak "$folder"
}
