add_holdfast_library(HoldfastAnalysis
  CallEffects.cpp
  FixedHomes.cpp
  HotPaths.cpp
  Liveness.cpp
  ReferenceKinds.cpp
  RootPlan.cpp
  LINK HoldfastIR
)
