// C++: invokes, guards, members, references and lambdas.
//
// RUN: %{host}
// RUN: mruby-roots c++ -O0 %{flags} %s %{link} && %t | FileCheck %s -DIS=alive
// RUN: mruby-roots c++ -O2 -g -fverify-intermediate-code %{flags} %s \
// RUN:   %{link}
// RUN: %t | FileCheck %s -DIS=alive
// RUN: clang++ -O2 %{flags} %s %{link} && %t | FileCheck %s -DIS=freed

#include "host.h"
#include <cstdio>
#include <vector>

namespace {

class Guard {
public:
  explicit Guard(mrb_state *State)
      : State(State), Index(mrb_gc_arena_save(State)) {}
  ~Guard() { mrb_gc_arena_restore(State, Index); }

private:
  mrb_state *State;
  int Index;
};

struct Queue {
  mrb_state *State;
  mrb_value Array;

  void clear() const {
    by_name(State, Array, "clear", 0, Array, Array);
    mrb_full_gc(State);
  }
  void consume(const mrb_value &Value) const {
    clear();
    report(Value);
  }
  void consumeFirst() const { consume(mrb_ary_ref(State, Array, 0)); }
};

void fail(mrb_state *State, mrb_value Value) {
  mrb_full_gc(State);
  mrb_obj_id(Value);
  throw 1;
}

void failOnFirst(mrb_state *State, mrb_value Array) {
  void (*volatile Unknown)(mrb_state *, mrb_value) = fail;
  Unknown(State, mrb_ary_ref(State, Array, 0));
}

} // namespace

void fixture(mrb_state *State) {
  // CHECK: guard: [[IS]]
  with_element(State, "guard", [](mrb_state *State, mrb_value Array) {
    mrb_value Value;
    {
      Guard Scope(State);
      Value = mrb_funcall(State, Array, "pop", 0);
    }
    mrb_full_gc(State);
    report(Value);
  });
  // CHECK: member: [[IS]]
  with_element(State, "member", [](mrb_state *State, mrb_value Array) {
    Queue{State, Array}.consumeFirst();
  });
  // CHECK: catch: [[IS]]
  with_element(State, "catch", [](mrb_state *State, mrb_value Array) {
    mrb_value Value = mrb_ary_pop(State, Array);
    try {
      mrb_full_gc(State);
      throw 1;
    } catch (int) {
      report(Value);
    }
  });
  // CHECK: capture: [[IS]]
  with_element(State, "capture", [](mrb_state *State, mrb_value Array) {
    mrb_value Value = mrb_ary_pop(State, Array);
    auto Later = [&] { report(Value); };
    mrb_full_gc(State);
    Later();
  });
  // CHECK: vector: [[IS]]
  with_long_array(State, "vector", [](mrb_state *State, mrb_value Array) {
    std::vector<mrb_value> Values;
    for (mrb_int I = RARRAY_LEN(Array); I--;)
      Values.push_back(mrb_ary_ref(State, Array, I));
    mrb_ary_clear(State, Array);
    mrb_full_gc(State);
    report(Values[0]);
  });
  // An exception takes the roots of the calls that it ends with it.
  // CHECK: entries after a throw: 0
  with_element(State, "", [](mrb_state *State, mrb_value Array) {
    int Before = mrb_gc_arena_save(State);
    mrb_value Value = mrb_ary_ref(State, Array, 0);
    try {
      failOnFirst(State, Array);
    } catch (int) {
      mrb_obj_id(Value);
    }
    printf("entries after a throw: %d\n", mrb_gc_arena_save(State) - Before);
  });
}
