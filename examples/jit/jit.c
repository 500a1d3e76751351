//===- jit.c - An ORC JIT whose code comes and goes -----------------------===//
//
// jit STRATEGY
//
// A long-lived module holds a list while, over and over, it has the host
// compile another module, run it and remove it. Each of those allocates, so
// collections walk the frames of both, and the C between them. The collector is
// ../front-end/collector.c.
//
//===----------------------------------------------------------------------===//

#include <holdfast-llvm.h>
#include <holdfast.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// ORC cannot bind code to the host's thread-locals, so the modules find the
/// shadow stack through ordinary symbols, which main points at this thread's.
#define PRELUDE                                                                \
  "declare ptr addrspace(1) @allocate_node()\n"                                \
  "!llvm.module.flags = !{!0, !1}\n"                                           \
  "!0 = !{i32 1, !\"holdfast.root-top\", !\"root_top\"}\n"                     \
  "!1 = !{i32 1, !\"holdfast.root-end\", !\"root_end\"}\n"

/// Returns a list with two more nodes.
static const char guest[] =
    PRELUDE "define ptr addrspace(1) @grow(ptr addrspace(1) %list) {\n"
            "  %inner = call ptr addrspace(1) @allocate_node()\n"
            "  %outer = call ptr addrspace(1) @allocate_node()\n"
            "  store ptr addrspace(1) %list, ptr addrspace(1) %inner\n"
            "  store ptr addrspace(1) %inner, ptr addrspace(1) %outer\n"
            "  ret ptr addrspace(1) %outer\n"
            "}\n";

/// Has 20 guests grow the list in a box, and returns that.
static const char resident[] = PRELUDE
    "declare ptr addrspace(1) @run_guest(ptr addrspace(1))\n"
    "define ptr addrspace(1) @start() {\n"
    "entry:\n"
    "  %box = call ptr addrspace(1) @allocate_node()\n"
    "  br label %loop\n"
    "loop:\n"
    "  %turn = phi i64 [ 1, %entry ], [ %next, %loop ]\n"
    "  %list = load ptr addrspace(1), ptr addrspace(1) %box\n"
    "  %longer = call ptr addrspace(1) @run_guest(ptr addrspace(1) %list)\n"
    "  store ptr addrspace(1) %longer, ptr addrspace(1) %box\n"
    "  %next = add i64 %turn, 1\n"
    "  %more = icmp ult i64 %turn, 20\n"
    "  br i1 %more, label %loop, label %done\n"
    "done:\n"
    "  ret ptr addrspace(1) %box\n"
    "}\n";

struct node {
  struct node *next;
};
struct node *allocate_node(void);

struct unit {
  LLVMOrcResourceTrackerRef tracker;
  const void *stack_map;
};

static LLVMOrcLLJITRef jit;
static const char *strategy;

static void check(LLVMErrorRef error) {
  if (!error)
    return;
  fprintf(stderr, "jit: %s\n", LLVMGetErrorMessage(error));
  exit(EXIT_FAILURE);
}

static void *look_up(const char *name) {
  LLVMOrcExecutorAddress address;
  check(LLVMOrcLLJITLookup(jit, &address, name));
  return (void *)address;
}

static void define(const char *name, void *address) {
  LLVMOrcCSymbolMapPair symbol = {LLVMOrcLLJITMangleAndIntern(jit, name),
                                  {(LLVMOrcExecutorAddress)address,
                                   {LLVMJITSymbolGenericFlagsExported, 0}}};
  check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit),
                              LLVMOrcAbsoluteSymbols(&symbol, 1)));
}

/// Stands for a front end, which would build the module.
static LLVMModuleRef generate(LLVMContextRef context, const char *text) {
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "jit");
  LLVMModuleRef module;
  char *message;
  if (LLVMParseIRInContext2(context, buffer, &module, &message))
    check(LLVMCreateStringError(message));
  LLVMDisposeMemoryBuffer(buffer);
  LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(jit));
  LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit));
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f;
       f = LLVMGetNextFunction(f))
    if (!LLVMIsDeclaration(f))
      LLVMSetGC(f, strategy);
  return module;
}

static struct unit add_unit(const char *text, const char *map_name) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = generate(context, text);
  check(HoldfastOptimizeModule(module, "default<O2>", NULL));
  check(HoldfastLowerModule(module));
  check(HoldfastExportStackMap(module, map_name));

  struct unit unit = {.tracker = LLVMOrcJITDylibCreateResourceTracker(
                          LLVMOrcLLJITGetMainJITDylib(jit))};
  LLVMOrcThreadSafeContextRef owner =
      LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
  check(LLVMOrcLLJITAddLLVMIRModuleWithRT(
      jit, unit.tracker, LLVMOrcCreateNewThreadSafeModule(module, owner)));
  LLVMOrcDisposeThreadSafeContext(owner);
  unit.stack_map = *(const void **)look_up(map_name);
  holdfast_register_stack_map(unit.stack_map);
  return unit;
}

static void remove_unit(struct unit unit) {
  holdfast_unregister_stack_map(unit.stack_map);
  check(LLVMOrcResourceTrackerRemove(unit.tracker));
  LLVMOrcReleaseResourceTracker(unit.tracker);
}

/// Only `grow` collects, so this function needs no roots of its own.
static struct node *run_guest(struct node *list) {
  struct unit unit = add_unit(guest, "guest_map");
  list = ((struct node * (*)(struct node *)) look_up("grow"))(list);
  remove_unit(unit);
  return list;
}

int main(int argc, char **argv) {
  if (argc != 2 || (strcmp(argv[1], "holdfast-shadow") != 0 &&
                    strcmp(argv[1], "holdfast-statepoint") != 0)) {
    fputs("usage: jit holdfast-shadow | holdfast-statepoint\n", stderr);
    return EXIT_FAILURE;
  }
  strategy = argv[1];
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  LLVMInitializeNativeAsmParser();
  check(LLVMOrcCreateLLJIT(&jit, NULL));
  define("allocate_node", (void *)allocate_node);
  define("run_guest", (void *)run_guest);
  define("root_top", (void *)&holdfast_root_top);
  define("root_end", (void *)&holdfast_root_end);
  define("holdfast_root_overflow", (void *)holdfast_root_overflow);

  struct unit unit = add_unit(resident, "resident_map");
  int length = 0;
  for (struct node *box = ((struct node * (*)(void)) look_up("start"))();
       box->next; box = box->next)
    ++length;
  printf("%d\n", length);
  remove_unit(unit);
  check(LLVMOrcDisposeLLJIT(jit));
}
