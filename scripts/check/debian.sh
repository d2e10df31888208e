# shellcheck shell=bash
# Sourced by the scripts that need a program which conda-forge lacks.

# unpack_package FOLDER PACKAGE [path...] unpacks Debian's or Ubuntu's package into FOLDER, with the
# packages that it needs and the system lacks; or only those paths of it. That needs no privileges.
unpack_package() {
  local folder=$1 package
  local options=(-qq -o "Dir::State::Lists=$folder/apt/lists" -o "Dir::Cache=$folder/apt"
    -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)")
  if ! command -v apt-get >/dev/null; then
    echo "This needs $2: install it with the system's package manager" >&2
    return 1
  fi
  echo "Installing $2 into $folder" >&2
  mkdir -p "$folder"/apt/{lists,archives}/partial
  apt-get "${options[@]}" update
  apt-get "${options[@]}" install --download-only --no-install-recommends "$2" >&2
  for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x -C "$folder" "${@:3}"
  done
  rm -r "$folder/apt"
}
