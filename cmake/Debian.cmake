# The .deb, which `cpack` makes in the build folder.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME holdfast)
set(CPACK_PACKAGE_CONTACT "The Holdfast project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "mruby-aot compiles Ruby to native code for a stock libmruby, and mruby-roots
checks C code that calls mruby's API. An LLVM plugin places and verifies the
garbage collector's roots for any front end, such as the included mini.")

function(holdfast_query_release result package)
  execute_process(COMMAND dpkg-query -W -f "\${source:Upstream-Version}"
    ${package} OUTPUT_VARIABLE release ERROR_QUIET)
  set(${result} "${release}" PARENT_SCOPE)
endfunction()

# The tools run cc and c++ to link, and Clang for code that uses mruby's headers.
# Libraries are named here too, since dpkg-shlibdeps overlooks libLLVM.
set(depends gcc g++ clang-22 libllvm22)
execute_process(COMMAND dpkg --print-architecture OUTPUT_VARIABLE architecture
  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
foreach(package IN ITEMS libc6 libgcc-s1 libstdc++6)
  holdfast_query_release(release ${package}:${architecture})
  list(APPEND depends "${package} (>= ${release})")
endforeach()

# The runtime in the package is compiled for one release of mruby.
if(HOLDFAST_MRUBY_CONFIG MATCHES "^(/usr)?/bin/")
  holdfast_query_release(release mruby)
  foreach(package IN ITEMS mruby libmruby-dev)
    list(APPEND depends
      "${package} (>= ${release})" "${package} (<< ${release}.1)")
  endforeach()
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, llvm-22")

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
