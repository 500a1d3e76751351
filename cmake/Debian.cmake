# The .deb, which `cpack` makes in the build folder.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME holdfast)
set(CPACK_PACKAGE_CONTACT "The Holdfast project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "mruby-aot compiles Ruby to native code for a stock libmruby, and mruby-roots
checks C code that calls mruby's API. An LLVM plugin places and verifies the
garbage collector's roots for any front end, such as the included mini.")

# The tools run cc and c++ to link, and Clang for code that uses mruby's headers.
set(depends gcc g++ clang-22)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, llvm-22")

# The runtime in the package is compiled for one release of mruby.
execute_process(COMMAND dpkg-query -W -f "\${source:Upstream-Version}" mruby
  OUTPUT_VARIABLE release ERROR_QUIET)
if(release AND HOLDFAST_MRUBY_CONFIG MATCHES "^(/usr)?/bin/")
  foreach(package IN ITEMS mruby libmruby-dev)
    list(APPEND depends
      "${package} (>= ${release})" "${package} (<< ${release}.1)")
  endforeach()
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
