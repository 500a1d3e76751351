# The functions that add a target built on LLVM. Each has the form
#
#   add_holdfast_<kind>(NAME SOURCE... [LINK LIBRARY...] [NO_PCH])
#
# Headers are included by their path under lib/. A target with compiler options
# of its own cannot share the precompiled header, and must say NO_PCH.

# The shared libLLVM gives a process one registry of GC strategies and options.
add_library(HoldfastLLVM INTERFACE)
target_include_directories(HoldfastLLVM SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_include_directories(HoldfastLLVM INTERFACE ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(HoldfastLLVM INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fvisibility-inlines-hidden>)
target_link_libraries(HoldfastLLVM INTERFACE LLVM)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(HoldfastPCH OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(HoldfastPCH PRIVATE HoldfastLLVM)
target_precompile_headers(HoldfastPCH PRIVATE
  ${CMAKE_CURRENT_LIST_DIR}/Precompiled.h)

function(holdfast_configure_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_PCH" "" "LINK")
  target_sources(${name} PRIVATE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${arg_LINK} HoldfastLLVM)
  if(NOT arg_NO_PCH)
    target_precompile_headers(${name} REUSE_FROM HoldfastPCH)
  endif()
endfunction()

# A static library.
function(add_holdfast_library name)
  add_library(${name} STATIC)
  holdfast_configure_target(${name} ${ARGN})
endfunction()

# An executable, bin/NAME.
function(add_holdfast_tool name)
  add_executable(${name})
  # The precompiled header is built with -fPIC, and Clang refuses it with -fPIE.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  holdfast_configure_target(${name} ${ARGN})
endfunction()

# A loadable module, lib/NAME.so.
function(add_holdfast_plugin name)
  add_library(${name} MODULE)
  set_target_properties(${name} PROPERTIES PREFIX "" DEFINE_SYMBOL "")
  holdfast_configure_target(${name} ${ARGN})
endfunction()

# A libFuzzer harness, bin/NAME. Without HOLDFAST_FUZZ it is only compiled.
function(add_holdfast_fuzzer name)
  if(HOLDFAST_FUZZ)
    add_holdfast_tool(${name} ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_holdfast_library(${name} ${ARGN})
  endif()
endfunction()
