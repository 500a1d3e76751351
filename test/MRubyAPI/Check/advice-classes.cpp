// A restore is advised where the C++ library copies an object's bytes, and not
// where it keeps a pointer to them.
//
// RUN: not mruby-roots check %s -- %{flags} 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=fix:

#include <mruby.h>
#include <mruby/string.h>
#include <string>
#include <vector>

void pointers(mrb_state *State, std::vector<const char *> &Names, int Count) {
  // CHECK: :[[@LINE+1]]:3: note: fix: a restore alone may free objects
  while (Count--) {
    mrb_value Name = mrb_format(State, "%d", Count);
    Names.push_back(RSTRING_PTR(Name));
  }
}

void copies(mrb_state *State, std::vector<std::string> &Names, int Count) {
  // CHECK: :[[@LINE+1]]:3: note: fix: call mrb_gc_arena_save before the loop
  while (Count--) {
    mrb_value Name = mrb_format(State, "%d", Count);
    std::string Copy(RSTRING_PTR(Name), RSTRING_LEN(Name));
    Names.push_back(Copy);
  }
}
