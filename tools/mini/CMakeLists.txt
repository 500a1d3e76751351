add_holdfast_tool(mini mini.cpp LINK HoldfastMini HoldfastDriver)
add_dependencies(mini MiniRuntime)
install(TARGETS mini)

add_holdfast_fuzzer(mini-fuzzer fuzzer.cpp LINK HoldfastMini)
