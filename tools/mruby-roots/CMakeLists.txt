add_holdfast_tool(mruby-roots
  mruby-roots.cpp
  Baseline.cpp
  Clang.cpp
  Files.cpp
  Units.cpp
  LINK HoldfastMRubyAPI)
# The plugin loads only into the Clang of the LLVM that it was built with.
file(CONFIGURE OUTPUT Config.h CONTENT [[
#define HOLDFAST_CLANG "@LLVM_TOOLS_BINARY_DIR@/clang"
#define HOLDFAST_VERSION "@PROJECT_VERSION@"
]])
target_include_directories(mruby-roots PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(mruby-roots Holdfast)
install(TARGETS mruby-roots RUNTIME DESTINATION bin)

# `check` compiles these with users' code, from lib/mruby-roots.
foreach(header check.h fallback/mruby/presym/id.h)
  configure_file(headers/${header} ${PROJECT_BINARY_DIR}/lib/mruby-roots/${header}
    COPYONLY)
endforeach()
install(DIRECTORY headers/ DESTINATION lib/mruby-roots)
