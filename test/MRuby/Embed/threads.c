// One library serves many states on many threads. The states share nothing:
// each has its own symbols, constants and globals.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.a
// RUN: cc -pthread %s %t.a %{libmruby} -o %t && %t | FileCheck %s
// CHECK: {{^}}0 wrong answers

// The code is position-independent.
// RUN: cc -shared -Wl,-z,text -u load_shop %t.a -o %t.so

#include "Inputs/host.h"
#include <mruby/variable.h>
#include <pthread.h>

mrb_value load_shop(mrb_state *);

enum { THREADS = 4, LIVES = 5, STATES = 3, CALLS = 200, ITEMS = 100 };

struct worker {
  pthread_t thread;
  int id, wrong;
};

static mrb_state *open_shop(int fee) {
  mrb_state *mrb = mrb_open();
  // So that a name has a different symbol in each state.
  for (int i = 0; i < fee; ++i)
    mrb_intern_str(mrb, mrb_format(mrb, "padding_%d", i));
  load_shop(mrb);
  mrb_define_global_const(mrb, "FEE", mrb_fixnum_value(fee));
  return mrb;
}

static void *work(void *argument) {
  struct worker *self = argument;
  const int fee = self->id * STATES;
  for (int life = 0; life < LIVES; ++life) {
    mrb_state *states[STATES];
    for (int s = 0; s < STATES; ++s)
      states[s] = open_shop(fee + s);
    for (int i = 0; i < CALLS * STATES; ++i) {
      const int s = i % STATES, arena = mrb_gc_arena_save(states[s]);
      call(states[s], "receipt", i);
      self->wrong += mrb_fixnum(call(states[s], "total", ITEMS)) !=
                     ITEMS * (ITEMS - 1) / 2 + ITEMS * (fee + s);
      mrb_gc_arena_restore(states[s], arena);
    }
    for (int s = 0; s < STATES; ++s) {
      const mrb_sym sales = mrb_intern_lit(states[s], "$sales");
      self->wrong += mrb_fixnum(mrb_gv_get(states[s], sales)) != CALLS;
      mrb_close(states[s]);
    }
  }
  return NULL;
}

int main(void) {
  struct worker workers[THREADS] = {0};
  for (int i = 0; i < THREADS; ++i) {
    workers[i].id = i;
    if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
      return 1;
  }
  int wrong = 0;
  for (int i = 0; i < THREADS; ++i) {
    pthread_join(workers[i].thread, NULL);
    wrong += workers[i].wrong;
  }
  printf("%d wrong answers\n", wrong);
}
