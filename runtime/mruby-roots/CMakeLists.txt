# These headers are compiled into users' code, from lib/mruby-roots.
foreach(header mruby.h probes.h)
  configure_file(${header} ${PROJECT_BINARY_DIR}/lib/mruby-roots/${header}
    COPYONLY)
endforeach()
install(FILES mruby.h probes.h DESTINATION lib/mruby-roots)
