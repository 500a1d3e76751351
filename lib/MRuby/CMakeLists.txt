add_holdfast_library(HoldfastMRubyBytecode
  Bytecode/Instructions.cpp
  Bytecode/Reader.cpp
  Bytecode/Stubs.cpp
  Bytecode/Writer.cpp
)
target_include_directories(HoldfastMRubyBytecode PUBLIC
  ${PROJECT_SOURCE_DIR}/runtime/mruby)

add_holdfast_library(HoldfastMRuby
  Analysis/Classes.cpp
  Analysis/Flow.cpp
  Analysis/InferCalls.cpp
  Analysis/Inference.cpp
  Analysis/Library.cpp
  Analysis/Predictions.cpp
  Analysis/Program.cpp
  CodeGen/Descriptors.cpp
  CodeGen/EmitCalls.cpp
  CodeGen/EmitNumbers.cpp
  CodeGen/EmitObjects.cpp
  CodeGen/Emitter.cpp
  CodeGen/Lines.cpp
  CodeGen/Modules.cpp
  CodeGen/Objects.cpp
  SSA/BuildBuiltins.cpp
  SSA/BuildCalls.cpp
  SSA/BuildFlow.cpp
  SSA/BuildInlining.cpp
  SSA/BuildInstructions.cpp
  SSA/BuildObjects.cpp
  SSA/BuildOperators.cpp
  SSA/BuildStates.cpp
  SSA/BuildVariables.cpp
  SSA/Builder.cpp
  SSA/Graph.cpp
  LINK HoldfastMRubyBytecode HoldfastIR
)
