add_holdfast_library(HoldfastDriver
  Compile.cpp
  LastCheck.cpp
  Output.cpp
  Passes.cpp
  Scratch.cpp
  LINK HoldfastTransforms HoldfastVerify
)
set_source_files_properties(Compile.cpp PROPERTIES
  COMPILE_DEFINITIONS HOLDFAST_VERSION="${PROJECT_VERSION}")
