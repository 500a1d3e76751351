add_holdfast_tool(mruby-aot mruby-aot.cpp LINK HoldfastMRubyDriver)

# The default installation is prepared here, as any other is on first use.
find_program(HOLDFAST_MRUBY_CONFIG mruby-config REQUIRED
  DOC "The mruby-config script of the mruby that is the default")
set(prepared ${PROJECT_BINARY_DIR}/lib/holdfast/mruby)
file(MAKE_DIRECTORY ${prepared})
get_target_property(sources MRubyRuntime HOLDFAST_COPIES)
execute_process(COMMAND ${HOLDFAST_MRUBY_CONFIG} --libmruby-path
  OUTPUT_VARIABLE libmruby OUTPUT_STRIP_TRAILING_WHITESPACE)
if(EXISTS "${libmruby}")
  list(APPEND sources ${libmruby})
endif()

add_custom_command(OUTPUT ${prepared}/runtime.o
  COMMAND mruby-aot --prepare=runtime --mruby-config ${HOLDFAST_MRUBY_CONFIG}
    -o ${prepared}
  DEPENDS ${sources} ${HOLDFAST_MRUBY_CONFIG}
    ${PROJECT_SOURCE_DIR}/lib/MRubyDriver/Configuration.cpp
    ${PROJECT_SOURCE_DIR}/lib/MRubyDriver/Installation.cpp
    ${PROJECT_SOURCE_DIR}/lib/MRubyDriver/Supported.cpp
  COMMENT "Compiling the runtime for ${HOLDFAST_MRUBY_CONFIG}" VERBATIM)
add_custom_command(OUTPUT ${prepared}/core.a
  COMMAND mruby-aot --prepare=core -o ${prepared}
  DEPENDS mruby-aot ${prepared}/runtime.o
  COMMENT "Compiling mruby's Ruby methods" VERBATIM)
add_custom_target(mruby-aot-prepared ALL DEPENDS ${prepared}/core.a)

install(TARGETS mruby-aot)
install(DIRECTORY ${prepared} DESTINATION lib/holdfast USE_SOURCE_PERMISSIONS)

# For holdfast_add_ruby_library, in a project that includes this one.
set_target_properties(mruby-aot PROPERTIES
  HOLDFAST_DEFAULT_MRUBY_CONFIG ${HOLDFAST_MRUBY_CONFIG})
set_target_properties(mruby-aot-prepared PROPERTIES
  HOLDFAST_CORE ${prepared}/core.a)
