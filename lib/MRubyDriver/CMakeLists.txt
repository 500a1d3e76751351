add_holdfast_library(HoldfastMRubyDriver
  Compiler.cpp
  Configuration.cpp
  Configure.cpp
  Installation.cpp
  ObjectCache.cpp
  Objects.cpp
  Preparation.cpp
  Remarks.cpp
  Report.cpp
  Sources.cpp
  Supported.cpp
  TrueLines.cpp
  Workbench.cpp
  LINK HoldfastMRuby HoldfastDriver
)
