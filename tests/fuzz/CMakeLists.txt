# A fuzz target for each parser and one for views. Any compiler can replay their corpus, and with clang
# they are libFuzzer programs too, which scripts/check/fuzz builds and runs.
set(names csv npy npz safetensors views)

if(NDFUSE_TEST_FUZZ_CORPUS OR CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_library(ndfuse_replay OBJECT EXCLUDE_FROM_ALL replay.cpp)
  target_link_libraries(ndfuse_replay PRIVATE ndfuse_warnings)
endif()

if(NDFUSE_TEST_FUZZ_CORPUS)
  foreach(name IN LISTS names)
    add_executable(ndfuse_replay_${name} ${name}.cpp)
    target_link_libraries(ndfuse_replay_${name} PRIVATE ndfuse_replay ndfuse::precompiled
                                                        ndfuse_all_formats ndfuse_warnings)
    add_test(NAME "fuzz corpus: ${name}"
             COMMAND ndfuse_replay_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}.txt)
    # No input is over 4 KiB, so a large allocation means that a header was believed.
    set_tests_properties("fuzz corpus: ${name}"
                         PROPERTIES ENVIRONMENT ASAN_OPTIONS=max_allocation_size_mb=64)
  endforeach()
endif()

# These are header-only, so that the parsers have libFuzzer's instrumentation.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  foreach(name IN LISTS names)
    set(target ndfuse_fuzz_${name})
    add_executable(${target} EXCLUDE_FROM_ALL ${name}.cpp)
    target_link_libraries(${target} PRIVATE ndfuse_all_formats ndfuse_warnings)
    target_compile_options(${target} PRIVATE ${sanitizers} -O1 -gline-tables-only)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE ${sanitizers})
  endforeach()
endif()
