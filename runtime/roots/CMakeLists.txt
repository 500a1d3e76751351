# A runtime that has no use for thread-local root areas links this alone.
add_library(HoldfastStackMaps OBJECT stack_maps.c)
target_include_directories(HoldfastStackMaps PUBLIC ../include)

add_library(holdfast_roots STATIC arena.c shadow_stack.c)
target_link_libraries(holdfast_roots PUBLIC HoldfastStackMaps)

install(TARGETS holdfast_roots)
install(FILES ../include/holdfast.h TYPE INCLUDE)
