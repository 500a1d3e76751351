# A runtime that has no use for thread-local root areas links this alone.
add_library(HoldfastStackMaps OBJECT stack_maps.c)
target_include_directories(HoldfastStackMaps PUBLIC ../include)

add_library(holdfast_roots STATIC
  arena.c coroutines.c shadow_stack.c threads.c)
target_link_libraries(holdfast_roots PUBLIC HoldfastStackMaps)

# arena.c is left out, as it is for this machine's mruby.
foreach(triple IN LISTS HOLDFAST_BUILT_CROSS_TARGETS)
  holdfast_cross_compile(objects ${triple}
    SOURCES coroutines.c shadow_stack.c stack_maps.c threads.c)
  set(library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${triple}/libholdfast_roots.a)
  add_custom_command(OUTPUT ${library}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${library}
    COMMAND ${CMAKE_AR} rcs ${library} ${objects}
    DEPENDS ${objects} VERBATIM)
  add_custom_target(holdfast_roots-${triple} DEPENDS ${library})
  add_dependencies(holdfast_roots holdfast_roots-${triple})
  install(FILES ${library} DESTINATION lib/${triple})
endforeach()

install(TARGETS holdfast_roots)
install(FILES ../include/holdfast.h TYPE INCLUDE)
