// RUN: %{verify} %s %{flags}

#include <mruby.h>
#include <mruby/array.h>
#include <string>
#include <vector>

class Guard {
public:
  explicit Guard(mrb_state *State)
      : State(State), Index(mrb_gc_arena_save(State)) {}
  ~Guard() { mrb_gc_arena_restore(State, Index); }

private:
  mrb_state *State;
  int Index;
};

void guarded(mrb_state *State, mrb_value List,
             const std::vector<std::string> &Names) {
  for (const std::string &Name : Names) {
    Guard Scope(State);
    mrb_value Text = mrb_str_new(State, Name.data(), Name.size());
    if (Name.empty())
      continue;
    mrb_ary_push(State, List, Text);
  }
}

void unguarded(mrb_state *State, mrb_value List,
               const std::vector<std::string> &Names) {
  for (const std::string &Name : Names) // finds: arena-growth
    mrb_ary_push(State, List, mrb_str_new(State, Name.data(), Name.size()));
}

mrb_value outlivesGuard(mrb_state *State, mrb_value Self) {
  mrb_value List;
  {
    Guard Scope(State);
    List = mrb_ary_new(State);
  } // finds: dropped-by-restore
  return mrb_assoc_new(State, List, Self);
}

mrb_value acrossTheLibrary(mrb_state *State, mrb_value List, int Count) {
  mrb_value First = mrb_ary_entry(List, 0);
  std::string Text = std::to_string(Count) + " items";
  return mrb_assoc_new(State, First, mrb_str_new_cstr(State, Text.c_str()));
}

struct Button {
  void onClick(mrb_value Block);
  mrb_value Handler;
};

void Button::onClick(mrb_value Block) {
  Handler = Block; // finds: unregistered
}

static std::vector<mrb_value> Handlers;

void addHandlers(mrb_state *State, mrb_value Block) {
  Handlers.push_back(Block);        // finds: unregistered
  Handlers[0] = mrb_ary_new(State); // finds: unregistered
}

void addRegistered(mrb_state *State, mrb_value Block) {
  mrb_gc_register(State, Block);
  Handlers.push_back(Block);
}

void addToLocal(mrb_state *State) {
  std::vector<mrb_value> Arguments;
  Arguments.push_back(mrb_ary_new(State));
}

static void remember(mrb_state *mrb, mrb_value seen, const mrb_value &value) {
  mrb_ary_push(mrb, seen, value);
  mrb_inspect(mrb, seen);
  mrb_p(mrb, value);
}

void stored_through_a_reference(mrb_state *mrb, mrb_value seen,
                                mrb_value list) {
  remember(mrb, seen, mrb_ary_entry(list, 0));
}

static void forget(mrb_state *mrb, mrb_value seen, const mrb_value &value) {
  mrb_inspect(mrb, seen);
  mrb_p(mrb, value);
}

void lost_through_a_reference(mrb_state *mrb, mrb_value seen, mrb_value list) {
  forget(mrb, seen, mrb_ary_entry(list, 0)); // finds: unrooted-use
}
