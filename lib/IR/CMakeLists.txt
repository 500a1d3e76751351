add_holdfast_library(HoldfastIR
  Contract.cpp
  Operations.cpp
)
