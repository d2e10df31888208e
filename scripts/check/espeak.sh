# shellcheck shell=bash
# Sourced by the scripts that synthesise speech. conda-forge has no eSpeak NG, so where the system
# lacks it, Debian's or Ubuntu's packages are unpacked into .deps/espeak. That needs no privileges.

# unpack_espeak FOLDER writes FOLDER/bin/espeak-ng last, so an interrupted run is made again.
unpack_espeak() {
  local folder=$1 package libraries
  local options=(-qq -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt"
    -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
  echo "Installing espeak-ng into $folder" >&2
  mkdir -p "$folder"/{bin,apt/{lists,archives}/partial}
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --no-install-recommends espeak-ng >&2
  for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder"
  done
  rm -r "$folder/apt"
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
  if ! command -v apt-get >/dev/null; then
    echo "This needs espeak-ng: install it with the system's package manager" >&2
    return 1
  fi
  unpack_espeak "$folder"
}
