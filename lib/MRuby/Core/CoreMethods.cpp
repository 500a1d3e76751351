//===- CoreMethods.cpp - The table of core methods, for the compiler ------===//

#include "MRuby/Core/CoreMethods.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include <deque>

using namespace llvm;

namespace holdfast::mruby {

namespace {
/// Each clause is a call, which fills in a part of the row.
struct RowReader {
  CoreMethod &Row;

  RowReader gives(Type Container, ArrayRef<Source> Sources) {
    Row.Container = Container;
    Row.Gives.assign(Sources);
    return *this;
  }
  RowReader yields(ArrayRef<Source> Sources) {
    Row.Yields.assign(Sources);
    return *this;
  }
  RowReader stores(ArrayRef<Source> Sources) {
    Row.Stores.assign(Sources);
    return *this;
  }
  RowReader iterates() {
    Row.Iterates = true;
    return *this;
  }
  RowReader intrinsic(Applies When) {
    Row.Inline = When;
    return *this;
  }
  RowReader takes(ArrayRef<Type> Types) {
    Row.Takes.assign(Types);
    return *this;
  }
};

struct Table {
  Table() {
    readRows();
    readIntrinsics();
  }
  void readRows();
  void readIntrinsics();
  RowReader builtin(hf_builtin Which) { return {*Builtins[Which]}; }
  RowReader add(StringRef Owner, StringRef Names, hf_builtin Builtin);

  static const Table &get() {
    static const Table Rows;
    return Rows;
  }

  std::deque<CoreMethod> Rows;
  CoreMethod *Builtins[HF_BUILTIN_COUNT];
  StringMap<SmallVector<const CoreMethod *, 2>> ByName;
};
} // namespace

RowReader Table::add(StringRef Owner, StringRef Names, hf_builtin Builtin) {
  CoreMethod &Row = Rows.emplace_back(CoreMethod{Owner, Names, Builtin});
  if (Builtin != HF_BUILTIN_COUNT)
    Builtins[Builtin] = &Row;
  for (StringRef Name : split(Names, ' '))
    ByName[Name].push_back(&Row);
  return {Row};
}

// A clause is a part of an expression, which parentheses would break.
// NOLINTBEGIN(bugprone-macro-parentheses)
void Table::readRows() {
  using namespace source;
#define METHODS(Owner, Names, Clauses)                                         \
  add(Owner, Names, HF_BUILTIN_COUNT) Clauses;
#define BUILTIN(Id, Owner, Names, Clauses)                                     \
  add(Owner, Names, HF_BUILTIN_##Id) Clauses;
#define GIVES(...) .gives(type::None, {__VA_ARGS__})
#define GIVES_ARRAY_OF(...) .gives(type::Array, {__VA_ARGS__})
#define GIVES_HASH_OF(...) .gives(type::Hash, {__VA_ARGS__})
#define YIELDS(...) .yields({__VA_ARGS__})
#define STORES(...) .stores({__VA_ARGS__})
#define ITERATES .iterates()
#include "abi/core_methods.def"
}

void Table::readIntrinsics() {
  using namespace type;
#define BUILTIN(Id, Owner, Names, Clauses) builtin(HF_BUILTIN_##Id) Clauses;
#define INTRINSIC(Function, When) .intrinsic(Applies::When)
#define TAKES(...) .takes({__VA_ARGS__})
#include "abi/core_methods.def"
}
// NOLINTEND(bugprone-macro-parentheses)

const CoreMethod &CoreMethod::of(hf_builtin Which) {
  return *Table::get().Builtins[Which];
}

ArrayRef<const CoreMethod *> CoreMethod::named(StringRef Name) {
  const auto &ByName = Table::get().ByName;
  auto Found = ByName.find(Name);
  if (Found == ByName.end())
    return {};
  return Found->second;
}

Type CoreMethod::receiver() const {
  if (is_contained({"BasicObject", "Kernel", "Object"}, Owner))
    return type::Any;
  if (Owner == "Numeric")
    return type::Number;
  if (Owner == "Enumerable")
    return type::Array | type::Hash | type::Range;
  for (Type Kind = 1; Kind != type::Object; Kind <<= 1)
    if (Owner == type::className(Kind))
      return Kind;
  return type::Object;
}

/// The row for the fewest kinds is the nearest ancestor's.
const CoreMethod *CoreMethod::predict(StringRef Name, Type Receiver) {
  const CoreMethod *Nearest = nullptr;
  for (const CoreMethod *Row : named(Name))
    if (!Row->Gives.empty() && (Row->receiver() & Receiver) &&
        (!Nearest || type::isSubset(Row->receiver(), Nearest->receiver())))
      Nearest = Row;
  return Nearest;
}

} // namespace holdfast::mruby
