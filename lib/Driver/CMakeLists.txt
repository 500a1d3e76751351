add_holdfast_library(HoldfastDriver
  Compile.cpp
  Output.cpp
  Passes.cpp
  LINK HoldfastTransforms HoldfastVerify
)
