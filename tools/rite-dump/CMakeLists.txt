# For testing the bytecode reader; neither is installed.
add_holdfast_tool(rite-dump rite-dump.cpp LINK HoldfastMRubyBytecode)
add_holdfast_fuzzer(rite-fuzzer rite-fuzzer.cpp LINK HoldfastMRubyBytecode)
