add_holdfast_library(HoldfastVerify
  Input.cpp
  Perishable.cpp
  RootStack.cpp
  Roots.cpp
  StaleAddresses.cpp
  Unrootable.cpp
  Unscanned.cpp
  LINK HoldfastIR
)
