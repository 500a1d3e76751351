add_holdfast_library(HoldfastMini
  Constants.cpp
  Definitions.cpp
  IRGen.cpp
  Interpreter.cpp
  Layout.cpp
  Loops.cpp
  Parser.cpp
  PrimitiveGen.cpp
  Primitives.cpp
  Resolver.cpp
  Source.cpp
  TopLevel.cpp
  Types.cpp
  ValueBuilder.cpp
  LINK HoldfastIR MiniCore)
target_include_directories(HoldfastMini PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
