# The interpreter shares this part with compiled programs.
set(core Heap.cpp Process.cpp Value.cpp)
add_library(MiniCore OBJECT ${core})
add_library(MiniEntryPoints OBJECT Runtime.cpp)
target_include_directories(MiniEntryPoints PRIVATE ../include)

# The walk of the stack maps starts from the collector's own frames.
set(options -fno-exceptions -fno-omit-frame-pointer)
foreach(part MiniCore MiniEntryPoints)
  target_compile_options(${part} PRIVATE ${options})
endforeach()

set(parts MiniCore MiniEntryPoints HoldfastStackMaps)
list(TRANSFORM parts REPLACE .+ "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
set(runtime ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gc_runtime.o)
add_custom_command(OUTPUT ${runtime}
  COMMAND ${CMAKE_LINKER} -r -o ${runtime} ${objects}
  DEPENDS ${parts} ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(MiniRuntime ALL DEPENDS ${runtime})
install(FILES ${runtime} DESTINATION lib)

foreach(triple IN LISTS HOLDFAST_BUILT_CROSS_TARGETS)
  holdfast_cross_compile(objects ${triple} OPTIONS ${options}
    SOURCES ${core} Runtime.cpp ../roots/stack_maps.c)
  set(runtime ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${triple}/gc_runtime.o)
  add_custom_command(OUTPUT ${runtime}
    COMMAND ${HOLDFAST_CXX_${triple}} -r -nostdlib -o ${runtime} ${objects}
    DEPENDS ${objects} VERBATIM)
  add_custom_target(MiniRuntime-${triple} DEPENDS ${runtime})
  add_dependencies(MiniRuntime MiniRuntime-${triple})
  install(FILES ${runtime} DESTINATION lib/${triple})
endforeach()
