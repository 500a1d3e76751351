"""Adds to the random programs the shapes in which LLVM could lose a root."""

import generate
from generate import REF, STATE, VECTOR

TAGGED = f"{{ i32, {REF} }}"
OPTION = f"{{ i1, {REF} }}"
CLOSURE = f"{{ {REF}, ptr }}"
SPACES = {"stack": "ptr", "heap": REF}


def copy_loop(name, unit, size, to, source):
    return f"""
define internal void @{name}({to} %to, {source} %from, i64 %bytes) {{
entry:
  br label %loop
loop:
  %offset = phi i64 [ 0, %entry ], [ %next, %loop ]
  %read = getelementptr inbounds i8, {source} %from, i64 %offset
  %write = getelementptr inbounds i8, {to} %to, i64 %offset
  %unit = load {unit}, {source} %read
  store {unit} %unit, {to} %write
  %next = add nuw i64 %offset, {size}
  %more = icmp ult i64 %next, %bytes
  br i1 %more, label %loop, label %done
done:
  ret void
}}
"""


def copiers(to, source):
    suffix = f"{to}.{source}"
    to, source = SPACES[to], SPACES[source]
    return (
        copy_loop(f"bytes.{suffix}", "i8", 1, to, source)
        + copy_loop(f"words.{suffix}", "i64", 8, to, source)
        + f"""
define internal void @move.{suffix}(
    {to} noalias %to, {source} noalias %from, i64 %bytes) {{
  call void @llvm.memmove({to} %to, {source} %from, i64 %bytes, i1 false)
  ret void
}}
"""
    )


PRELUDE = (
    copiers("stack", "heap")
    + copiers("heap", "stack")
    + copiers("stack", "stack")
    + f"""
@cards = global [4096 x i8] zeroinitializer
@union = global {{ i1, i64 }} zeroinitializer
@bump = global {REF} null

declare ptr @llvm.gcread(ptr, ptr)
declare void @llvm.gcwrite(ptr, ptr, ptr)

define internal void @pass_by_value(
    {STATE}, ptr byval({TAGGED}) align 8 %copy, ptr %result) GC {{
  store i32 5, ptr %copy
  call void @collect()
  call void @llvm.memcpy(ptr %result, ptr %copy, i64 16, i1 false)
  ret void
}}

define noalias {REF} @raw({STATE}) noinline nounwind GC {{
  %new = call {REF} @allocate(i64 5)
  %field = getelementptr i8, {REF} %new, i64 8
  store volatile i64 4096, {REF} %field
  ret {REF} %new
}}

define {OPTION} @maybe(i64 %junk, i1 %some, {REF} %a) noinline GC {{
  br i1 %some, label %yes, label %no
yes:
  %full = insertvalue {OPTION} {{ i1 true, {REF} undef }}, {REF} %a, 1
  ret {OPTION} %full
no:
  ret {OPTION} {{ i1 false, {REF} poison }}
}}

define {CLOSURE} @close({REF} %a) noinline GC {{
  %closure = insertvalue {CLOSURE} {{ {REF} poison, ptr @callback }},
      {REF} %a, 0
  ret {CLOSURE} %closure
}}

define internal {REF} @read_if(
    i1 %is_ref, {REF} align 8 dereferenceable(32) %cell) GC {{
entry:
  br i1 %is_ref, label %read, label %done
read:
  %read.word = load {REF}, {REF} %cell, align 8, !invariant.load !{{}}
  br label %done
done:
  %result = phi {REF} [ %read.word, %read ], [ null, %entry ]
  ret {REF} %result
}}

define internal ptr @card({REF} %a) {{
  %word = ptrtoint {REF} %a to i64
  %page = lshr i64 %word, 5
  %index = and i64 %page, 4095
  %card = getelementptr i8, ptr @cards, i64 %index
  ret ptr %card
}}

define i64 @read_card({REF} %a) noinline {{
  %card = call ptr @card({REF} %a)
  %mark = load i8, ptr %card
  %number = zext i8 %mark to i64
  ret i64 %number
}}

define internal {REF} @take_cell(i64 %bytes) GC {{
  %cell = load {REF}, ptr @bump
  %next = getelementptr i8, {REF} %cell, i64 %bytes
  store {REF} %next, ptr @bump
  ret {REF} %cell
}}

define i64 @distance({REF} %a, {REF} %b) noinline {{
  %from = ptrtoint {REF} %a to i64
  %to = ptrtoint {REF} %b to i64
  %bytes = sub i64 %to, %from
  ret i64 %bytes
}}

define CC i64 @descend({STATE}, {REF} %a, i64 %depth) GC {{
  %arrived = icmp eq i64 %depth, 0
  br i1 %arrived, label %bottom, label %deeper
bottom:
  %digest = musttail call CC i64 @finish({STATE}, {REF} %a, i64 0)
  ret i64 %digest
deeper:
  %less = sub i64 %depth, 1
  %below = call CC i64 @descend(ptr %state, {REF} %a, i64 %less)
  %sum = add i64 %below, %depth
  ret i64 %sum
}}
"""
)


class Function(generate.Function):
    """%ta and %tb are tagged values; %aa and %ab, pairs of references."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        copies = [self.copy_field, self.copy_local, self.clear]
        copies += [self.write_local, self.read_local, self.read_local]
        features = [
            (self.set_up_locals, copies + self.pick([[], [self.by_value]])),
            (self.set_up_lanes, [self.move_lanes, self.read_lane]),
            (self.set_up_option, [self.write_option, self.read_option]),
            (None, [self.initialise, self.guarded_field, self.guarded_global]),
            (None, [self.call_closure, self.barriers, self.recurse]),
            (None, [self.bump, self.plain_member]),
            (None, [self.mark_cards, self.merge_cards]),
        ]
        for setup, actions in self.random.sample(features, self.pick([1, 2])):
            self.setups += [setup] if setup else []
            self.actions += actions * 3

    def maybe_collect(self):
        if self.random.random() < 0.7:
            self.collect()

    def at(self, address, offset, type_="ptr"):
        return self.value(f"getelementptr i8, {type_} {address}, i64 {offset}")

    def opaque(self, number):
        return self.value(f"call i64 @opaque(i64 {number})")

    def only_if(self, condition, action):
        then, done = self.fresh(), self.fresh()
        self.emit(f"br i1 {condition}, label %{then}, label %{done}")
        self.label(then)
        action()
        self.emit(f"br label %{done}")
        self.label(done)

    # Memory that is copied as bytes.

    def set_up_locals(self):
        for name in ["%ta", "%tb", "%aa", "%ab"]:
            self.emit(
                f"call void @llvm.memset(ptr {name}, i8 0, i64 16, i1 false)"
            )

    def variables(self):
        return super().variables() | {
            "%ta": TAGGED,
            "%tb": TAGGED,
            "%aa": f"[2 x {REF}]",
            "%ab": f"[2 x {REF}]",
            "%lanes": VECTOR,
            "%option": OPTION,
            "%holder": REF,
            "%page": "i64",
        }

    def local(self):
        return self.at(
            *self.pick([("%ta", 8), ("%tb", 8), ("%aa", 0), ("%ab", 8)])
        )

    def copy_bytes(self, to, source, size):
        """Each end is the name of a space, and an address in it."""
        ends = ", ".join(f"{SPACES[at]} {name}" for at, name in [to, source])
        if self.random.random() < 0.15:
            size = self.opaque(size)
        way = self.pick(["memcpy"] * 4 + ["memmove", "move", "bytes", "words"])
        if way.startswith("mem"):
            self.emit(f"call void @llvm.{way}({ends}, i64 {size}, i1 false)")
        else:
            self.emit(
                f"call void @{way}.{to[0]}.{source[0]}({ends}, i64 {size})"
            )
        self.maybe_collect()

    def copy_field(self):
        if self.random.random() < 0.5:
            local, field, size = self.local(), self.field(), 8
        else:
            local, size = self.pick(["%aa", "%ab"]), 16
            field = self.at(self.object(), 8, REF)
        ends = [("stack", local), ("heap", field)]
        self.copy_bytes(*self.random.sample(ends, 2), size)

    def copy_local(self):
        names = self.pick([["%ta", "%tb"], ["%aa", "%ab"]])
        self.random.shuffle(names)
        self.copy_bytes(("stack", names[0]), ("stack", names[1]), 16)

    def clear(self):
        self.emit(
            f"call void @llvm.memset(ptr {self.local()}, i8 0, i64 8, i1 0)"
        )

    def write_local(self):
        self.store(self.any(), self.local())
        self.store(self.random.randint(1, 9), self.pick(["%ta", "%tb"]), "i32")

    def read_local(self):
        self.digest(self.load(self.local()))
        tag = self.load(self.pick(["%ta", "%tb"]), "i32")
        self.mix(self.value(f"zext i32 {tag} to i64"))

    def by_value(self):
        self.emit(
            "call void @pass_by_value(ptr %state, "
            f"ptr byval({TAGGED}) align 8 %ta, ptr %tb)"
        )

    # Vectors whose lanes point at fields.

    def two_fields(self):
        vector = "poison"
        for lane in range(2):
            vector = self.value(
                f"insertelement {VECTOR} {vector}, {REF} {self.field()}, "
                f"i64 {lane}"
            )
        return f"{VECTOR} {vector}"

    def set_up_lanes(self):
        self.emit(f"store {self.two_fields()}, ptr %lanes")

    def move_lanes(self):
        old = f"{VECTOR} {self.load('%lanes', VECTOR)}"
        new = self.two_fields()
        bits = self.value(f"trunc i64 {self.number(2)} to i2")
        mask = "<2 x i1> " + self.value(f"bitcast i2 {bits} to <2 x i1>")
        wide = f"<4 x {REF}>"
        both = self.value(
            f"call {wide} @llvm.vector.interleave2.v4p1({old}, {new})"
        )
        call = self.pick(
            [
                f"vector.reverse({old})",
                f"vector.extract.v2p1.v4p1({wide} {both}, i64 2)",
                f"experimental.vector.compress({old}, {mask}, {new})",
                f"ptrmask({new}, <2 x i64> splat (i64 -8))",
                f"masked.load(ptr @cards, <2 x i1> zeroinitializer, {new})",
                f"vp.select({mask}, {old}, {new}, i32 2)",
            ]
        )
        self.store(self.value(f"call {VECTOR} @llvm.{call}"), "%lanes", VECTOR)
        self.maybe_collect()

    def read_lane(self):
        lane = self.value(
            f"extractelement {VECTOR} {self.load('%lanes', VECTOR)}, "
            f"i64 {self.number(1)}"
        )
        self.digest(self.value(f"load {REF}, {REF} {lane}"))

    def plain_member(self):
        plain = self.value(f"addrspacecast {REF} {self.field()} to ptr")
        pair = self.value(f"insertvalue [2 x ptr] poison, ptr {plain}, 1")
        self.maybe_collect()
        self.digest(self.load(self.value(f"extractvalue [2 x ptr] {pair}, 1")))

    # Words that are references only sometimes.

    def set_up_option(self):
        self.store(f"{{ i1 false, {REF} poison }}", "%option", OPTION)

    def write_option(self):
        option = self.value(
            f"call {OPTION} @maybe(i64 4096, i1 {self.coin()}, "
            f"{REF} {self.any()})"
        )
        self.store(option, "%option", OPTION)
        self.maybe_collect()

    def read_option(self):
        option = f"{OPTION} {self.load('%option', OPTION)}"
        self.only_if(
            self.value(f"extractvalue {option}, 0"),
            lambda: self.digest(self.value(f"extractvalue {option}, 1")),
        )

    def initialise(self):
        new = self.value(f"call {REF} @raw(ptr %state)")
        field = self.at(new, 8, REF)
        self.emit(f"store {REF} null, {REF} {field}")
        effects = self.pick(["", "memory(inaccessiblemem: readwrite)"])
        child = self.value(f"call {REF} @allocate(i64 4) nounwind {effects}")
        self.emit(f"store {REF} {child}, {REF} {field}")
        self.set_object(new)

    def guarded_field(self):
        cell = self.value(f"call {REF} @allocate(i64 4096)")
        never = self.value(f"trunc i64 {self.opaque(0)} to i1")
        self.set_value(
            self.value(f"call {REF} @read_if(i1 {never}, {REF} {cell})")
        )
        self.maybe_collect()

    def guarded_global(self):
        word, is_ref = self.at("@union", 8), self.coin()
        self.store(4096, word, "i64")
        self.only_if(is_ref, lambda: self.store(self.any(), word))
        self.opaque(0)
        self.only_if(is_ref, lambda: self.set_value(self.load(word)))
        self.maybe_collect()

    def bump(self):
        first, second = self.object(), self.object()
        size = self.value(f"call i64 @distance({REF} {first}, {REF} {second})")
        self.store(first, "@bump")
        self.value(f"call {REF} @take_cell(i64 {size})")
        self.set_object(self.value(f"call {REF} @take_cell(i64 0)"))
        self.maybe_collect()

    def mark_cards(self):
        holder = self.object()
        for _ in range(2):
            self.maybe_collect()
            card = self.value(f"call ptr @card({REF} {holder})")
            self.store(self.random.randint(1, 99), card, "i8")
        self.mix(self.value(f"call i64 @read_card({REF} {holder})"))

    def merge_cards(self):
        """A card that is found on one of two paths, and marked later."""

        def find_card():
            holder = self.object()
            word = self.value(f"ptrtoint {REF} {holder} to i64")
            self.store(holder, "%holder")
            self.store(self.value(f"lshr i64 {word}, 5"), "%page", "i64")

        find_card()
        self.maybe_collect()
        self.only_if(self.coin(), find_card)
        self.maybe_collect()
        index = self.value(f"and i64 {self.load('%page', 'i64')}, 4095")
        self.store(self.random.randint(1, 99), self.at("@cards", index), "i8")
        holder = self.load("%holder")
        self.mix(self.value(f"call i64 @read_card({REF} {holder})"))

    # Calls.

    def call_closure(self):
        closure = self.value(f"call {CLOSURE} @close({REF} {self.any()})")
        self.maybe_collect()
        environment, code = (
            self.value(f"extractvalue {CLOSURE} {closure}, {member}")
            for member in range(2)
        )
        self.mix(
            self.value(f"call i64 {code}(ptr %state, {REF} {environment})")
        )

    def barriers(self):
        stored, to, source = (
            self.value(f"addrspacecast {REF} {pointer} to ptr")
            for pointer in [self.any(), self.field(), self.field()]
        )
        self.emit(f"call void @llvm.gcwrite(ptr {stored}, ptr null, ptr {to})")
        read = self.value(f"call ptr @llvm.gcread(ptr null, ptr {source})")
        self.maybe_collect()
        self.set_value(self.value(f"addrspacecast ptr {read} to {REF}"))

    def recurse(self):
        self.mix(
            self.value(
                f"call CC i64 @descend(ptr %state, {REF} {self.any()}, "
                f"i64 {self.number(2)})"
            )
        )


def module(functions):
    return PRELUDE + generate.module(functions)
