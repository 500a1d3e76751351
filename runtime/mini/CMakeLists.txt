# The interpreter shares this part with compiled programs.
add_library(MiniCore OBJECT Heap.cpp Process.cpp Value.cpp)
add_library(MiniEntryPoints OBJECT Runtime.cpp)
target_include_directories(MiniEntryPoints PRIVATE ../include)

# The walk of the stack maps starts from the collector's own frames.
foreach(part MiniCore MiniEntryPoints)
  target_compile_options(${part} PRIVATE -fno-exceptions -fno-omit-frame-pointer)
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
