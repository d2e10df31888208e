# The targets behind ndfuse_dispatch: an object library for each variant, and the command that
# combines them into the one object file that the user's target links.

# Adds the object library `name`, which compiles `sources` as `model` would, but for `variant`.
function(ndfuse_add_variant name model variant sources)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${sources}")
  foreach(property COMPILE_FLAGS COMPILE_WARNING_AS_ERROR CXX_COMPILER_LAUNCHER CXX_EXTENSIONS
                   CXX_STANDARD CXX_STANDARD_REQUIRED CXX_VISIBILITY_PRESET
                   DISABLE_PRECOMPILE_HEADERS FOLDER JOB_POOL_COMPILE LINK_LIBRARIES UNITY_BUILD
                   UNITY_BUILD_BATCH_SIZE UNITY_BUILD_MODE VISIBILITY_INLINES_HIDDEN)
    get_property(value TARGET ${model} PROPERTY ${property})
    if(DEFINED value)
      set_property(TARGET ${name} PROPERTY ${property} "${value}")
    endif()
  endforeach()
  # These are read when the build is generated, and so include what a parent folder adds.
  foreach(property COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES
                   PRECOMPILE_HEADERS)
    set_property(TARGET ${name} PROPERTY ${property} "$<TARGET_PROPERTY:${model},${property}>")
  endforeach()
  # A precompiled header serves one set of flags, so a borrowed one is compiled again.
  get_property(lender TARGET ${model} PROPERTY PRECOMPILE_HEADERS_REUSE_FROM)
  if(lender)
    set_property(TARGET ${name} PROPERTY PRECOMPILE_HEADERS
                 "$<TARGET_PROPERTY:${lender},PRECOMPILE_HEADERS>")
  endif()
  get_property(system TARGET ${model} PROPERTY INTERFACE_SYSTEM_INCLUDE_DIRECTORIES)
  target_include_directories(${name} SYSTEM PRIVATE "${system}")
  get_property(dependencies TARGET ${model} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  if(dependencies)
    add_dependencies(${name} ${dependencies})
  endif()
  # Editors and linters need to see each source only once.
  if(NOT variant STREQUAL "baseline")
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF CXX_CLANG_TIDY "")
  endif()

  # CMake gives these to a target according to its type.
  get_property(type TARGET ${model} PROPERTY TYPE)
  get_property(is_position_independent TARGET ${model} PROPERTY POSITION_INDEPENDENT_CODE)
  if(type STREQUAL "EXECUTABLE" AND is_position_independent)
    set_property(TARGET ${name} PROPERTY POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE -fPIE)
  else()
    set_property(TARGET ${name} PROPERTY POSITION_INDEPENDENT_CODE ${is_position_independent})
  endif()
  get_property(has_exports TARGET ${model} PROPERTY ENABLE_EXPORTS)
  if(type MATCHES "SHARED|MODULE" OR has_exports)
    get_property(macro TARGET ${model} PROPERTY DEFINE_SYMBOL)
    if(NOT DEFINED macro)
      string(MAKE_C_IDENTIFIER ${model}_EXPORTS macro)
    endif()
    target_compile_definitions(${name} PRIVATE ${macro})
  endif()

  include(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/instruction_sets.cmake)
  set(flags "")
  foreach(instruction_set IN LISTS instruction_sets)
    list(APPEND flags ${features_of_${instruction_set}})
    if(instruction_set STREQUAL variant)
      break()
    endif()
  endforeach()
  list(TRANSFORM flags PREPEND -m)
  # Tuned for no processor in particular, GCC clears a struct with `rep stos`. That is slow after
  # streaming stores.
  if(flags AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags -mstringop-strategy=libcall)
  endif()
  target_compile_options(${name} PRIVATE ${flags})
  ndfuse_prepare_for_combining(${name})
endfunction()

# combine.cmake needs machine code, a section for each variable, and ordinary weak symbols.
function(ndfuse_prepare_for_combining name)
  set_target_properties(${name} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  target_compile_options(
    ${name} PRIVATE "SHELL:-fno-lto -fdata-sections" $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>
                    $<$<CXX_COMPILER_ID:Clang>:-fno-addrsig>)
  # This is Clang's default. Without it, a function's address would bypass its entry point.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(${name} PRIVATE "SHELL:-Xclang -fhalf-no-semantic-interposition")
  endif()
endfunction()

# Sets `result` to the variant of a library from ndfuse_add_precompiled. Targets share it.
function(ndfuse_provide_precompiled_variant library variant result)
  get_property(aliased TARGET ${library} PROPERTY ALIASED_TARGET)
  if(aliased)
    set(library ${aliased})
  endif()
  if(NOT TARGET ${library}.${variant})
    get_property(sources TARGET ${library} PROPERTY SOURCES)
    ndfuse_add_variant(${library}.${variant} ${library} ${variant} "${sources}")
  endif()
  set(${result} ${library}.${variant} PARENT_SCOPE)
endfunction()

# Makes `target` link the variants of the `dispatched` sources, and compile only the `others`.
# `libraries` are the targets that it links.
function(ndfuse_replace_by_variants target dispatched others libraries)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dispatch)

  # One target generates the sources and headers, or all the variants might do so at once.
  add_custom_target(${target}.sources)
  foreach(source IN LISTS dispatched others)
    if(NOT source MATCHES "[<>]")
      get_property(is_generated SOURCE ${source} PROPERTY GENERATED)
      if(is_generated)
        set_property(TARGET ${target}.sources APPEND PROPERTY SOURCES ${source})
      endif()
    endif()
  endforeach()

  # A library may give its users sources. The target itself compiles those, so the copies that the
  # variants inherit are dropped.
  set(precompiled "")
  set(inherited "")
  foreach(library IN LISTS libraries)
    get_property(language TARGET ${library} PROPERTY NDFUSE_LANGUAGE)
    if(language STREQUAL "CXX")
      list(APPEND precompiled ${library})
    endif()
    get_property(sources TARGET ${library} PROPERTY INTERFACE_SOURCES)
    string(REGEX MATCHALL "/[^/;>]+(;|>|$)" names "${sources}")
    list(TRANSFORM names REPLACE ">" "")
    list(APPEND inherited ${names})
  endforeach()

  add_library(${target}.start_up OBJECT EXCLUDE_FROM_ALL ${here}/start_up.cpp)
  target_compile_features(${target}.start_up PRIVATE cxx_std_20)
  set_target_properties(${target}.start_up PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                      EXPORT_COMPILE_COMMANDS OFF CXX_CLANG_TIDY "")
  ndfuse_prepare_for_combining(${target}.start_up)
  set(parts ${target}.start_up)

  get_property(variants TARGET ${target} PROPERTY NDFUSE_VARIANTS)
  set(request "")
  foreach(variant IN LISTS variants)
    set(members ${target}.${variant})
    ndfuse_add_variant(${members} ${target} ${variant} "${dispatched}")
    target_compile_definitions(${members} PRIVATE NDFUSE_INSTRUCTION_SET="${variant}")
    add_dependencies(${members} ${target}.sources)
    # The baseline uses the precompiled library itself, which the target still links.
    if(NOT variant STREQUAL "baseline")
      foreach(library IN LISTS precompiled)
        ndfuse_provide_precompiled_variant(${library} ${variant} member)
        list(APPEND members ${member})
      endforeach()
    endif()
    list(REMOVE_DUPLICATES members)
    list(APPEND parts ${members})
    list(TRANSFORM members REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
    string(APPEND request "set(objects_of_${variant} [==[${members}]==])\n")
  endforeach()

  set(start_up $<TARGET_OBJECTS:${target}.start_up>)
  foreach(name target variants inherited start_up CMAKE_CXX_COMPILER_ID NDFUSE_AS NDFUSE_LD_BFD
               NDFUSE_OBJCOPY NDFUSE_OBJDUMP)
    string(APPEND request "set(${name} [==[${${name}}]==])\n")
  endforeach()
  set(work ${folder}/$<IF:$<CONFIG:>,default,$<CONFIG>>)
  file(GENERATE OUTPUT ${work}/request.cmake CONTENT "${request}")
  list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_custom_command(
    OUTPUT ${work}/dispatched.o
    COMMAND ${CMAKE_COMMAND} -P ${here}/combine.cmake
    DEPENDS ${parts} ${objects} ${work}/request.cmake ${here}/combine.cmake ${here}/glue.cmake
            ${here}/instruction_sets.cmake ${here}/symbols.cmake
    WORKING_DIRECTORY ${work}
    COMMENT "Combining the variants of ${target}"
    VERBATIM)

  # The empty source tells CMake that the target is still C++.
  file(CONFIGURE OUTPUT ${folder}/empty.cpp CONTENT "")
  set_source_files_properties(${folder}/empty.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  set_property(TARGET ${target} PROPERTY SOURCES "${others}" ${folder}/empty.cpp ${work}/dispatched.o)
endfunction()
