// Scripts that the compiler never saw may call, inspect and redefine what it
// compiled.

// REQUIRES: mruby-aot
// RUN: mruby-aot %S/Inputs/shop.rb -B load_shop -o %t.a
// RUN: cc %s %t.a %{libmruby} -o %t && %t | FileCheck %s --match-full-lines

#include "Inputs/host.h"

mrb_value load_shop(mrb_state *);

// Runs a script in a new state, in which the compiled code is warm.
static void after_loading(const char *script) {
  mrb_state *mrb = mrb_open();
  load_shop(mrb);
  call(mrb, "total", 100);
  run(mrb, script);
  mrb_close(mrb);
}

int main(void) {
  // CHECK: [10, 1]
  after_loading("[total(4), method(:total).arity]");
  // CHECK-NEXT: 3
  after_loading("each_cost(9) { |cost| break cost if cost > 2 }");
  // CHECK-NEXT: [1, 2]
  after_loading("costs = to_enum(:each_cost, 9); [costs.next, costs.next]");
  // CHECK-NEXT: "{{.*}}shop.rb:30:in refuse"
  after_loading("begin; refuse(1); rescue => error; error.backtrace[0]; end");

  // The program itself gives `new` only Integers.
  // CHECK-NEXT: [3.5, :sum]
  after_loading("odd = Class.new { def +(_) = :sum }.new\n"
                "[Item.new(2.5).cost, Item.new(odd).cost]");

  // CHECK-NEXT: 28
  after_loading("class Item; def cost = 7; end; total(4)");
  // CHECK-NEXT: 24
  after_loading("class Item; def price = 5; end; total(4)");
  // CHECK-NEXT: 8.0
  after_loading("FEE = 0.5; total(4)");
  // CHECK-NEXT: 46
  after_loading("Item::FEE = 10; total(4)");
  // CHECK-NEXT: 20
  after_loading("module Dear; def cost = super * 2; end\n"
                "Item.prepend(Dear); total(4)");
  // CHECK-NEXT: 12
  after_loading("def Item.new(price) = super(2); total(4)");
  // CHECK-NEXT: 5
  after_loading("class Integer; def times = yield(self); end; total(4)");
  // CHECK-NEXT: [1, 2, 0, 0]
  after_loading("costs = []\n"
                "each_cost(4) do |cost|\n"
                "  costs << cost\n"
                "  Item.define_method(:cost) { 0 } if cost == 2\n"
                "end\n"
                "costs");

  // A script that ran first counts too.
  // CHECK-NEXT: :times
  // CHECK-NEXT: 5
  mrb_state *mrb = mrb_open();
  run(mrb, "class Integer; def times = yield(self); end");
  load_shop(mrb);
  show(mrb, call(mrb, "total", 4));
  mrb_close(mrb);
}
