add_holdfast_library(HoldfastVerify
  Input.cpp
  Perishable.cpp
  RootStack.cpp
  Roots.cpp
  LINK HoldfastIR
)
