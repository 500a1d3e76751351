add_holdfast_plugin(Holdfast Plugin.cpp LINK HoldfastDriver HoldfastMRubyAPI
  NO_PCH)
target_compile_definitions(Holdfast PRIVATE
  HOLDFAST_VERSION="${PROJECT_VERSION}")
install(TARGETS Holdfast LIBRARY DESTINATION lib)
