# For testing the bytecode reader; neither is installed.
add_holdfast_tool(rite-dump rite-dump.cpp LINK HoldfastMRubyBytecode)

# Built only on request. It has its own copy of the reader, instrumented.
file(GLOB reader CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/lib/MRuby/Bytecode/*.cpp)
add_holdfast_tool(rite-fuzzer rite-fuzzer.cpp ${reader} NO_PCH)
set_target_properties(rite-fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
target_include_directories(rite-fuzzer PRIVATE
  ${PROJECT_SOURCE_DIR}/runtime/mruby)
target_compile_options(rite-fuzzer PRIVATE
  -g -UNDEBUG -D_GLIBCXX_ASSERTIONS -fsanitize=fuzzer,address)
target_link_options(rite-fuzzer PRIVATE -fsanitize=fuzzer,address)
