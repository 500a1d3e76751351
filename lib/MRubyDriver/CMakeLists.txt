add_holdfast_library(HoldfastMRubyDriver
  Compiler.cpp
  Configuration.cpp
  Configure.cpp
  Installation.cpp
  Preparation.cpp
  Supported.cpp
  Workbench.cpp
  LINK HoldfastMRuby HoldfastDriver
)
