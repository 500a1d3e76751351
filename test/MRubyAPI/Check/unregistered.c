// RUN: %{verify} %s %{flags}
// RUN: %{verify} %s %{flags} -DMRB_NO_BOXING

#include <mruby.h>
#include <mruby/array.h>
#include <mruby/data.h>
#include <mruby/variable.h>
#include <stdlib.h>

static mrb_value cache, registered, table[8], number;
static struct RArray *raw;
static struct RClass *klass;

void globals(mrb_state *mrb, mrb_value value, int index) {
  cache = mrb_ary_new(mrb);            // finds: unregistered
  table[index] = value;                // finds: unregistered
  raw = mrb_ary_ptr(mrb_ary_new(mrb)); // finds: unregistered
  number = mrb_fixnum_value(index);
  klass = mrb_define_class(mrb, "Timer", mrb->object_class);
  registered = mrb_ary_new(mrb);
  mrb_gc_register(mrb, registered);
}

void registered_only_elsewhere(mrb_state *mrb) {
  registered = mrb_ary_new(mrb); // finds: unregistered
}

struct timer {
  mrb_value callback, owner, argument;
};

static const mrb_data_type timer_type = {"Timer", mrb_free};

mrb_value initialize(mrb_state *mrb, mrb_value self) {
  mrb_value block;
  mrb_get_args(mrb, "&", &block);
  struct timer *timer = mrb_malloc(mrb, sizeof *timer);
  timer->callback = block; // finds: unregistered
  timer->owner = self;
  mrb_data_init(self, timer, &timer_type);
  return self;
}

mrb_value set_callback(mrb_state *mrb, mrb_value self) {
  struct timer *timer = DATA_PTR(self);
  timer->callback = mrb_get_arg1(mrb); // finds: unregistered
  return self;
}

mrb_value also_in_an_ivar(mrb_state *mrb, mrb_value self) {
  struct timer *timer = mrb_data_get_ptr(mrb, self, &timer_type);
  mrb_value argument;
  mrb_get_args(mrb, "o", &argument);
  timer->argument = argument;
  mrb_iv_set(mrb, self, mrb_intern_lit(mrb, "argument"), argument);
  return self;
}

void registered_first(mrb_state *mrb, struct timer *timer, mrb_value block) {
  mrb_gc_register(mrb, block);
  timer->callback = block;
}

void setter(struct timer *timer, mrb_value block) {
  timer->callback = block; // finds: unregistered
}

static void fill(struct timer *timer, mrb_value block) {
  timer->callback = block;
}

void on_the_stack(mrb_value block) {
  struct timer timer;
  fill(&timer, block);
}

static mrb_value *slots;

void heap_array(mrb_state *mrb, int index) {
  slots[index] = mrb_ary_new(mrb); // finds: unregistered
}

struct queue {
  mrb_value *items;
  int length;
};

void enqueue(struct queue *queue, mrb_value item) {
  queue->items[queue->length++] = item; // finds: unregistered
}

void *user_data(mrb_value block) {
  mrb_value *box = (mrb_value *)malloc(sizeof *box);
  *box = block; // finds: unregistered
  return box;
}
