"""Writes random control-flow graphs that move references about and collect.

Each variable is an alloca, for mem2reg to make phis of, or for llvm.gcroot to
mark. Any block may branch to any other, so loops are often irreducible; only
forward edges are taken once a function's fuel is spent. The word GC stands
for the strategy, and CC for the calling convention.
"""

import random

REF = "ptr addrspace(1)"
PAIR = f"{{ {REF}, i64, {REF} }}"
VECTOR = f"<2 x {REF}>"
STATE = 'ptr "holdfast-state" %state'
WEIGHTS = [
    '!{!"branch_weights", i32 1, i32 2000}',
    '!{!"branch_weights", i32 2000, i32 1}',
]

PRELUDE = f"""
define CC {REF} @link({STATE}, {REF} %a, {REF} %b) noinline GC {{
  %new = call {REF} @allocate(i64 3)
  %first = getelementptr i8, {REF} %new, i64 8
  store {REF} %a, {REF} %first
  call void @collect()
  %second = getelementptr i8, {REF} %new, i64 16
  store {REF} %b, {REF} %second
  ret {REF} %new
}}

define CC {REF} @risk({STATE}, {REF} %a, i64 %throws) GC {{
  call void @collect_and_throw_if(i64 %throws)
  ret {REF} %a
}}

define CC void @jump({STATE}, {REF} %a, ptr %buffer) noinline GC {{
  call void @collect_and_jump(ptr %buffer)
  call void @holdfast.keep_alive({REF} %a)
  ret void
}}

define CC {PAIR} @swap({STATE}, {PAIR} %pair) noinline GC {{
  call void @collect()
  %a = extractvalue {PAIR} %pair, 0
  %b = extractvalue {PAIR} %pair, 2
  %half = insertvalue {PAIR} %pair, {REF} %b, 0
  %whole = insertvalue {PAIR} %half, {REF} %a, 2
  ret {PAIR} %whole
}}

define i64 @callback({STATE}, {REF} %a) GC {{
  %new = call CC {REF} @link(ptr %state, {REF} %a, {REF} null)
  %digest = call i64 @digest({REF} %new)
  ret i64 %digest
}}

define CC i64 @finish({STATE}, {REF} %a, i64 %sum) noinline GC {{
  call void @collect()
  %digest = call i64 @digest({REF} %a)
  %result = add i64 %sum, %digest
  ret i64 %result
}}
"""


class Function:
    """Variables o* hold objects, v* any references, d* derived pointers."""

    def __init__(self, seed, blocks=(2, 12), gcroot=False, plain=False):
        self.random = random.Random(seed)
        self.name = f"program{seed}"
        self.gcroot = gcroot
        self.lines = []
        self.count = 0
        self.blocks = self.random.randint(*blocks)
        self.objects = [f"%o{i}" for i in range(self.random.randint(1, 4))]
        self.values = [f"%v{i}" for i in range(self.random.randint(1, 4))]
        self.actions = [
            self.allocate,
            self.allocate,
            self.collect,
            self.copy,
            self.box,
            self.observe,
            self.observe,
            self.select,
            self.write_field,
            self.read_field,
            self.call,
            self.compare,
            self.lean_on_caller,
        ]
        self.endings = [
            self.branch,
            self.branch,
            self.branch,
            self.switch,
            self.slow_path,
            self.leave_early,
        ]
        self.setups = []
        features = [
            (self.set_up_derived, [self.derive, self.use_derived], []),
            (self.set_up_pair, [self.write_pair, self.read_pair], []),
            (self.set_up_vector, [self.write_vector, self.read_vector], []),
            (self.set_up_memory, [self.write_memory, self.read_memory], []),
            (None, [], [self.invoke]),
            (None, [self.call_back, self.call_variadic], []),
        ]
        if not plain:
            features += [
                (self.set_up_jump, [self.jump], []),
                (None, [], [self.computed_goto]),
            ]
        for setup, actions, endings in features:
            if self.random.random() < 0.3:
                self.setups += [setup] if setup else []
                self.actions += actions
                self.endings += endings

    # Emitting.

    def emit(self, text):
        self.lines.append("  " + text)

    def fresh(self):
        self.count += 1
        return f"t{self.count}"

    def value(self, text):
        name = "%" + self.fresh()
        self.emit(f"{name} = {text}")
        return name

    def label(self, name):
        self.lines.append(name + ":")

    def load(self, variable, type_=REF):
        return self.value(f"load {type_}, ptr {variable}")

    def store(self, value, variable, type_=REF):
        self.emit(f"store {type_} {value}, ptr {variable}")

    def pick(self, options):
        return self.random.choice(options)

    def object(self):
        return self.load(self.pick(self.objects))

    def any(self):
        return self.load(self.pick(self.objects + self.values))

    def set_object(self, value):
        self.store(value, self.pick(self.objects))

    def set_value(self, value):
        self.store(value, self.pick(self.values))

    def mix(self, number):
        total = self.value(f"add i64 {self.load('%sum', 'i64')}, {number}")
        self.store(
            self.value(f"mul i64 {total}, 6364136223846793005"), "%sum", "i64"
        )

    def digest(self, reference):
        self.mix(self.value(f"call i64 @digest({REF} {reference})"))

    def number(self, bits):
        self.mix(self.random.randint(1, 99))
        return self.value(f"lshr i64 {self.load('%sum', 'i64')}, {64 - bits}")

    def coin(self):
        return self.value(f"icmp eq i64 {self.number(1)}, 0")

    def new(self):
        return self.value(
            f"call {REF} @allocate(i64 {self.random.randint(1, 99)})"
        )

    def field(self):
        return self.value(
            f"getelementptr i8, {REF} {self.object()}, "
            f"i64 {self.pick([8, 16])}"
        )

    # Straight-line actions.

    def allocate(self):
        self.pick([self.set_object, self.set_value])(self.new())

    def collect(self):
        self.emit("call void @collect()" + self.pick(["", "", " cold"]))

    def copy(self):
        self.set_value(self.any())

    def box(self):
        word = self.value(f"or i64 {self.number(20)}, 1")
        self.set_value(self.value(f"call {REF} @holdfast.box(i64 {word})"))

    def observe(self):
        self.digest(self.any())

    def select(self):
        self.set_object(
            self.value(
                f"select i1 {self.coin()}, "
                f"{REF} {self.object()}, {REF} {self.object()}"
            )
        )

    def write_field(self):
        self.emit(f"store {REF} {self.any()}, {REF} {self.field()}")

    def read_field(self):
        self.set_value(self.value(f"load {REF}, {REF} {self.field()}"))

    def call(self):
        self.set_object(
            self.value(
                f"call CC {REF} @link(ptr %state, "
                f"{REF} {self.any()}, {REF} {self.any()})"
            )
        )

    def compare(self):
        same = self.value(
            f"call i1 @holdfast.same({REF} {self.any()}, {REF} {self.any()})"
        )
        self.collect()
        self.mix(self.value(f"zext i1 {same} to i64"))

    def lean_on_caller(self):
        argument = self.pick([self.any, self.new])()
        self.mix(self.value(f"call i64 @collect_and_digest({REF} {argument})"))

    def call_back(self):
        self.mix(
            self.value(
                f"call i64 @call_back(ptr @callback, {REF} {self.any()})"
            )
        )

    def call_variadic(self):
        self.mix(
            self.value(
                "call i64 (i32, ...) @collect_variadic(i32 1, double 8.0)"
            )
        )

    def set_up_derived(self):
        for variable in ["%d0", "%d1"]:
            self.store(self.field(), variable)

    def derive(self):
        one, other = self.field(), self.load(self.pick(["%d0", "%d1"]))
        self.store(
            self.value(f"select i1 {self.coin()}, {REF} {one}, {REF} {other}"),
            self.pick(["%d0", "%d1"]),
        )

    def use_derived(self):
        pointer = self.load(self.pick(["%d0", "%d1"]))
        if self.random.random() < 0.3:
            plain = self.value(f"addrspacecast {REF} {pointer} to ptr")
            self.collect()
            self.digest(self.load(plain))
        else:
            self.emit(f"store {REF} {self.any()}, {REF} {pointer}")

    def set_up_pair(self):
        self.store("zeroinitializer", "%pair", PAIR)

    def write_pair(self):
        pair = self.value(
            f"insertvalue {PAIR} {self.load('%pair', PAIR)}, "
            f"{REF} {self.any()}, {self.pick([0, 2])}"
        )
        if self.random.random() < 0.5:
            pair = self.value(
                f"call CC {PAIR} @swap(ptr %state, {PAIR} {pair})"
            )
        self.store(pair, "%pair", PAIR)

    def read_pair(self):
        self.digest(
            self.value(
                f"extractvalue {PAIR} {self.load('%pair', PAIR)}, "
                f"{self.pick([0, 2])}"
            )
        )

    def set_up_vector(self):
        self.store("zeroinitializer", "%vector", VECTOR)

    def write_vector(self):
        if self.random.random() < 0.3:
            fields = self.value(
                f"getelementptr i8, {REF} {self.object()}, i64 8"
            )
            vector = self.value(f"load {VECTOR}, {REF} {fields}, align 8")
        else:
            vector = self.value(
                f"insertelement {VECTOR} {self.load('%vector', VECTOR)}, "
                f"{REF} {self.any()}, i64 {self.number(1)}"
            )
        self.store(
            self.value(
                f"shufflevector {VECTOR} {vector}, {VECTOR} poison, "
                "<2 x i32> <i32 1, i32 0>"
            ),
            "%vector",
            VECTOR,
        )

    def read_vector(self):
        if self.random.random() < 0.3:
            vector = self.value(
                f"getelementptr i8, {REF} {self.object()}, "
                "<2 x i64> <i64 8, i64 16>"
            )
            self.collect()
            lane = self.value(
                f"extractelement {VECTOR} {vector}, i64 {self.number(1)}"
            )
            self.digest(self.value(f"load {REF}, {REF} {lane}"))
        else:
            self.digest(
                self.value(
                    f"extractelement {VECTOR} "
                    f"{self.load('%vector', VECTOR)}, i64 {self.number(1)}"
                )
            )

    def set_up_memory(self):
        self.store("zeroinitializer", "%memory", f"[2 x {PAIR}]")

    def cell(self):
        return self.value(
            f"getelementptr {PAIR}, ptr %memory, i64 {self.number(1)}, "
            f"i32 {self.pick([0, 2])}"
        )

    def write_memory(self):
        self.store(self.any(), self.cell())

    def read_memory(self):
        self.mix(self.value(f"call i64 @collect_and_load(ptr {self.cell()})"))

    def set_up_jump(self):
        self.store("0", "%buffer", "i64")

    def jump(self):
        first, again = self.fresh(), self.fresh()
        result = self.value("call i32 @_setjmp(ptr %buffer) returns_twice")
        self.emit(
            f"br i1 {self.value(f'icmp eq i32 {result}, 0')}, "
            f"label %{first}, label %{again}"
        )
        self.label(first)
        new = self.new()
        self.collect()
        self.emit(f"call CC void @jump(ptr %state, {REF} {new}, ptr %buffer)")
        self.emit("unreachable")
        self.label(again)

    # Endings of block number `here`.

    def ahead(self, here):
        return f"%b{min(here + self.random.randint(1, 3), self.blocks)}"

    def anywhere(self, here):
        first, last = max(here - 12, 0), min(here + 6, self.blocks)
        return f"%b{self.random.randint(first, last)}"

    def spend(self):
        fuel = self.load("%fuel", "i64")
        self.store(self.value(f"sub i64 {fuel}, 1"), "%fuel", "i64")
        return self.value(f"icmp sgt i64 {fuel}, 0")

    def weights(self):
        return self.pick(["", ""] + [", !prof " + text for text in WEIGHTS])

    def branch(self, here):
        taken = self.value(f"and i1 {self.coin()}, {self.spend()}")
        self.emit(
            f"br i1 {taken}, label {self.anywhere(here)}, "
            f"label {self.ahead(here)}{self.weights()}"
        )

    def switch(self, here):
        choice = self.value(
            f"select i1 {self.spend()}, i64 {self.number(2)}, i64 3"
        )
        cases = " ".join(
            f"i64 {i}, label {self.anywhere(here)}" for i in range(3)
        )
        self.emit(f"switch i64 {choice}, label {self.ahead(here)} [{cases}]")

    def computed_goto(self, here):
        targets = [self.anywhere(here), self.ahead(here)]
        back, on = (
            f"ptr blockaddress(@{self.name}, {block})" for block in targets
        )
        address = self.value(f"select i1 {self.spend()}, {back}, {on}")
        self.emit(
            f"indirectbr ptr {address}, "
            f"[label {targets[0]}, label {targets[1]}]"
        )

    def slow_path(self, here):
        slow = self.fresh()
        self.emit(
            f"br i1 {self.coin()}, label %{slow}, label %b{here + 1}, "
            f"!prof {WEIGHTS[0]}"
        )
        self.label(slow)
        self.allocate()
        self.emit(f"br label %b{here + 1}")

    def leave_early(self, here):
        leave = self.fresh()
        rare = self.value(f"icmp eq i64 {self.number(3)}, 0")
        self.emit(
            f"br i1 {rare}, label %{leave}, label %b{here + 1}{self.weights()}"
        )
        self.label(leave)
        self.leave()

    def invoke(self, here):
        """All the invokes of one block share a landing pad."""
        pad = self.fresh()
        for _ in range(self.random.randint(1, 2)):
            normal = self.fresh()
            result = self.value(
                f"invoke CC {REF} @risk(ptr %state, {REF} {self.any()}, "
                f"i64 {self.number(1)}) to label %{normal} unwind label %{pad}"
            )
            self.label(normal)
            self.set_value(result)
        self.emit(f"br label {self.ahead(here)}")
        self.label(pad)
        caught = self.value("landingpad { ptr, i32 } catch ptr null")
        exception = self.value(f"extractvalue {{ ptr, i32 }} {caught}, 0")
        self.emit(f"call ptr @__cxa_begin_catch(ptr {exception})")
        self.emit("call void @__cxa_end_catch()")
        self.emit(f"br label {self.ahead(here)}")

    def leave(self):
        for _ in range(self.random.randint(0, 3)):
            self.observe()
        result = self.load("%sum", "i64")
        if self.random.random() < 0.3:
            result = self.value(
                f"musttail call CC i64 @finish({STATE}, "
                f"{REF} {self.any()}, i64 {result})"
            )
        self.emit(f"ret i64 {result}")

    def variables(self):
        variables = dict.fromkeys(
            self.objects + self.values + ["%d0", "%d1"], REF
        )
        return variables | {
            "%sum": "i64",
            "%fuel": "i64",
            "%pair": PAIR,
            "%vector": VECTOR,
            "%memory": f"[2 x {PAIR}]",
            "%buffer": "[64 x i64]",
        }

    def text(self):
        self.label("entry")
        for name, type_ in self.variables().items():
            self.emit(f"{name} = alloca {type_}")
        if self.gcroot:
            for name in self.objects + self.values:
                self.emit(f"call void @llvm.gcroot(ptr {name}, ptr null)")
        self.store("%seed", "%sum", "i64")
        self.store("20", "%fuel", "i64")
        for name in self.objects:
            self.store("%argument", name)
        for name in self.values:
            self.store(
                self.pick(["null", "%argument", f"inttoptr (i64 9 to {REF})"]),
                name,
            )
        for setup in self.setups:
            setup()
        self.emit("br label %b0")

        for here in range(self.blocks):
            self.label(f"b{here}")
            for _ in range(self.random.randint(0, 3)):
                self.pick(self.actions)()
            self.pick(self.endings)(here)
        self.label(f"b{self.blocks}")
        self.leave()
        head = (
            f"define CC i64 @{self.name}({STATE}, {REF} %argument, i64 %seed) "
            "noinline GC personality ptr @__gxx_personality_v0 {"
        )
        return "\n".join([head, *self.lines, "}", ""])


def runner(names):
    """A main that prints each function's result on a line, for two seeds."""
    table = ", ".join(f"ptr @{name}" for name in names)
    return f"""
@programs = constant [{len(names)} x ptr] [{table}]

define internal i64 @run({STATE}, ptr %program, i64 %seed) GC {{
  %argument = call {REF} @allocate(i64 7)
  %result = call CC i64 %program(ptr %state, {REF} %argument, i64 %seed)
  ret i64 %result
}}

define i32 @main() {{
entry:
  %state = call ptr @get_state()
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr ptr, ptr @programs, i64 %index
  %program = load ptr, ptr %place
  %first = call i64 @run(ptr %state, ptr %program, i64 1)
  call void @reset()
  %second = call i64 @run(ptr %state, ptr %program, i64 %first)
  call void @reset()
  call void @print(i64 %second)
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, {len(names)}
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}}
"""


def module(functions):
    bodies = "".join(function.text() for function in functions)
    return PRELUDE + bodies + runner([function.name for function in functions])
