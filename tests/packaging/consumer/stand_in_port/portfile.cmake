# Stands in for the port of a dependency, so that vcpkg needs no network. It copies the files of the
# conda packages that `packages` names, beside this file, from the environment in NDFUSE_LIBRARIES.
set(VCPKG_POLICY_EMPTY_PACKAGE enabled)

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/packages" packages)
foreach(package IN LISTS packages)
  file(GLOB record "$ENV{NDFUSE_LIBRARIES}/conda-meta/${package}-[0-9]*.json")
  file(READ "${record}" record)
  string(JSON files GET "${record}" files)
  string(REGEX MATCHALL "(include|lib|share|bin)/[^\"]+" files "${files}")
  foreach(file IN LISTS files)
    get_filename_component(folder "${file}" DIRECTORY)
    file(COPY "$ENV{NDFUSE_LIBRARIES}/${file}" DESTINATION "${CURRENT_PACKAGES_DIR}/${folder}")
  endforeach()
endforeach()
