# The component "core": its static libraries and headers, for find_package(ksztau).
include(CMakePackageConfigHelpers)

set(headers "${CMAKE_INSTALL_INCLUDEDIR}/ksztau")
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/ksztau")
foreach(name core cpu_simulator host_kernels kernels learning tensor_simulator)
  set_target_properties(ksztau_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(ksztau_${name} INTERFACE $<INSTALL_INTERFACE:cxx_std_23>)
  install(TARGETS ksztau_${name} EXPORT ksztau COMPONENT core INCLUDES DESTINATION "${headers}")
endforeach()
install(DIRECTORY core DESTINATION "${headers}" COMPONENT core FILES_MATCHING PATTERN *.h)
install(EXPORT ksztau NAMESPACE ksztau:: FILE ksztau-targets.cmake DESTINATION "${package}" COMPONENT core)
write_basic_package_version_file(ksztau-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/ksztau-config.cmake "${CMAKE_BINARY_DIR}/ksztau-config-version.cmake"
  DESTINATION "${package}" COMPONENT core)
