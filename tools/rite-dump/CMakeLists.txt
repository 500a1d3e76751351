# For testing the bytecode reader; neither is installed.
add_holdfast_tool(rite-dump rite-dump.cpp LINK HoldfastMRubyBytecode)
add_holdfast_fuzzer(rite-fuzzer rite-fuzzer.cpp LINK HoldfastMRubyBytecode)
set_source_files_properties(rite-fuzzer.cpp PROPERTIES COMPILE_DEFINITIONS
  DIALECTS="${PROJECT_SOURCE_DIR}/test/MRuby/Versions/Inputs")
