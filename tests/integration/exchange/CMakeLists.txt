# The program that exchange_test.py runs. That needs NumPy, so scripts/check/exchange builds it.
add_executable(ndfuse_convert EXCLUDE_FROM_ALL convert.cpp)
target_link_libraries(ndfuse_convert PRIVATE ndfuse::precompiled ndfuse_all_formats ndfuse_warnings)
target_compile_options(ndfuse_convert PRIVATE -O0)
