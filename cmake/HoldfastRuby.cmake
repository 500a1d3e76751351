#   holdfast_add_ruby_library(TARGET NAME symbol SOURCES file...
#                             [LOAD_PATH folder...] [OPTIONS flag...])
#
# Compiles Ruby or bytecode files into a static library, whose C function
# `mrb_value symbol(mrb_state *)` runs them in order. What links to TARGET gets
# mruby's library, headers and definitions too: those of HOLDFAST_MRUBY_CONFIG if
# it is set, or else of the mruby that Holdfast was built for. OPTIONS go to
# mruby-aot, and so does CMAKE_CROSSCOMPILING_EMULATOR. With a LOAD_PATH, the
# files that are required are compiled in.

include_guard(GLOBAL)

# Sets `result` to the words that the script `config` prints for some options.
function(_holdfast_ask_mruby result config)
  set(words)
  foreach(option IN LISTS ARGN)
    execute_process(COMMAND ${config} ${option}
      OUTPUT_VARIABLE answer RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "'${config} ${option}' failed: ${status}")
    endif()
    # A folder's name may have spaces, and is printed without quotes.
    string(STRIP "${answer}" answer)
    string(REGEX REPLACE " +([-/])" ";\\1" answer "${answer}")
    list(APPEND words ${answer})
  endforeach()
  set(${result} ${words} PARENT_SCOPE)
endfunction()

# Debian's script names folders that existed only while it was being built.
function(_holdfast_use_mruby target config)
  _holdfast_ask_mruby(flags ${config} --cflags)
  foreach(flag IN LISTS flags)
    if(flag MATCHES "^-D(.+)")
      target_compile_definitions(${target} INTERFACE ${CMAKE_MATCH_1})
    elseif(flag MATCHES "^-I(.+)")
      if(EXISTS "${CMAKE_MATCH_1}")
        target_include_directories(${target} INTERFACE ${CMAKE_MATCH_1})
      endif()
    endif()
  endforeach()
  _holdfast_ask_mruby(flags ${config} --ldflags --ldflags-before-libs --libs)
  foreach(flag IN LISTS flags)
    if(NOT flag MATCHES "^-L(.+)")
      target_link_libraries(${target} INTERFACE ${flag})
    elseif(EXISTS "${CMAKE_MATCH_1}")
      target_link_directories(${target} INTERFACE ${CMAKE_MATCH_1})
    endif()
  endforeach()
  # A host in C is not linked by the C++ compiler, as mruby's own programs are.
  _holdfast_ask_mruby(linker ${config} --ld)
  if(linker MATCHES "\\+\\+$")
    target_link_libraries(${target} INTERFACE stdc++)
  endif()
endfunction()

function(holdfast_add_ruby_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME" "SOURCES;LOAD_PATH;OPTIONS")
  if(NOT arg_NAME OR NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: holdfast_add_ruby_library(TARGET NAME symbol "
      "SOURCES file... [LOAD_PATH folder...] [OPTIONS flag...])")
  endif()

  get_target_property(config Holdfast::mruby-aot HOLDFAST_DEFAULT_MRUBY_CONFIG)
  if(HOLDFAST_MRUBY_CONFIG AND NOT HOLDFAST_MRUBY_CONFIG STREQUAL config)
    set(config ${HOLDFAST_MRUBY_CONFIG})
    list(APPEND arg_OPTIONS --mruby-config ${config})
  endif()

  if(CMAKE_CROSSCOMPILING_EMULATOR)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
    list(APPEND arg_OPTIONS "--emulator='${emulator}'")
  endif()

  list(TRANSFORM arg_LOAD_PATH PREPEND -I)

  set(inputs Holdfast::mruby-aot)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND inputs ${source})
  endforeach()
  _holdfast_ask_mruby(libmruby ${config} --libmruby-path)
  if(EXISTS "${libmruby}")
    list(APPEND inputs ${libmruby})
  endif()
  # In Holdfast's own build tree, the default installation is prepared first.
  if(TARGET mruby-aot-prepared)
    get_target_property(core mruby-aot-prepared HOLDFAST_CORE)
    list(APPEND inputs mruby-aot-prepared ${core})
  endif()

  # Backtraces name the files as they are given here.
  set(archive ${CMAKE_CURRENT_BINARY_DIR}/lib${target}.a)
  add_custom_command(OUTPUT ${archive}
    COMMAND Holdfast::mruby-aot ${arg_OPTIONS} -B ${arg_NAME} -o ${archive}
      ${arg_LOAD_PATH} --depfile ${archive}.d -- ${arg_SOURCES}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${inputs}
    DEPFILE ${archive}.d
    COMMENT "Compiling Ruby library lib${target}.a" VERBATIM)
  add_custom_target(${target}-ruby ALL DEPENDS ${archive})

  add_library(${target} STATIC IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${archive})
  add_dependencies(${target} ${target}-ruby)
  get_target_property(headers Holdfast::mruby-aot HOLDFAST_INCLUDE_DIRECTORY)
  target_include_directories(${target} INTERFACE ${headers})
  _holdfast_use_mruby(${target} ${config})
endfunction()
