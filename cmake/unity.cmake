# Compiles several of the project's own source files as one, so that they share the parsing of ndfuse
# and its instantiations. Helpers in the files of one folder therefore need distinct names.
# CMake's UNITY_BUILD does this for CUDA only from 3.31.

set(NDFUSE_FILES_PER_UNIT 6 CACHE STRING "How many test files are compiled as one, at most")
set(ndfuse_unit_folder ${PROJECT_BINARY_DIR}/units)

# Adds the source files to `target`, included from units of even sizes whose names end in `suffix`.
function(ndfuse_add_units target suffix)
  list(LENGTH ARGN files)
  math(EXPR units "(${files} + ${NDFUSE_FILES_PER_UNIT} - 1) / ${NDFUSE_FILES_PER_UNIT}")
  math(EXPR size "(${files} + ${units} - 1) / ${units}")
  math(EXPR last "${files} - 1")
  foreach(first RANGE 0 ${last} ${size})
    list(SUBLIST ARGN ${first} ${size} sources)
    set(text "")
    foreach(source IN LISTS sources)
      cmake_path(ABSOLUTE_PATH source NORMALIZE)
      string(APPEND text "#include \"${source}\"  // NOLINT(bugprone-suspicious-include)\n")
    endforeach()
    list(GET sources 0 leader)
    cmake_path(GET leader STEM name)
    set(unit ${ndfuse_unit_folder}/${target}.${name}${suffix})
    file(CONFIGURE OUTPUT ${unit} CONTENT "@text@" @ONLY)
    target_sources(${target} PRIVATE ${unit})
  endforeach()
endfunction()
