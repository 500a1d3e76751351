# One suite has every test. Another for each other processor has those that
# execute code, to run under an emulator.
set(target "")
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
foreach(target IN LISTS HOLDFAST_CROSS_TARGETS)
  configure_file(lit.site.cfg.py.in
    ${PROJECT_BINARY_DIR}/cross-test/${target}/lit.site.cfg.py @ONLY)
endforeach()
