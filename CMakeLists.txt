cmake_minimum_required(VERSION 3.25)

# Debian's unversioned clang is older than the LLVM that Holdfast needs.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER clang++-22)
  if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
    set(CMAKE_C_COMPILER clang-22)
  endif()
endif()

project(Holdfast VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "GC roots for LLVM, and an ahead-of-time compiler for mruby")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(HOLDFAST_WERROR "Treat compiler warnings as errors" OFF)
option(HOLDFAST_FUZZ "Build for libFuzzer, under AddressSanitizer" OFF)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${HOLDFAST_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH ${LLVM_LIBRARY_DIR})
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# The tools find their runtimes in lib/, beside bin/.
set(CMAKE_INSTALL_BINDIR bin)
set(CMAKE_INSTALL_LIBDIR lib)
set(CMAKE_INSTALL_INCLUDEDIR include)
add_compile_options(-Wall -Wextra -Wimplicit-fallthrough)
if(NOT PROJECT_IS_TOP_LEVEL)
  # A project that chooses no kind of build still wants fast tools and runtimes.
  add_compile_options("$<$<CONFIG:>:-O2;-DNDEBUG>")
endif()
if(HOLDFAST_FUZZ)
  add_compile_options(-fsanitize=address,fuzzer-no-link -gline-tables-only)
  add_link_options(-fsanitize=address)
endif()

include(cmake/AddHoldfast.cmake)
include(cmake/Cross.cmake)

# Each folder in lib/, runtime/ and tools/ is a component.
file(GLOB components CONFIGURE_DEPENDS
  lib/*/CMakeLists.txt runtime/*/CMakeLists.txt tools/*/CMakeLists.txt)
foreach(component IN LISTS components)
  cmake_path(GET component PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

include(cmake/Package.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Debian.cmake)
  add_subdirectory(test)
else()
  # These are built only to be tested or linted.
  set_target_properties(MRubyRuntime mini-fuzzer rite-dump rite-fuzzer
    PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
