ndfuse_add_test_folder(cpu)
target_sources(ndfuse_cpu_tests PRIVATE heap.cpp)
