# For testing the verifier of the Ruby-level SSA; it is not installed.
add_holdfast_tool(ssa-faults ssa-faults.cpp LINK HoldfastMRubyDriver)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(ssa-faults PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
