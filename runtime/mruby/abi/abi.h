/* What mruby-aot's output and its runtime agree on.
 *
 * The compiler includes this header too, so it names nothing of mruby's.
 *
 * A compiled program is read-only. Its functions are divided into parts, each
 * with a table of 32-bit words that holds the descriptors below. Loading it
 * into an mrb_state makes a unit for each part, which holds everything that is
 * written: symbols and caches.
 *
 * Only tables hold the program's numbers for codes and its offsets of bytecode.
 * So the machine code of a part stays the same when another part changes. */

#ifndef HOLDFAST_RUNTIME_MRUBY_ABI_H
#define HOLDFAST_RUNTIME_MRUBY_ABI_H

#include <stdint.h>

/* Marks a code index or a bytecode offset as the core library's. */
#define HF_CORE 0x80000000U

/* The methods that the stubs send. The first also names their receiver, which
 * is a global variable. */
#define HF_FUNCTION_STUB "_hf0"
#define HF_LOOP_STUB "_hf1"

enum {
  /* Registers after self that a call passes in machine registers. The rest go
   * in their places on the VM's stack. */
  HF_REGISTER_ARGUMENTS = 3,
  /* As a count of arguments or keywords: they are packed in one object. */
  HF_PACKED = 15,
  /* The tags that tell every kind of immediate apart. */
  HF_TAG_COUNT = 32,
  /* The most entries that a Hash keeps without an index. */
  HF_SMALL_HASH = 16,
  /* The most ivars that an object with a shape has. */
  HF_MOST_SHAPED = 16,
  /* Receiver classes that a cache holds. */
  HF_WAYS = 2,
  /* Room that a frame keeps beyond its own, for a callee's first registers. */
  HF_STACK_MARGIN = 8,
  /* The objects in which the VM's Class#new packs its arguments. */
  HF_SPARED_BY_NEW = 3,
  /* Of the format in docs/profiles.md. */
  HF_PROFILE_VERSION = 1,
};

/* A place in the bytecode of a native function or of a frame inlined in it. */
typedef struct {
  uint32_t pc; /* Offset in the program's bytecode, or HF_CORE's. */
  uint32_t frame
      : 24;           /* Table index of an hf_frame; 0 in the function's own. */
  uint32_t depth : 8; /* That frame's callinfos above the native function's. */
} hf_point;

enum hf_frame_kind { HF_FRAME_METHOD, HF_FRAME_BLOCK, HF_FRAME_NEW };

/* An inlined frame, which gets a callinfo only when something can see it. */
typedef struct {
  hf_point caller;
  uint16_t base; /* Registers above the native function's. */
  uint8_t kind;
  uint8_t argc;  /* The callinfo's n | nk << 4. */
  uint32_t code; /* What a block runs. */
  /* Offset of the hf_cache whose guard admitted this method, or the method that
   * a block was written in; 0 for a block of the native function itself. */
  uint32_t guard;
} hf_frame;

enum hf_call_flag {
  /* A handler covers the site, or a block may break to it through C. */
  HF_CALL_PROTECTED = 1,
  HF_CALL_HAS_BLOCK = 2,
};

/* Which methods a site can reach. */
enum hf_lookup {
  HF_LOOKUP_ANY,
  HF_LOOKUP_PUBLIC,
  HF_LOOKUP_YIELD, /* The library's Proc#call, whatever the name means. */
};

/* A send, or an instruction that can raise or run Ruby. */
typedef struct {
  hf_point at;        /* After the instruction. */
  uint32_t cache;     /* Offset in the unit of an hf_cache. */
  uint32_t name : 24; /* Symbol index. */
  uint32_t lookup : 2;
  /* What the VM does without a send. An index has HF_OP_STRING_INDEX if that
   * goes for a String too. */
  uint32_t operation : 5;
  uint32_t is_open : 1; /* Its frame is that of an HF_CODE_OPEN. */
  uint16_t base; /* The receiver's register, above the native function's. */
  uint8_t argc;
  uint8_t flags;
} hf_call_site;

/* A check that a name means what the compiler expects. */
typedef struct {
  hf_point at;
  uint32_t cache; /* Offset in the unit of an hf_cache. */
  uint32_t name : 22;
  uint32_t lookup : 2;
  uint32_t expect : 4;
  uint32_t argc : 4; /* The count that a builtin must accept. */
  uint32_t detail;   /* What the expectation says. */
  /* Table index of another that must pass too, or 0. Only the first of such a
   * group has classes in its cache. */
  uint32_t next;
} hf_guard_site;

typedef struct {
  hf_point at;
  uint32_t cache; /* Offset in the unit of an hf_constant_cache. */
  uint32_t name;
} hf_constant_site;

/* Where an allocation may have to collect. */
typedef struct {
  hf_point at;
  uint32_t is_protected;
} hf_allocation_site;

/* The ivars of a new object, or the keys of a new Hash. */
typedef struct {
  uint32_t names; /* Table index of `count` symbol indices. */
  uint32_t count;
  uint32_t capacity; /* Of the ivars' table, if they are in one. */
  /* Offset in the unit of an object's shape; or else of a mark, its table's
   * keys, and each ivar's slot. */
  uint32_t cache;
} hf_fields;

/* What a native function needs in order to start. */
typedef struct {
  uint32_t entry_pc; /* 0 for one that only the VM enters. */
  uint16_t frames, registers;
  uint16_t parameters;   /* The registers that it is passed. */
  uint16_t needs_object; /* As its self. */
} hf_room;

/* What a guard expects a name to resolve to. */
enum hf_expectation {
  HF_EXPECT_CODE,          /* The compiled method `detail`. */
  HF_EXPECT_SUPER,         /* The same, above the method that is running. */
  HF_EXPECT_BUILTIN,       /* The hf_builtin `detail`. */
  HF_EXPECT_READER,        /* attr_reader of the symbol `detail`. */
  HF_EXPECT_WRITER,        /* attr_writer of the symbol `detail`. */
  HF_EXPECT_MEMBER_READER, /* A Struct's reader of member `detail`. */
  HF_EXPECT_MEMBER_WRITER,
  HF_EXPECT_NEW,           /* Class#new, making a plain object. */
  HF_EXPECT_CALL,          /* Proc#call. */
  HF_EXPECT_IDENTITY,      /* == or ===, true only of the same value. */
  HF_EXPECT_CASE_EQUALITY, /* === as the class's own, built-in ==. */
};

enum hf_builtin {
#define BUILTIN(id, owner, names, clauses) HF_BUILTIN_##id,
#include "core_methods.def"
  HF_BUILTIN_COUNT
};

/* Instructions that can raise or run Ruby without being a send. */
enum hf_operation {
  HF_OP_NONE,
  HF_OP_ADD,
  HF_OP_SUBTRACT,
  HF_OP_MULTIPLY,
  HF_OP_DIVIDE,
  HF_OP_EQUAL,
  HF_OP_LESS,
  HF_OP_LESS_EQUAL,
  HF_OP_GREATER,
  HF_OP_GREATER_EQUAL,
  HF_OP_ARRAY_GET,
  HF_OP_ARRAY_SET,
  HF_OP_HASH_GET,
  HF_OP_HASH_NEW,
  HF_OP_HASH_SET,
  HF_OP_HASH_MERGE,
  HF_OP_STRING_INDEX,
  HF_OP_STRING_SET,
  HF_OP_STRING_APPEND,
  HF_OP_INTERN,
  HF_OP_SPLAT,
  HF_OP_ARRAY_CONCAT,
  HF_OP_ARRAY_COPY,
  HF_OP_ARRAY_REST,
  HF_OP_RANGE,
  HF_OP_TO_PROC,
  HF_OP_INTEGER,
  HF_OP_RAISE,
};

enum {
#define EXIT_REASON(id, text) HF_EXIT_BIT_##id,
#include "exit_reasons.def"
};

/* The guards of one instruction share an exit, so reasons are bits. */
enum hf_exit_reason {
#define EXIT_REASON(id, text) HF_EXIT_##id = 1 << HF_EXIT_BIT_##id,
#include "exit_reasons.def"
};

/* What the frames of an exit hold. */
typedef struct {
  uint32_t values; /* Stored after the unit's symbols. */
  uint32_t floats; /* So many of them, the last, are the bits of a Float. */
  uint32_t objects;
  uint32_t
      first_object; /* Table index of the hf_virtuals, with their fields. */
  uint32_t extent;  /* The registers that the frames span. */
  uint32_t result;  /* The register that a break or a return carries. */
  /* An operand follows for each of these, shifted left by one. If its low bit
   * is set, the count of registers to skip first comes after it. */
  uint32_t registers;
} hf_contents;

/* How to hand a native function's frames to the VM.
 *
 * Exits outnumber all other descriptors, so they are packed, as unsigned LEB128
 * numbers: the fields of an hf_point, the reasons, and the offset of a packed
 * hf_contents, which exits share. */
typedef struct {
  hf_point at;
  uint32_t reasons;
  hf_contents has;
} hf_exit;

/* An operand is index << HF_OPERAND_SHIFT | kind. */
enum hf_operand_kind {
  HF_OPERAND_VALUE,
  HF_OPERAND_VIRTUAL,
  HF_OPERAND_CONSTANT,
  HF_OPERAND_SYMBOL,
  HF_OPERAND_SHIFT = 2
};

/* The index of a constant operand. The other Integers follow zero. */
enum hf_constant {
  HF_CONSTANT_NIL,
  HF_CONSTANT_FALSE,
  HF_CONSTANT_TRUE,
  HF_CONSTANT_UNDEFINED,
  /* This and the next few: a parameter that has stayed in its register. */
  HF_CONSTANT_SELF,
  HF_CONSTANT_ZERO = HF_CONSTANT_SELF + 1 + HF_REGISTER_ARGUMENTS,
};

enum hf_virtual_kind {
  HF_VIRTUAL_OBJECT, /* Of the class in operand `detail`. */
  HF_VIRTUAL_ARRAY,
  HF_VIRTUAL_HASH,
  HF_VIRTUAL_RANGE,  /* Exclusive if `detail`. */
  HF_VIRTUAL_STRING, /* The `detail` bytes at bytecode offset `where`. */
  HF_VIRTUAL_BLOCK,  /* Of code `detail`, made at depth `where`. */
  HF_VIRTUAL_LAMBDA,
};

/* An object that native code did without. It is followed by `fields` pairs of a
 * symbol index and an operand. */
typedef struct {
  uint32_t kind;
  uint32_t detail;
  uint32_t where;
  uint32_t running_at; /* The depth of a block's own frame, or 0. */
  uint32_t fields;
} hf_virtual;

enum hf_code_flag {
  /* Native code keeps its variables on the VM's stack, so an environment may
   * point to them. */
  HF_CODE_SHARES_LOCALS = 1,
  /* It always does, as do the codes around it, and none of them is inlined. So
   * a C function that it calls finds its frame as the VM would have it. */
  HF_CODE_OPEN = 2,
};

/* One irep. */
typedef struct {
  uint32_t iseq;      /* Offset in the bytecode. */
  uint32_t signature; /* OP_ENTER's operand. */
  /* Where the VM stands when it enters with no optional argument, and how much
   * further on for each one. Both are relative to iseq, like return_pc. */
  uint32_t entry_pc;
  uint32_t entry_stride;
  uint32_t return_pc; /* Of a RETURN of the stubs' register. */
  uint32_t hash;      /* Identifies a core method. */
  uint32_t flags;
  uint32_t part; /* That has its functions. */
  /* Only where the VM has a hook: the offset of a second OP_ENTER that follows
   * the stub, or 0; and the table index of detour_count hf_detours. */
  uint32_t plain_entry;
  uint32_t detours;
  uint32_t detour_count;
} hf_code;

/* A jump that has been sent through a stub. */
typedef struct {
  uint32_t operand; /* Relative to iseq. */
  uint16_t change;  /* The bits in which that differs from what it was. */
  uint16_t is_loop;
} hf_detour;

/* One source file. */
typedef struct {
  uint32_t bytecode; /* Offset of its RITE binary. */
  uint32_t code;     /* Its top level, which its other codes follow. */
  /* The symbols that parsing it makes, in order: an offset in the names, and a
   * count. Ivar tables are ordered by symbol number, which shows in inspect. */
  uint32_t parsed_names;
  uint32_t parsed_count;
  /* An offset in the names of a hash of its path and text. */
  uint32_t identity;
} hf_file;

/* What a `require` or a `require_relative` of a literal name loads. */
typedef struct {
  uint32_t name;   /* Offset in the names. */
  uint32_t caller; /* The same, of the file that a relative one is in. */
  uint32_t is_relative;
  uint32_t file;
} hf_feature;

/* Asks for an hf_link in the unit. */
typedef struct {
  uint32_t code;
  uint32_t cache;
} hf_link_site;

/* Functions that are compiled together. */
typedef struct {
  const uint32_t *table;
  uint32_t symbols; /* Table index of symbol_count offsets in the names. */
  uint32_t symbol_count;
  uint32_t links; /* Table index of link_count hf_link_sites. */
  uint32_t link_count;
  uint32_t exits;      /* Table index of the packed hf_exits. */
  uint32_t cache_size; /* Bytes from the start of the unit. */
  uint32_t slot_count; /* hf_slot_caches before the start of the unit. */
} hf_part;

typedef struct hf_program {
  const uint8_t *bytecode;
  const uint32_t *table; /* Of what belongs to no part. */
  const hf_part *parts;
  const char *names; /* Each a 16-bit length, low byte first, and its bytes. */
  /* For each code, its native function and the one that resumes it. */
  void *const *functions;
  const struct hf_program *core;
  const char *script;  /* $0 */
  const char *runtime; /* Names the very runtime that it needs. */
  /* Null unless it records a profile. profile/write.c says what it holds. */
  const char *profile;
  uint32_t configuration; /* Of the mruby that it was compiled for. */
  uint32_t stress;
  uint32_t counts_spared; /* It may hold objects whose size is not known. */
  uint32_t files;         /* Table index of file_count hf_files. */
  uint32_t file_count;
  uint32_t inputs; /* Table index of the input_count files that loading runs. */
  uint32_t input_count;
  uint32_t features; /* Table index of feature_count hf_features. */
  uint32_t feature_count;
  uint32_t has_require;
  uint32_t entry; /* Offset in the names of the function that loads it. */
  uint32_t codes; /* Table index of code_count hf_codes. */
  uint32_t code_count;
  uint32_t part_count;
  uint32_t bytecode_size;
} hf_program;

enum hf_stress { HF_STRESS_GC = 1, HF_STRESS_EXITS = 2 };

/* A send's or a guard's memory of the classes that it has seen. */
typedef struct hf_cache {
  struct RClass *classes[HF_WAYS];
  struct hf_cache *next_armed;
  union {
    const struct hf_target *targets[HF_WAYS];
    /* The one method that a guard admits, and the start of its callinfo.
     * Running frames depend on them, so they stay until they are collected. */
    struct {
      const struct RProc *proc;
      struct RClass *owner;
      uint32_t mid;
      uint32_t block_mid; /* The mid of the blocks written in it. */
      uint64_t alive_at;  /* The count of collections when it was last seen. */
    } method;
  } as;
} hf_cache;

/* Room for a value, however it is boxed. If it is all zeros, it is nil. */
typedef struct {
  uint64_t words[2];
} hf_any_value;

typedef struct hf_constant_cache {
  const void *scope; /* Null unless the value is known to be current. */
  hf_any_value value;
  struct hf_constant_cache *next_armed;
} hf_constant_cache;

/* Where a variable last was in its table. It is checked at each use. */
typedef struct {
  uint32_t slot;
  uint32_t symbol; /* 0 for an object with a shape. */
  uint64_t layout; /* Where there are shapes: the first word of the table. */
} hf_slot_cache;

/* What a part's machine code needs to know of one of the program's codes. */
typedef struct {
  const uint8_t *iseq;
  struct hf_unit *unit;
  uint32_t code;
} hf_link;

/* The start of an hf_state. */
typedef struct {
  uintptr_t stack_limit;   /* A function that would start below it does not. */
  uint64_t spared;         /* Objects that the VM would have allocated. */
  uint32_t is_interrupted; /* Only where the VM has no hook. */
} hf_shared;

/* A part in one mrb_state. Symbols follow, as values, then the values of an
 * exit, and then caches. */
typedef struct hf_unit {
  struct mrb_state *mrb;
  struct hf_state *state;
  const hf_program *program;
  const uint32_t *table;
  const uint8_t *bytecode[2]; /* The program's and the core library's. */
  struct hf_irep **ireps[2];
  uint32_t exit; /* The offset of the one being taken, among the packed ones. */
  /* An inlined frame of the running function whose callinfo, like its callers',
   * is still as the last call left it; or 0. */
  uint32_t written_frame;
  hf_any_value missing; /* A nil that stands for a variable that is not set. */
  uint64_t empty_table[2]; /* The variables of an object that has none. */
  const struct hf_target *target; /* Of the send that is starting. */
  const hf_part *part;
  struct hf_image *image;
  struct RClass *immediate_classes[HF_TAG_COUNT];
} hf_unit;

#endif
