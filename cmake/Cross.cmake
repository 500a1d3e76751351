# The runtimes for other processors. Each is built into lib/TRIPLE if that
# target's GNU compiler is installed.

set(HOLDFAST_CROSS_TARGETS aarch64-linux-gnu x86_64-linux-gnu)
list(FILTER HOLDFAST_CROSS_TARGETS EXCLUDE REGEX "^${CMAKE_SYSTEM_PROCESSOR}-")

# Compiles SOURCES for TRIPLE, and lists the object files in RESULT.
function(holdfast_cross_compile result triple)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;OPTIONS")
  set(objects)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.${triple}.o)
    set(language -x c -std=gnu11)
    if(source MATCHES "cpp$")
      set(language -std=c++17)
    endif()
    add_custom_command(OUTPUT ${object}
      COMMAND ${HOLDFAST_CXX_${triple}} ${language} -O2 -DNDEBUG -fPIC
        ${arg_OPTIONS} -I${PROJECT_SOURCE_DIR}/runtime/include
        -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source} DEPFILE ${object}.d VERBATIM)
    list(APPEND objects ${object})
  endforeach()
  set(${result} ${objects} PARENT_SCOPE)
endfunction()

set(HOLDFAST_BUILT_CROSS_TARGETS)
foreach(triple IN LISTS HOLDFAST_CROSS_TARGETS)
  find_program(HOLDFAST_CXX_${triple} ${triple}-g++
    DOC "The compiler of the runtimes for ${triple}; OFF builds none")
  if(HOLDFAST_CXX_${triple})
    list(APPEND HOLDFAST_BUILT_CROSS_TARGETS ${triple})
    file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${triple})
  endif()
endforeach()
