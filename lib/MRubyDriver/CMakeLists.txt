add_holdfast_library(HoldfastMRubyDriver
  Compiler.cpp
  Configuration.cpp
  Installation.cpp
  Supported.cpp
  LINK HoldfastMRuby HoldfastDriver
)
