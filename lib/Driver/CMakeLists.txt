add_holdfast_library(HoldfastDriver
  Compile.cpp
  Output.cpp
  Passes.cpp
  Scratch.cpp
  LINK HoldfastTransforms HoldfastVerify
)
