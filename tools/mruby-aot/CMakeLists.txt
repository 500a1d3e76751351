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

option(HOLDFAST_PORTABLE "Prepare the default mruby with --portable")
set(options --mruby-config ${HOLDFAST_MRUBY_CONFIG} -o ${prepared}
  --portable=$<BOOL:${HOLDFAST_PORTABLE}>)
foreach(step Configuration Configure Preparation Supported Workbench)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/lib/MRubyDriver/${step}.cpp)
endforeach()

add_custom_command(OUTPUT ${prepared}/runtime.o
  COMMAND mruby-aot --prepare=runtime ${options}
  DEPENDS ${sources} ${HOLDFAST_MRUBY_CONFIG}
  COMMENT "Compiling the runtime for ${HOLDFAST_MRUBY_CONFIG}" VERBATIM)
add_custom_command(OUTPUT ${prepared}/core.a
  COMMAND mruby-aot --prepare=core ${options}
  DEPENDS mruby-aot ${prepared}/runtime.o
  COMMENT "Compiling mruby's Ruby methods" VERBATIM)
add_custom_target(mruby-aot-prepared ALL DEPENDS ${prepared}/core.a)

# For the linter, the runtime's files are given the same headers one by one.
execute_process(COMMAND ${HOLDFAST_MRUBY_CONFIG} --cflags OUTPUT_VARIABLE flags)
separate_arguments(flags UNIX_COMMAND "${flags}")
list(FILTER flags INCLUDE REGEX "^-[DI]")
target_compile_options(MRubyRuntime PRIVATE ${flags} -iquote${prepared})
add_dependencies(MRubyRuntime mruby-aot-prepared)

install(TARGETS mruby-aot)
install(DIRECTORY ${prepared} DESTINATION lib/holdfast USE_SOURCE_PERMISSIONS)

# For holdfast_add_ruby_library, in a project that includes this one.
set_target_properties(mruby-aot PROPERTIES
  HOLDFAST_DEFAULT_MRUBY_CONFIG ${HOLDFAST_MRUBY_CONFIG}
  HOLDFAST_INCLUDE_DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/include)
set_target_properties(mruby-aot-prepared PROPERTIES
  HOLDFAST_CORE ${prepared}/core.a)
