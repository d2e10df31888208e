include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/ndfuse)
list(GET ndfuse_xsimd 1 oldest_xsimd)

install(DIRECTORY include/ndfuse DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/ndfuse)
install(FILES scripts/gdb/ndfuse_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/ndfuse)
install(TARGETS ndfuse EXPORT ndfuseTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT ndfuseTargets NAMESPACE ndfuse:: DESTINATION ${package_folder})

configure_package_config_file(cmake/ndfuseConfig.cmake.in ndfuseConfig.cmake
                              INSTALL_DESTINATION ${package_folder})
# A program written against one release works with every later one.
write_basic_package_version_file(ndfuseConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
list(TRANSFORM ndfuse_system_components REPLACE ".+" "cmake/\\0.cmake" OUTPUT_VARIABLE finders)
install(FILES ${PROJECT_BINARY_DIR}/ndfuseConfig.cmake
              ${PROJECT_BINARY_DIR}/ndfuseConfigVersion.cmake ${finders} cmake/cuda.cmake
              cmake/components.cmake cmake/native.cmake cmake/openmp.cmake cmake/precompiled.cmake
              cmake/dispatch.cmake
        DESTINATION ${package_folder})
install(DIRECTORY cmake/dispatch DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME ndfuse-${PROJECT_VERSION})  # It is the same for every system.
  set(CPACK_SOURCE_GENERATOR "")
  include(CPack)
endif()
