"""Writes Ruby that tries every builtin of core_methods.def.

    fast_paths.py boundaries DEF   each on every pairing of boundary values
    fast_paths.py usual DEF        each many times on its usual operands

A builtin that has no row here is an error.
"""

import re
import sys

# The first of each kind is the usual one. Each use makes its value anew.
VALUES = {
    "int": ["3", "0", "1", "-1", "-4", "10", "11", "62", "63", "64", "127",
            "128", "256", "2**31", "2**53 + 1", "4611686018427387903",
            "-4611686018427387904"],
    "small": ["1", "0", "-1", "2", "3", "4", "10", "11", "12", "-12", "-13",
              "25"],
    "float": ["2.5", "0.0", "-0.0", "-2.5", "3.0", "1e300", "1e-300",
              "2.0**62", "-(2.0**62)", "Float::INFINITY", "Float::NAN"],
    "string": ['"abc"', '""', '"a"', '"c"', r'"\xc3\xa9a"', r'"\xff\0"',
               '"a" * 23', '"a" * 24', '"ab" * 40', '"abc".freeze',
               '("abc" * 20)[3, 50]', 'Text.new("abc")', 'Twin.new("abc")'],
    "symbol": [":size", ":a", ":puts", ":a_long_name_for_a_symbol", ':""'],
    "array": ["[1, 2, 3]", "[]", "[nil]", "(1..10).to_a", "(1..11).to_a",
              "(1..21).to_a", "(1..30).to_a[2, 25]", "[1, 2].freeze",
              "List.new(2, 7)", "(1..30).to_a.tap(&:shift)"],
    # On an Array that shares its elements, rotate! corrupts 3.1's heap.
    "unshared": ["[1, 2, 3]", "[]", "[nil]", "(1..10).to_a", "(1..21).to_a",
                 "[1, 2].freeze", "List.new(2, 7)"],
    "roomy": ["[]", "[1]", "[1, 2, 3]", "(1..20).to_a.tap(&:pop)",
              "[1].freeze", "(1..30).to_a[2, 25]"],
    "strings": ['["a", "b"]', "[]", '[""]', '["a", 1]', '["a", ["b"]]',
                '[Text.new("t")]'],
    "hash": ["{ 3 => 1, a: 2 }", "{}", "Hash.new(5)",
             "Hash.new { |_, k| [k] }", "{ 3 => 1 }.freeze", "numbered(16)",
             "numbered(17)", "numbered(24)",
             "numbered(30).tap { |h| h.delete(0) }",
             "numbered(5).tap { |h| h.delete(1) }", '{ "abc" => 1, 3.0 => 2 }',
             "Table.new"],
    "range": ["(1..5)", "(1...3)", "(3..3)", "(5..1)", "(1..)", "(1.0..3.5)",
              "(0..2**53)"],
    "slice": ["(1..2)", "(0...0)", "(1..-1)", "(-2..)", "(..1)", "(3..1)",
              "(3..9)", "(4..9)", "(-9..1)", "(1...-1)", "(2..25)",
              "(1.0..2.0)", "(0..4611686018427387903)"],
    "numbers": ["[1, 258]", "[-1, 2**32 + 5]", "[]", "[7]", "[1, 2, 3]",
                "[1.5, 2]", "[1, nil]", "[1.5, -0.1]", "[1e300, -0.0]",
                "[-(2**62), 2**62 - 1]", "(1..16).to_a", "(1..17).to_a"],
    "bytes": [r'"\1\2\3\4" * 4', '""', '"a"', r'"\xff" * 8', r'"\xff\xfe" * 9',
              r'"\x80\0\0\0\0\0\0\x80"', r'"\x3f\xf8\0\0\0\0\0\0"',
              r'"\x7f\xc0\0\0" * 2', r'"\0" * 17', r'"\x40\0\0\0\0\0\0\0"'],
    "nested": ["[1, [2, [nil]], []]", "[]", "[[[[[1]]]]]", "[[1] * 64]",
               "[[1] * 64, 2]", "List.new(2, [7])", "[List.new(2, 7)]",
               "[1, 2].freeze"],
    "unsorted": ["[3, 1, 2, 1]", "[]", "[2, 1].freeze", "[2.5, -1.0, 1e300]",
                 "[0.0, -0.0, 0.0, -0.0]", "[1, Float::NAN, 0]", "[2, 1.5, 1]",
                 '["b", "", "ab", "a"]', '[1, "a"]', "[2**53 + 1, 2**53]",
                 '[[2, "a"], [1, "b"], [1, "a"]]', "[[1, 2], [1], []]",
                 '[[1, "a"], [1, 2], [0, 0]]', "[[1], [1.0], [0]]",
                 "(0..99).map { |n| n * 37 % 41 }.dup",
                 '(0..40).map { |n| (n < 20 ? String : Text).new("a") }'],
    "template": ['"Cn"', '"vV"', '"N"', '"C"', '""', '"C*"', '"n2"', '"Cc"',
                 '"C C"', '"C" * 9', '"c2"', '"s>S<"', '"sS"', '"l>L"', '"l*"',
                 '"Q>q<"', '"q>Q"', '"gG"', '"eE"', '"G*"', '"C0"', '"C16"',
                 '"C>"', '"s<>"', '"C2*"', '"C*C"', '"s2>"', '"a*"'],
    "struct": ["Pair.new(1, :a)", "Pair.new(1, :b)", 'Pair.new(1.0, "a")',
               'Pair.new(1, "a")', "Pair.new([1], nil)", "Other.new(1, :a)",
               "Pair.new(1, :a).extend(Comparable)", "Pair.new(Float::NAN)"],
    "variable": [":@a", ":@b", '"@a"', ":a", ":@@a"],
    "module": ["Integer", "String", "Array", "Hash", "Float", "Comparable",
               "Text", "Twin", "Object", "Text.singleton_class"],
    "object": ["Plain.new", "Plain.new.extend(Comparable)", "Plain",
               "Plain.new.fill", "Plain.new.fill.freeze"],
    "nil": ["nil"],
    "true": ["true"],
    "false": ["false"],
    "math": ["Math"],
    "main": ["self"],
    "any": ["3", "2.5", "3.0", "nil", "false", ":a", '"abc"',
            'Twin.new("abc")', "[1]", "{}", "(1..2)", "Plain.new",
            "4611686018427387904"],
}

# For each builtin, the kinds of its receiver and arguments, in each way that
# it is called. One with none is only recognised, and other tests cover it.
SHAPES = {
    "SEND INSTANCE_EVAL METHOD_MISSING BLOCK_GIVEN GLOBAL_VARIABLES "
    "CLASS_EVAL REMOVE_METHOD ALLOCATE INSTANCE_NEW STRUCT_INITIALIZE "
    "METHOD_CALL FIBER_RESUME FIBER_YIELD FIBER_TRANSFER HASH_DEFAULT "
    "ARRAY_COPY STRING_COPY "
    "SYMBOL_COMPARE RESPOND_TO_MISSING PUBLIC_SEND METHOD_BIND_CALL OBJECT_ID "
    "OBJECT_HASH UPDATE_HASH IS_RECURSIVE OBJECT_COPY ARRAY_COMPARE": [],
    "NOT IS_NIL CLASS FREEZE IS_FROZEN": ["any"],
    "GET_IVAR": ["object variable", "int variable"],
    "SET_IVAR": ["object variable nil"],
    "INITIALIZE": ["object"],
    "SAME": ["object any"],
    "CASE_EQUAL": ["symbol symbol", "int int"],
    "IS_A INSTANCE_OF": ["any module", "string module"],
    "DUP": ["array", "string"],
    "RESPOND_TO": ["array symbol"],
    "NIL_IS_NIL": ["nil"],
    "TRUE_AND TRUE_OR": ["true any"],
    "FALSE_AND FALSE_OR": ["false any"],
    "TO_FLOAT": ["main float", "main int"],
    "MODULE_CASE_EQUAL": ["module any"],
    "TO_INT INTEGER_INVERT INTEGER_TO_I INTEGER_TO_F INTEGER_TO_S INTEGER_CHR "
    "INTEGER_INFINITE INTEGER_EVEN INTEGER_ODD INTEGER_FLOOR "
    "INTEGER_HASH": ["int"],
    "NUMBER_EQL": ["int int", "float float"],
    "INTEGER_EQUAL INTEGER_COMPARE INTEGER_MODULO INTEGER_AND INTEGER_OR "
    "INTEGER_XOR INTEGER_ADD INTEGER_MULTIPLY INTEGER_DIVMOD": ["int int"],
    "INTEGER_LEFT INTEGER_RIGHT INTEGER_POWER": ["int small"],
    "INTEGER_STEP_COUNTER": ["small small small"],
    "INTEGER_STEP_START": ["small small"],
    "FLOAT_COMPARE FLOAT_POWER": ["float float", "float int"],
    "FLOAT_ABS FLOAT_TO_F FLOAT_TO_I FLOAT_FLOOR FLOAT_CEIL "
    "FLOAT_IS_NAN": ["float"],
    "MATH_SQRT MATH_SIN MATH_COS MATH_EXP MATH_ATAN MATH_LOG MATH_TAN "
    "MATH_TANH": ["math float", "math int"],
    "MATH_ATAN2 MATH_HYPOT": ["math float float", "math int small"],
    "SYMBOL_TO_S": ["symbol"],
    "ARRAY_SIZE ARRAY_EMPTY ARRAY_POP ARRAY_SHIFT ARRAY_REVERSE "
    "ARRAY_SVALUE ARRAY_CLEAR ARRAY_COMPACT": ["array"],
    "ARRAY_FIRST ARRAY_LAST": ["array", "array small"],
    "ARRAY_UNSHIFT": ["roomy any"],
    "ARRAY_FLATTEN": ["nested"],
    "ARRAY_INDEX ARRAY_NORMALIZE_INDEX": ["array small"],
    "ARRAY_FETCH": ["array small nil true"],
    "ARRAY_GET": ["array small", "array small small", "array slice"],
    "ARRAY_PLUS ARRAY_EQUAL ARRAY_EQL": ["array array", "strings strings"],
    "ARRAY_CONCAT": ["array array"],
    "ARRAY_INITIALIZE": ["array small", "array small string"],
    "ARRAY_SET": ["array small nil", "array small small strings"],
    "ARRAY_PUSH": ["array any"],
    "ARRAY_JOIN": ["strings", "strings string"],
    "ARRAY_ROTATE": ["unshared", "unshared small"],
    "HASH_EMPTY HASH_KEYS HASH_VALUES HASH_SIZE": ["hash"],
    "HASH_GET HASH_HAS_KEY": ["hash int", "hash string"],
    "HASH_SET": ["hash int nil", "hash string nil"],
    "STRING_SIZE STRING_BYTESIZE STRING_EMPTY STRING_ORD STRING_TO_S "
    "STRING_TO_SYM STRING_HASH STRING_BYTES": ["string"],
    "STRING_EQUAL STRING_COMPARE STRING_STARTS_WITH STRING_ENDS_WITH "
    "STRING_INCLUDE STRING_EQL": ["string string"],
    "STRING_APPEND": ["string string", "string int"],
    "STRING_GETBYTE STRING_TIMES": ["string small"],
    "STRING_GET": ["string small small", "string small", "string slice"],
    "STRING_BYTESLICE STRING_SETBYTE": ["string small small"],
    "ARRAY_SORT": ["unsorted"],
    "ARRAY_PACK": ["numbers template"],
    "STRING_UNPACK STRING_UNPACK_ONE": ["bytes template", "string template"],
    "STRUCT_EQUAL": ["struct struct"],
    "STRUCT_GET": ["struct small"],
    "RANGE_BEGIN RANGE_END RANGE_EXCLUSIVE": ["range"],
    "RANGE_COVER RANGE_INCLUDE": ["range int"],
}

# With a huge argument, these would take all memory.
SIZED = ("*", "[]=", "<<", ">>", "**", "initialize")
# Only the library's own methods call these, or only some libraries have them.
UNUSUAL = {"INITIALIZE", "TO_INT", "INTEGER_STEP_COUNTER", "INTEGER_INFINITE",
           "ARRAY_INITIALIZE", "NUMBER_EQL", "INTEGER_EVEN", "INTEGER_ODD",
           "ARRAY_EQUAL", "ARRAY_EQL", "ARRAY_SORT", "ARRAY_COMPACT",
           "ARRAY_FLATTEN", "ARRAY_INDEX", "ARRAY_NORMALIZE_INDEX",
           "INTEGER_STEP_START"}
# Those that are fast only where a character is a byte.
BYTEWISE = {"STRING_SIZE", "STRING_GET", "STRING_BYTESLICE", "DUP",
            "ARRAY_PACK"}

PRELUDE = r"""
class Text < String; end
Twin = String.dup
class List < Array; end
Pair = Struct.new(:a, :b)
Other = Struct.new(:a, :b)
class Table < Hash; def default(key = nil) = :own; end
class Plain
  def inspect = "plain #{@a} #{@b}"
  alias to_s inspect
  def fill = tap { @a = 1 }
end
def numbered(size) = (0...size).each_with_object({}) { |i, h| h[i] = i }
def show(value) = value.is_a?(Float) ? "%.17g" % value : value.inspect
# The block makes its operands from their indices, and puts them in $operands.
def report(name, indices)
  result = yield(indices)
  answer = "#{show(result)} #{result.class} #{result.frozen?}"
  answer << " itself" if result.equal?($operands[0])
rescue StandardError => error
  answer = "#{error.class} #{error.message}"
ensure
  puts "#{name} #{indices} #{answer} #{$operands.map { |each| show(each) }}"
end
def pairings(name, *counts, &block)
  first, *others = counts.map { |count| (0...count).to_a }
  first.product(*others).each { |indices| report(name, indices, &block) }
end
"""


def calls(definitions):
    shapes = {name: ways for names, ways in SHAPES.items()
              for name in names.split()}
    row = r'(?m)^BUILTIN\((\w+), "\S+",\s+"([^ "]+)'
    for builtin, name in re.findall(row, definitions):
        for shape in shapes[builtin]:
            yield builtin, name, shape.split()


def call(name, operands):
    """A send, and not the instruction that some names have."""
    receiver, *arguments = operands
    if name in ("==", "[]", "[]=", "+", "*", "initialize", "Float"):
        return f"{receiver}.__send__({', '.join([f':{name}', *arguments])})"
    return f"{receiver}.{name}({', '.join(arguments)})"


def forms(name, operands):
    yield call(name, operands)
    receiver, *arguments = operands
    if name == "[]":
        yield f"{receiver}[{', '.join(arguments)}]"
    if name == "[]=":
        yield f"{receiver}[{', '.join(arguments[:-1])}] = {arguments[-1]}"
    if name in ("==", "+", "*"):
        yield f"{receiver} {name} {arguments[0]}"


def boundaries(definitions):
    print(PRELUDE)
    for kind, values in VALUES.items():
        print(f"def make_{kind}(index)\n  case index")
        for index, value in enumerate(values[:-1]):
            print(f"  when {index} then {value}")
        print("  when -1 then " + values[0] if len(values) == 1 else "",
              f"\n  else {values[-1]}\n  end\nend")
    for _, name, kinds in calls(definitions):
        # An argument of the expected kind, and then one of any kind.
        variants = [kinds]
        if len(kinds) > 1 and kinds[1] != "any" and name not in SIZED:
            variants.append([kinds[0], "any", *kinds[2:]])
        for variant in variants:
            operands = [f"v{place}" for place in range(len(variant))]
            counts = ", ".join(str(len(VALUES[kind])) for kind in variant)
            for form in forms(name, operands):
                print(f'pairings("{form} {variant}", {counts}) do |indices|')
                for place, kind in enumerate(variant):
                    print(f"  v{place} = make_{kind}(indices[{place}])")
                print(f"  $operands = [{', '.join(operands)}]\n  {form}\nend")


def usual(definitions):
    print(PRELUDE)
    for builtin, name, kinds in calls(definitions):
        if builtin in UNUSUAL or len(kinds) == 4:
            continue
        operands = [f"({VALUES[kind][0]})" for kind in kinds]
        bytewise = builtin in BYTEWISE and kinds[0] != "array"
        print(f"def usual_{builtin.lower()}_{'_'.join(kinds)}",
              f"1000.times {{ $result = {call(name, operands)} }}", "end",
              f"usual_{builtin.lower()}_{'_'.join(kinds)}"
              + (r' if "\xc3\xa9".size == 2' if bytewise else ""), sep="\n")


if __name__ == "__main__":
    with open(sys.argv[2]) as table:
        {"boundaries": boundaries, "usual": usual}[sys.argv[1]](table.read())
