include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/ndfuse)
list(GET ndfuse_xsimd 1 oldest_xsimd)

install(DIRECTORY include/ndfuse DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/ndfuse)
install(TARGETS ndfuse EXPORT ndfuseTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT ndfuseTargets NAMESPACE ndfuse:: DESTINATION ${package_folder})

configure_package_config_file(cmake/ndfuseConfig.cmake.in ndfuseConfig.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(ndfuseConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/ndfuseConfig.cmake
              ${PROJECT_BINARY_DIR}/ndfuseConfigVersion.cmake cmake/blas.cmake cmake/cuda.cmake
              cmake/components.cmake cmake/native.cmake cmake/openmp.cmake
        DESTINATION ${package_folder})
