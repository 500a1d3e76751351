add_holdfast_library(HoldfastMRubyDriver
  Compiler.cpp
  Configuration.cpp
  Installation.cpp
  LINK HoldfastMRuby HoldfastDriver
)
