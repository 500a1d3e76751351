"""Writes a random C program that reads, unlinks, drops and uses tokens.

The program prints the name of each function that uses a freed token.
"""

import random
import sys

PRELUDE = """
#include <mruby.h>
#include <mruby/array.h>
#include <mruby/data.h>
#include <stdio.h>

static char freed[1 << 20];
static size_t made, steps;

static void note_free(mrb_state *mrb, void *id) { freed[(size_t)id] = 1; }

static mrb_value token(mrb_state *mrb) {
  static const mrb_data_type type = {"Token", note_free};
  return mrb_obj_value(
      mrb_data_object_alloc(mrb, mrb->object_class, (void *)++made, &type));
}

static size_t id(mrb_value v) {
  return mrb_nil_p(v) ? 0 : (size_t)DATA_PTR(v);
}
static int coin(void) { return ++steps * 2654435761u >> 13 & 1; }

#define USE(n) if (freed[id##n]) puts(__func__); mrb_obj_id(v##n)
"""

MAIN = """
static void run(mrb_state *mrb, void (*body)(mrb_state *, mrb_value)) {
  for (int round = 0; round < 4; round++) {
    int arena = mrb_gc_arena_save(mrb);
    mrb_value a = mrb_ary_new(mrb);
    int filled = mrb_gc_arena_save(mrb);
    for (int i = 0; i < 6; i++)
      mrb_ary_push(mrb, a, token(mrb));
    mrb_gc_arena_restore(mrb, filled);
    body(mrb, a);
    mrb_gc_arena_restore(mrb, arena);
  }
}

int main(void) {
  mrb_state *mrb = mrb_open();
  %s
  mrb_close(mrb);
  return 0;
}
"""

VARIABLES = range(3)


def assign(n, value):
    return f"v{n} = {value}; id{n} = id(v{n});"


def statement(depth):
    n, other = random.choice(VARIABLES), random.choice(VARIABLES)
    index = random.randrange(3)
    simple = [
        assign(n, "token(mrb)"),
        assign(n, "mrb_ary_pop(mrb, a)"),
        assign(n, "mrb_ary_shift(mrb, a)"),
        assign(n, f"mrb_ary_ref(mrb, a, {index})"),
        f"if (RARRAY_LEN(a) > {index})"
        f" {{{assign(n, f'RARRAY_PTR(a)[{index}]')}\n}}",
        f"v{n} = v{other}; id{n} = id{other};",
        f"mrb_ary_set(mrb, a, {index}, mrb_nil_value());",
        f"USE({n}); if (!freed[id{n}]) mrb_gc_protect(mrb, v{n});",
        'mrb_funcall(mrb, a, "clear", 0);',
        "mrb_full_gc(mrb);",
        "mrb_full_gc(mrb);",
        f"USE({n});",
    ]
    if depth == 0 or random.random() < 0.7:
        return random.choice(simple)
    body = block(depth - 1)
    return random.choice(
        [
            f"if (coin()) {{ {body} }} else {{ {block(depth - 1)} }}",
            f"for (int i = 0; i < 3; i++) {{ {body} if (coin()) break; }}",
            f"{{ int arena = mrb_gc_arena_save(mrb); {body}"
            " mrb_gc_arena_restore(mrb, arena);\n}",
        ]
    )


def block(depth):
    statements = [statement(depth) for _ in range(random.randint(2, 5))]
    return "\n".join(["", *statements, ""])


random.seed(int(sys.argv[1]))
names = [f"case{i}" for i in range(int(sys.argv[2]))]
print(PRELUDE)
for name in names:
    print(f"static void {name}(mrb_state *mrb, mrb_value a) {{")
    for n in VARIABLES:
        print(f"mrb_value v{n} = mrb_nil_value(); size_t id{n} = 0;")
    print(block(2), block(2), sep="\n")
    print(*(f"USE({n});" for n in VARIABLES), "}", sep="\n")
print(MAIN % "".join(f"run(mrb, {name});" for name in names))
