# What another project gets. HoldfastConfig.cmake.in gives one that finds an
# installed Holdfast the same names as this gives one that includes the sources.

foreach(tool IN ITEMS mini mruby-aot mruby-roots)
  add_executable(Holdfast::${tool} ALIAS ${tool})
endforeach()
add_library(Holdfast::plugin ALIAS Holdfast)
add_library(Holdfast::llvm ALIAS holdfast_llvm)
add_library(Holdfast::roots ALIAS holdfast_roots)
include(${CMAKE_CURRENT_LIST_DIR}/HoldfastRuby.cmake)

include(CMakePackageConfigHelpers)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/HoldfastConfig.cmake.in
  package/HoldfastConfig.cmake INSTALL_DESTINATION lib/cmake/Holdfast)
write_basic_package_version_file(package/HoldfastConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/package/HoldfastConfig.cmake
  ${PROJECT_BINARY_DIR}/package/HoldfastConfigVersion.cmake
  ${CMAKE_CURRENT_LIST_DIR}/HoldfastRuby.cmake
  DESTINATION lib/cmake/Holdfast)

install(FILES README.md DESTINATION share/doc/holdfast)
install(DIRECTORY docs examples DESTINATION share/doc/holdfast)
