add_library(holdfast_llvm SHARED)
holdfast_configure_target(holdfast_llvm CAPI.cpp NO_PCH)
target_link_libraries(holdfast_llvm PRIVATE HoldfastDriver)
# Users get the header and LLVM, but none of Holdfast's own libraries or flags.
set_target_properties(holdfast_llvm PROPERTIES
  INTERFACE_LINK_LIBRARIES LLVM
  INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR};${LLVM_INCLUDE_DIRS}")
target_link_options(holdfast_llvm PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS holdfast_llvm)
install(FILES holdfast-llvm.h TYPE INCLUDE)
