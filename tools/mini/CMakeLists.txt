add_holdfast_tool(mini mini.cpp LINK HoldfastMini HoldfastDriver)
add_dependencies(mini MiniRuntime)
