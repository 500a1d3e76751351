# Uses everything that Holdfast gives a project. With HOLDFAST_URL it builds
# Holdfast from that git repository, and otherwise finds an installed one.

cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES C CXX)

if(HOLDFAST_URL)
  include(FetchContent)
  FetchContent_Declare(Holdfast GIT_REPOSITORY ${HOLDFAST_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(Holdfast)
else()
  find_package(Holdfast 0.1 REQUIRED)
endif()

holdfast_add_ruby_library(game NAME load_game SOURCES ${EXAMPLES}/embed/game.rb)
add_executable(bounce ${EXAMPLES}/embed/host.c)
target_link_libraries(bounce PRIVATE game)

add_custom_target(programs ALL
  COMMAND Holdfast::mini compile ${EXAMPLES}/gc_live_record.lang -o record
  COMMAND Holdfast::mruby-roots check ${EXAMPLES}/embed/host.c
  VERBATIM)

add_custom_command(OUTPUT trees.o
  COMMAND clang-22 -fpass-plugin=$<TARGET_FILE:Holdfast::plugin> -fPIC
    -c ${EXAMPLES}/front-end/trees.ll -o trees.o
  DEPENDS Holdfast::plugin VERBATIM)
add_executable(trees trees.o ${EXAMPLES}/front-end/collector.c)
target_link_libraries(trees PRIVATE Holdfast::roots)

add_executable(jit ${EXAMPLES}/jit/jit.c ${EXAMPLES}/front-end/collector.c)
target_link_libraries(jit PRIVATE Holdfast::llvm Holdfast::roots)
