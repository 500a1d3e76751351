// A signal handler or another thread can stop native loops and recursion.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/runaway.rb -B load_runaway -o %t.a
// RUN: cc -I%{src}/runtime/include %s %t.a %{libmruby} -pthread -o %t
// RUN: timeout 60 %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"

#include <holdfast-mruby.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

mrb_value load_runaway(mrb_state *);

enum { MICROSECONDS = 20000 };
static holdfast_interrupter *interrupter;

static void on_signal(int number) {
  (void)number;
  holdfast_interrupt(interrupter);
}

static void *interrupt_later(void *caller) {
  usleep(MICROSECONDS);
  if (caller)
    pthread_kill(*(pthread_t *)caller, SIGUSR1);
  else
    holdfast_interrupt(interrupter);
  return NULL;
}

static void stop(mrb_state *mrb, const char *method, int by_signal) {
  pthread_t self = pthread_self(), watchdog;
  pthread_create(&watchdog, NULL, interrupt_later, by_signal ? &self : NULL);
  show(mrb, call(mrb, method, 60));
  pthread_join(watchdog, NULL);
}

int main(void) {
  mrb_state *mrb = mrb_open();
  // CHECK: none yet
  puts(holdfast_get_interrupter(mrb) ? "too early" : "none yet");
  load_runaway(mrb);
  interrupter = holdfast_get_interrupter(mrb);
  signal(SIGUSR1, on_signal);

  // CHECK-COUNT-6: raised interrupted (Exception)
  stop(mrb, "spin", 1);
  stop(mrb, "recurse", 0);
  stop(mrb, "iterate", 0);
  stop(mrb, "insistent", 0);
  stop(mrb, "skipping", 0);
  stop(mrb, "stubborn", 0);

  // Ensure clauses have run, and the state goes on working.
  // CHECK-NEXT: [true, 55]
  run(mrb, "[$tidied, recurse(10)]");

  // An interrupt waits for code to run, unless it is taken back.
  // CHECK-NEXT: raised interrupted (Exception)
  // CHECK-NEXT: 55
  holdfast_interrupt(interrupter);
  holdfast_interrupt(interrupter);
  show(mrb, call(mrb, "spin", 0));
  holdfast_interrupt(interrupter);
  holdfast_cancel_interrupt(interrupter);
  show(mrb, call(mrb, "recurse", 10));
  mrb_close(mrb);
}
