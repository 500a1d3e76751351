# The runtime is shipped as source, since mruby-aot compiles it with the headers
# of each installation of mruby.
file(GLOB_RECURSE own CONFIGURE_DEPENDS *.c *.h *.def)
set(copies)
foreach(source IN LISTS own ITEMS ${PROJECT_SOURCE_DIR}/runtime/roots/arena.c)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
  string(REPLACE ../roots/ "" name ${name})
  list(APPEND copies ${PROJECT_BINARY_DIR}/share/holdfast/runtime/${name})
  configure_file(${source} ${PROJECT_BINARY_DIR}/share/holdfast/runtime/${name}
    COPYONLY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/holdfast/runtime
  DESTINATION share/holdfast)

# Compiled here too, file by file, for the compiler's warnings and the linter.
list(FILTER own INCLUDE REGEX "\\.c$")
add_library(MRubyRuntime OBJECT ${own})
target_compile_definitions(MRubyRuntime PRIVATE MRB_NO_PRESYM)
set_target_properties(MRubyRuntime PROPERTIES HOLDFAST_COPIES "${copies}")
