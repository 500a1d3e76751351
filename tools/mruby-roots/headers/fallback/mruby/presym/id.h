// Stands in for the symbols that mruby's build numbers, where an installation
// or an unbuilt source tree lacks them. `mruby-roots check` then numbers those
// that a file uses.
