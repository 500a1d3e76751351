add_holdfast_library(HoldfastIR
  Contract.cpp
  Diagnostics.cpp
  Lowered.cpp
  Operations.cpp
  Strategies.cpp
  LINK HoldfastTarget
)
