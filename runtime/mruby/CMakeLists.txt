# The runtime is shipped as source, since mruby-aot compiles it with the headers
# of each installation of mruby.
set(shipped ${PROJECT_BINARY_DIR}/share/holdfast/runtime)
file(GLOB_RECURSE own RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
  *.c *.h *.def *.rb)
foreach(name IN LISTS own)
  configure_file(${name} ${shipped}/${name} COPYONLY)
endforeach()
configure_file(../roots/arena.c ${shipped}/arena.c COPYONLY)
configure_file(../include/holdfast-mruby.h ${shipped}/holdfast-mruby.h COPYONLY)
set(copies ${own} arena.c holdfast-mruby.h)

# As one translation unit, the files inline one another. It names each of them,
# so one that an earlier version has left in the same folder does no harm.
set(includes ${copies})
list(FILTER includes INCLUDE REGEX "\\.c$")
list(REMOVE_ITEM includes inline/inline.c load/probe.c vm/try.c)
list(FILTER includes EXCLUDE REGEX "^configure/")
list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT ${shipped}/runtime.c CONTENT "${includes}")
list(APPEND copies runtime.c)

list(TRANSFORM copies PREPEND ${shipped}/)
install(DIRECTORY ${shipped} DESTINATION share/holdfast)
install(FILES ../include/holdfast-mruby.h TYPE INCLUDE)

# Only what is current gets installed.
file(GLOB_RECURSE present ${shipped}/*)
foreach(copy IN LISTS present)
  if(NOT copy IN_LIST copies)
    file(REMOVE ${copy})
  endif()
endforeach()

# Compiled here too, file by file, for the compiler's warnings and the linter.
list(FILTER own INCLUDE REGEX "\\.c$")
add_library(MRubyRuntime OBJECT EXCLUDE_FROM_ALL ${own})
target_include_directories(MRubyRuntime PRIVATE . ../include)
target_compile_definitions(MRubyRuntime PRIVATE MRB_NO_PRESYM)
set_target_properties(MRubyRuntime PROPERTIES HOLDFAST_COPIES "${copies}")
