# Some VMs index the core classes without a send, and some of those stop when
# the method is redefined.
def read(list, table, text)
  [list[1], list[0], table[:a], text[1], text[0], [7, 8][1], {b: 2}[:b]]
end

def write(list, table, text)
  list[0] = 5
  table[:a] = 6
  text[0] = "z"
  [list.first, table.values, text]
end

def show
  seen = []
  2.times do
    seen << read([1, 2], {a: 3}, "xy") << write([1, 2], {a: 3}, "xy".dup)
    yield
  end
  seen
end

def redefine(kind)
  kind.define_method(:[]) { |*| :read }
  kind.define_method(:[]=) { |*| :written }
end

def copy(kind, get, set, from_get, from_set)
  kind.alias_method(get, from_get)
  kind.alias_method(set, from_set)
end

def each_kind
  yield Array
  yield Hash
  yield String
end

each_kind { |kind| copy(kind, :old_get, :old_set, :[], :[]=) }
redefined = show { each_kind { |kind| redefine(kind) } }
restored = show { each_kind { |kind| copy(kind, :[], :[]=, :old_get, :old_set) } }
p redefined, restored
