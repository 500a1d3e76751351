# The gem finds mruby-aot from its own place, in the build tree as when installed.
set(gem ${PROJECT_BINARY_DIR}/share/holdfast/mruby-holdfast)
foreach(name IN ITEMS mrbgem.rake native_gems.rb loader.c.erb)
  configure_file(${name} ${gem}/${name} COPYONLY)
endforeach()
configure_file(../include/holdfast-mruby.h ${gem}/include/holdfast-mruby.h COPYONLY)
install(DIRECTORY ${gem} DESTINATION share/holdfast)
