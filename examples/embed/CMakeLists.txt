cmake_minimum_required(VERSION 3.25)
project(Bounce LANGUAGES C)

find_package(Holdfast REQUIRED)

holdfast_add_ruby_library(game NAME load_game SOURCES game.rb)

add_executable(bounce host.c)
target_link_libraries(bounce PRIVATE game)
