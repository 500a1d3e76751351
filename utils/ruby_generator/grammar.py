"""The forms that a generated program is made of.

A word between backquotes is a hole, which `Writer` fills. The name of a kind
gives an expression of that kind; with a capital, one that is fit to store.

    num     an Integer, until a late statement puts an impostor in its place
    wide    an Integer near the limits of boxing and of overflow
    float, str, list (of nums), table (of nums), obj, proc, fiber, cond
    rank    a Comparable

Every form keeps these rules, so that programs end and have one right answer:

- What is stored is small: a Num is reduced, a Str or a List is cut short, and
  a list grows only up to a fixed size.
- A wide is never compared, since mruby 3.1 compares boxed integers by address.
  Nor does it, or the result of rounding a float, become a num unreduced.
- A removal of a method is followed by a definition, which flushes the cache.
- A `def` within `eval` shares no variable's name with the code around it,
  since mruby 3.1 would take the two for one.
- Visibility changes only in a class that has a method, or mruby 4.0 crashes.
- Nothing shows an address, or asks what has been freed.
"""

CLASSES = ["Base", "Sub", "Other", "Record"]

# How an expression is made fit to store.
STORED = {"num": "(`num` % 1009)", "str": "`str`[0, 40]",
          "list": "`list`.first(6)"}

# Holes that are filled with one of a few words.
WORDS = {
    "small": "0 1 2 3 4".split(),
    "digit": "1 2 3 5 7 8".split(),
    "index": "0 0 1 2 -1 -2 5 -9".split(),
    "key": ':p :q :r "s" 1'.split(),
    "class": ["Base", *CLASSES],
    "field": ["a", "b"],
    "constant": ["K0", "K1"],
    "order": "< <= > >= == !=".split(),
    "sign": "+ -".split(),
    "operator": "+ - * /".split(),
    "visibility": "private private protected public".split(),
    "hidden": ":+ :[] :b= :link=".split(),
    "error": "Trouble Mishap ArgumentError StopIteration".split(),
    "caught": ["StandardError", "StandardError", "Trouble", "Mishap",
               "TypeError, NoMethodError", "*[RangeError, Trouble]"],
    "impostor": ["2.5", "2.5", "-0.0", "7.0", "1e18", "(0.0 / 0.0)",
                 "(1.0 / 0.0)", "nil", "true", ":name", "Odd.new", "Odd.new"],
}

# Expressions that hold no other, apart from literals.
ATOMS = {
    "num": ["`small`", "`digit`", "(-`digit`)", "255", "1000", "`constant`",
            "$round"],
    "wide": ["4611686018427387890", "(-4611686018427387890)", "2147483640",
             "9223372036854775790", "(-9223372036854775790)", "3037000490",
             "(1 << 50)", "(-9223372036854775807 - 1)"],
    "float": ["0.1", "0.5", "1.5", "(-2.25)", "3.141592653589793", "0.0",
              "(-0.0)", "1.0e300", "1.0e-310", "9007199254740993.0"],
    "str": ['""', '"ab"', '"12"', '"long enough to need its own buffer"'],
    "list": ["[]", "[`digit`]", "[3, 1, 2]", "[5, `small`, 9, `digit`, 2]"],
    "table": ["({})", "({ p: `digit`, q: `small` })", "Hash.new(`small`)"],
    "obj": ["`class`.new(`small`, `digit`, nil)"],
    "proc": ["proc { |n| n }", ":abs.to_proc"],
    "fiber": ["Fiber.new { |n| loop { n = pause(n) } }"],
    "rank": ["Rank.new(`small`)"],
    "cond": ["`late`", "($round % 2 == 0)", "($round % 3 != 1)"],
}

# `each:PARAMETERS:RESULT:BREAK` is a block that is called many times, `once:`
# one that is called once. The three parts are kinds, and may be empty.
EXPRESSIONS = {
    "num": [
        "(`num` `sign` `num`)", "(`num` `sign` `digit`)", "(`num` + `num`)",
        "(`num` * `num` % 1009)", "(`num` / `digit`)", "(`num` / -`digit`)",
        "(`num` % -`digit`)", "(`num` / (`tick` - `moment`))",
        "(`num` % (`tick` - `moment`))", "(-(`num`))", "`num`.abs",
        "(`num` & 255)", "((`num` ^ `num`) & 1023)", "((`num` | 9) % 1009)",
        "((`num` << `index`) % 1009)", "((`num` >> `digit`) % 1009)",
        "(`Num` ** 2 % 1009)", "(`num`.divmod(`digit`)[`small` % 2] % 1009)",
        "((`num` <=> `num`) || 2)", "`num`.clamp(-5, 90)",
        "[`num`, `num`].max", "[`num`, `num`, `num`].min",
        "(`wide` % 1009)", "(`float`.floor % 1009)", "(`float`.to_i % 1009)",
        "(`float`.round % 1009)", "(`late` ? `impostor` : `num`)",
        "(`cond` ? `num` : `num`)", "((`cond` && `num`) || `num`)",
        "(`cond` ? `num` : `float` % 64)",
        # Given a bare local, mrbc loses the value of a store to an upvar.
        "(`var:num` = `Num` * 1)",
        "(`var:num` + (`var:num` = `Num` * 1) - `var:num`)",
        "`str`.size", "(`str`.getbyte(`index`) || 0)", "`list`.size",
        "(`list`[`index`] || 0)", "(`list`[`num`] || 1)",
        "(`list`.first || 0)", "(`list`.last || 0)", "(`list`.pop || 0)",
        "(`list`.shift || 0)", "(`list`.index(`num`) || -1)",
        "(`list`.max || 0)", "`list`.inject(0, :+)",
        "(`table`[`key`] || 0)", "`table`.size",
        "`table`.fetch(`key`) `once::num:num`",
        "(`table`.delete(`key`) || 0)",
        "`obj`.`field`", "`obj`.`field`", "`obj`[`small`]",
        "(`obj`.link&.a || 0)", "`obj`.ghost(`num`, *`list`)",
        "`obj`.send(:`field`)", "(`obj`.instance_variable_get(:@a) || 0)",
        "`obj`.instance_eval `inside`", "`class`::`constant`",
        "`call:num`", "`call:num`", "`call:num`", "`call:num`",
        "`yield`", "`yield`", "`super:num`", "`pause`",
        "`callee:proc`.call(`Num`)", "`callee:proc`[`Num`]",
        "(`held:fiber`.alive? ? `held:fiber`.resume(`Num`) : 0)",
        "`list`.inject(`small`) `each:num,num:num:num`",
        "`list`.count `each:num:cond:num`",
        "(`list`.find `each:num:cond:num` || 0)",
        "(`list`.min_by `each:num:num:num` || 0)",
        "`digit`.times `each:num::num`", "`Num`.then `once:num:num:num`",
        "descend(`digit`) `once:num:num:num`",
        "(`Num` rescue `Num`)",
        "(`rank` <=> `rank` || 2)", "[`rank`, `rank`, `rank`].max.number",
        "`rank`.clamp(Rank.new(0), Rank.new(90)).number",
        "binding.local_variable_get(:`local:num`)", "peek(:`local:num`) {}",
        "within('`local:num` + 1') {}", "disguised('`local:num`')",
        "send('EVAL'.downcase, '`local:obj`').a",
        "`obj`.public_send(:`field`)",
        "`host`.same(`num`)", "`host`.call(`obj`, :`field`)",
        "`host`.pass(`Num`) `once:num:num:num`",
        "`host`.variable(:`local:num`)", "`host`.variable(:`local:obj`).b",
        "`host`.call(`list`, :count) `each:num:cond:num`",
        "(case `num`\nwhen 0, 1 then `num`\nwhen 2..9 then `num`\n"
        "when Float then `num`\nelse `num`\nend)",
        "(case `obj`\nwhen Sub then `num`\nwhen Base, Record then `num`\n"
        "else `num`\nend)",
        "(case [:p, :q, \"ab\", nil][`tick` % 5]\nwhen :p then `num`\n"
        "when :q, nil then `num`\nwhen \"ab\" then `num`\nelse 0\nend)",
    ],
    "wide": [
        "(`wide` `sign` `tick`)", "(`wide` `sign` `num`)", "(`wide` + 9)",
        "(`wide` * `tick`)", "(`wide` `operator` `wide`)", "(`wide` / -1)",
        "(`wide` << `tick`)", "(`wide` >> `digit`)", "(`wide` ^ `tick`)",
        "(0 - `wide`)",
    ],
    "float": [
        "(`float` `operator` `float`)", "(`float` `operator` `num`)",
        "(`float` * `float` + `float`)", "(`tick` `operator` `float`)",
        "(`float` % `digit`)", "`num`.to_f", "`wide`.to_f", "(-(`float`))",
        "`float`.abs", "Math.sqrt(`float`.abs)", "Math.sin(`float`)",
        "(`float` ** 2)", "(`cond` ? `float` : `float`)", "`call:float`",
        "`list`.inject(0.1) `each:float,num:float:float`", "`super:float`",
    ],
    "str": [
        "(`str` + `str`)", "\"<#{`num`}|#{`Str`}>\"", "\"#{`float`}\"",
        "`num`.to_s", "`wide`.to_s", "(`Str` * `small`)", "`str`.dup",
        "`str`.upcase", "`str`.reverse", "(`str`[`index`] || \"-\")",
        "(`str`[1..-2] || \"\")", "`list`.join(\",\")", "\"#{`obj`}\"",
        "(`cond` ? `str` : `str`)", "`call:str`", "`super:str`",
        "[`str`, `str`][`tick` % 2]", "`str`.tap `once:str::str`",
    ],
    "list": [
        "[`Num`, `Num`]", "[`Num`, `Num`, `Num`, `Num`]", "[*`List`, `Num`]",
        "(`List` + `List`)", "`list`.dup", "`list`.reverse", "`list`.sort",
        "(`list`[1, 3] || [])", "(0..`small`).to_a", "`table`.values",
        "`list`.map `each:num:num:list`", "`list`.map `each:num:num:list`",
        "`list`.select `each:num:cond:list`",
        "`list`.reject `each:num:cond:list`",
        "`list`.sort_by `each:num:num:list`",
        "`list`.sort `each:num,num:num:list`",
        "`list`.each_with_index.map `each:num,num:num:list`",
        "(1..`small`).map `each:num:num:list`",
        "Array.new(`small`) `each:num:num:list`",
        "`list`.map(&`callee:proc`)", "`list`.map(&:abs)",
        "[`obj`, `obj`].map(&:`field`)", "`call:list`", "`super:list`",
        "(`cond` ? `list` : `list`)",
    ],
    "table": [
        "({ p: `Num`, `key` => `Num` })", "`table`.merge(r: `Num`)",
        "`table`.dup", "`table`.transform_values `each:num:num:table`",
    ],
    "obj": [
        "`class`.new(`Num`, `Num`, nil)", "Base.new(`Num`, `Num`, nil)",
        "`class`.new(`Num`, `small`, `obj`)", "(`obj` + `obj`)",
        "(`obj`.link || `obj`)", "`obj`.dup", "(`late` ? `obj` : `obj`)",
        "[Base, Sub, Other, Record][`tick` % 4].new(`Num`, 1, nil)",
        "(`late` ? `class` : Base).new(`Num`, 2, nil)",
        "[`obj`, `obj`][`tick` % 2]", "`obj`.tap `once:obj::obj`",
        "`call:obj`", "`super:obj`", "`obj`.clone", "`obj`.clone.extend(Late)",
        "`class`.new(`Num`, 3, nil).extend(Late)", "`host`.same(`obj`)",
        "`obj`.dup.tap { |copy| def copy.b = `digit` }",
        "Class.new(`class`).new(`Num`, 4, nil)",
    ],
    "proc": ["proc `closure:proc`", "lambda `closure:lambda`",
             "Proc.new `closure:proc`", "(`late` ? `proc` : `proc`)",
             "`call:proc`"],
    "fiber": ["Fiber.new `closure:fiber`"],
    "rank": ["Rank.new(`Num`)", "Rank.new(`small`, `small`)"],
    "cond": [
        "(`num` `order` `num`)", "(`num` `order` `num`)",
        "(`float` `order` `float`)", "(`num` `order` `float`)",
        "(`num` % `digit` == 0)", "(`cond` && `cond`)", "(`cond` || `cond`)",
        "(!`cond`)", "`num`.nil?", "`num`.zero?", "`num`.is_a?(Integer)",
        "`num`.eql?(`num`)", "(`num` == :name)", "(1...50).include?(`num`)",
        "(`str` `order` `str`)", "`str`.equal?(`str`)", "`list`.empty?",
        "(`list` == `list`)", "`list`.include?(`num`)", "`table`.key?(`key`)",
        "`obj`.equal?(`obj`)", "`obj`.is_a?(`class`)", "(`class` === `obj`)",
        "`obj`.link.nil?", "`obj`.respond_to?(:added)", "block_given?",
        "(`rank` `order` `rank`)", "`rank`.between?(`rank`, `rank`)",
        "`host`.running?(:`name`, `obj`)",
        "`list`.any? `each:num:cond:cond`", "`list`.all? `each:num:cond:cond`",
    ],
}

# Within a form, `var:KIND`, `held:KIND`, `new:KIND` and `temp` each stay one
# variable. A `new` one is visible to the statements that follow the form.
ASSIGNMENTS = [
    "`new:num` = `Num`", "`new:float` = `float`", "`new:str` = `Str`",
    "`new:list` = `List`", "`new:obj` = `obj`", "`new:obj` = `obj`",
    "`new:table` = `table`", "`new:proc` = `proc`",
    "`new:num`, *`new:list` = `Num`, *`List`",
    "`var:num` = (`var:num` * 3 + `num`) % 1009",
    "`var:num` = (`var:num` * 5 + `num`) % 1009",
    "`var:num` = (`var:num` - `call:num`) % 1009",
    "`var:num` = `Num`", "`var:num` `sign`= `digit`", "`var:num` ||= `Num`",
    "`var:float` = `float`", "`var:float` `operator`= `float`",
    "`var:wide` = `wide`", "`var:wide` `sign`= `digit`", "`var:wide` *= 3",
    "`var:str` = `Str`", "`var:list` = `List`", "`var:obj` = `obj`",
    "`var:table` = `table`", "`var:proc` = `proc`",
    "`var:num`, `held:obj`.a = `held:obj`.a, `var:num`",
    "`var:obj`, $obj = $obj, `var:obj`",
    "poke(:`assignable:num`, `Num`) {}",
    "`host`.variable(:`assignable:num`, `Num`)",
]

MUTATIONS = [
    "`obj`.`field` = `Num`", "`held:obj`.`field` += 1", "`obj`.link = `obj`",
    "`held:list` << `Num` if `held:list`.size < 7",
    "`held:list`.unshift(`Num`) if `held:list`.size < 7",
    "`held:list`[`small` % (`held:list`.size + 1)] = `Num`",
    "`held:list`.replace(`List`)", "`held:list`.reverse!",
    "`held:list`.map! `each:num:num:list`", "`table`[`key`] = `Num`",
    "`held:str` << `Str` if `held:str`.size < 60", "`held:str`.upcase!",
    "`held:str`.replace(`Str`)",
    # What a local holds loses its other owners, and the collector runs.
    "`new:obj` = `held:obj`.link || `obj`\n`held:obj`.link = nil\n`collect`",
    "`new:str` = $str\n$str = `Str`\n`collect`",
    "`new:list` = $list\n$list = `List`\n`collect`",
    "`temp` = [`obj`, `Str`]\n`new:obj`, `new:str` = `temp`\n`temp`.clear\n"
    "`collect`",
    "`temp` = { k: `obj` }\n`new:obj` = `temp`[:k]\n`temp`.delete(:k)\n"
    "`collect`",
]

CONTROL = [
    "if `cond`\n  `body`\nend", "if `cond`\n  `body`\nelse\n  `body`\nend",
    "if `late`\n  `body`\nend",
    "`small`.times `each:num::num`", "`list`.each `each:num::list`",
    "`list`.each `each:num::list`", "`list`.each_index `each:num::list`",
    "`list`.each_with_index `each:num,num::list`",
    "`list`.reverse_each `each:num::list`",
    "`list`.each_slice(2) `each:list::list`",
    "[`obj`, `obj`, `obj`].each `each:obj::list`",
    "[[`Num`, `obj`], [`Num`, `obj`]].each `each:num,obj::list`",
    "(1..`small`).each `each:num::num`", "1.upto(`small`) `each:num::num`",
    "3.downto(`small`) `each:num::num`", "0.step(9, 4) `each:num::num`",
    "0.0.step(1.0, 0.4) `each:float::num`",
    "`table`.each_value `each:num::table`",
    "`str`[0, 3].each_char `each:str::str`",
    "`temp` = 0\nwhile `temp` < `small`\n  `temp` += 1\n  `loop`\nend",
    "`temp` = 4\nuntil (`temp` -= 1) < 0\n  `loop`\nend",
    "`temp` = 0\nloop do\n  break if (`temp` += 1) > 3\n  `loop`\nend",
    "for `temp` in 0..`small`\n  `loop`\nend",
    "`temp` = `List`.each\nloop do\n  `var:num` = `temp`.next\nend",
    "`break` if `cond`", "`break` if `late`", "`next` if `cond`",
    "`return` if `cond`", "`return` if `late`",
    "`call:`", "`call:`", "`call:`", "`yield`", "`pause`",
    "begin\n  `body`\n  raise `error` if `cond`\nrescue `caught`\n  `body`\n"
    "end",
    "begin\n  `body`\nrescue `caught` => `temp`\n  note(`temp`, `any`)\n"
    "else\n  `body`\nend",
    "begin\n  `body`\nensure\n  `body`\nend",
    "begin\n  `body`\n  `break` if `cond`\nensure\n  `body`\nend",
    "begin\n  `return` if `cond`\n  `body`\nensure\n  `body`\nend",
    "begin\n  `call:`\nrescue => `temp`\n  trace(`temp`.backtrace)\n"
    "  raise `temp` if `late`\nend",
    "`temp` = 0\nbegin\n  `body`\n  raise Mishap, `Str` if `temp` < 1\n"
    "rescue Trouble\n  retry if (`temp` += 1) < 3\nend",
]

OBSERVATIONS = ["note(`any`)", "note(`any`, `any`)", "note(`any`) if `late`",
                "trace(caller(0)) if `now`"]

# What breaks a compiler's assumptions after they have held for a while.
SURPRISES = [
    "`var:num` = `impostor` if `now`", "`var:num` = `float` % 9 if `now`",
    "`held:obj`.`field` = `impostor` if `now`",
    "`held:list`[0] = `impostor` if `now`",
    "$obj = `held:obj` if `now`", "$obj.link = `held:obj` if `now`",
    "$list = `held:list` if `now`", "$str = `held:str` if `now`",
    "$table = `held:table` if `now`", "$proc = `proc` if `now`",
    "$proc = proc { `var:num` = (`var:num` + 1) % 1009 } if `now`",
    "$proc = proc { (`held:obj`.a += 1) % 1009 } if `now`",
    "raise `error`, `Str` if `now`", "`held:list`.clear if `now`",
    "`held:obj`.freeze if `now`", "`held:list`.freeze if `now`",
    "`held:str`.freeze if `now`", "`held:table`.default = 5 if `now`",
    "`held:obj`.instance_variable_set(:@late, `Str`) if `now`",
    "`held:obj`.remove_instance_variable(:@b) if `now`",
    "eval('`var:num` = `digit`') if `now`",
    "note(eval('`held:obj`')) if `now`",
    "binding.local_variable_set(:`assignable:num`, `impostor`) if `now`",
    "poke(:`assignable:obj`, `obj`) {} if `now`",
    "disguised('`assignable:num` = `digit`') if `now`",
    "`host`.set(`class`, :`constant`, `Num`) if `now`",
    "Object.const_set(:`constant`, `Num`) if `now`",
    "`class`.const_set(:`constant`, 0.5) if `now`",
    "GC.generational_mode = `tick` % 2 == 0 if `now`",
]

# Each may run many times, to the same effect. $spy makes a new core method
# visible without changing what it does.
REDEFINITIONS = [
    "`class`.class_eval do\n  `method`\nend",
    "Base.class_eval do\n  `method`\nend",
    "eval(%q~class `class`\n  `method`\nend~)",
    "`held:obj`.singleton_class.class_eval do\n  `method`\nend",
    "`class`.`define_method`", "`function`", "eval(%q~`function`~)",
    "`held:obj`.extend(Late)", "`class`.prepend(Late)", "Sub.include(Late)",
    "Sub.class_eval do\n"
    "  instance_methods(false).each { |name| remove_method(name) }\n"
    "  def added = 1\nend",
    "Base.class_eval { def a = (@a + 1) % 1009 }",
    "Other.class_eval { attr_reader :a }",
    "Base.class_eval { alias_method :a, :b }",
    "Base.class_eval { define_method(:b=) { |value| @a = value } }",
    "Sub.class_eval { def initialize(a, b, link) = super(b, a, link) }",
    "def Sub.new(a, b, link) = Other.new(a, b, link)",
    "def Base.===(other) = false",
    "`held:obj`.define_singleton_method(:`field`) { `digit` }",
    "class << `held:obj`\n  def link = nil\nend",
    "def (`held:obj`).added = 1\n"
    "`held:obj`.singleton_class.send(:`visibility`, `hidden`)",
    "`class`.send(:`visibility`, `hidden`)",
    "Shape.send(:`visibility`, :`name`)",
    "`class`.send(:define_method, :`field`) { `digit` }",
    "Object.send(:define_method, :pause) { |value| Fiber.yield(value + 1) }",
    "`host`.define(`class`, :`field`, `digit`)",
    "`host`.define(`held:obj`.singleton_class, :`field`, `digit`)",
    "Rank.class_eval { def <=>(other) = other.number <=> number }",
    "def (`held:list`).each\n  yield 7\n  self\nend",
    "def (`held:list`).[](index) = 4", "def (`held:table`).[](key) = 6",
    "Integer.class_eval do\n  def times\n    i = -1\n    $spy += 1\n"
    "    yield i while (i += 1) < self\n    self\n  end\nend",
    "eval(%q~class Array\n  def each\n"
    "    return to_enum(:each) unless block_given?\n    at = -1\n"
    "    $spy += 1\n    yield self[at] while (at += 1) < size\n    self\n"
    "  end\nend~)",
    *(f"{owner}.class_eval do\n"
      f"  alias_method :plain_{i}, :{name} unless method_defined?(:plain_{i})"
      f"\n  define_method(:{name}) do |*rest, &block|\n    $spy += 1\n"
      f"    plain_{i}(*rest, &block)\n  end\nend"
      for i, (owner, name) in enumerate(word.split("#") for word in """
          Integer#% Integer#& Integer#abs Integer#=== Integer#to_f Float#floor
          Array#size Array#first Array#<< Array#map Array#[] Hash#[]=
          String#size String#+ Range#each""".split())),
]

# The groups of statements, and how often each comes on average.
STATEMENTS = [
    (ASSIGNMENTS, 8), (MUTATIONS, 3), (CONTROL, 8), (OBSERVATIONS, 1),
    (SURPRISES, 2), (["if `now`\n  `redefinition`\nend"], 1),
]

COLLECTIONS = ["GC.start if `late`", "`Str` * 2", "Array.new(3) { [`Num`] }"]

# The loop that drives a scene; `rounds` is how often it goes round.
DRIVERS = [
    "{rounds}.times do |i|\n  {body}\nend",
    "(0...{rounds}).each do |i|\n  {body}\nend",
    "(0...{rounds}).to_a.each do |i|\n  {body}\nend",
    "i = -1\nwhile (i += 1) < {rounds}\n  {body}\nend",
    "i = -1\nwhile (i += 1) < {rounds}\n  {body}\nend",
    "i = -1\nloop do\n  break if (i += 1) == {rounds}\n  {body}\nend",
]
