//===- InferLibrary.cpp - What the library's methods give and yield -------===//

#include "MRuby/Analysis/Inference.h"

using namespace llvm;

namespace holdfast::mruby {

Prediction Inference::instantiate(const ClassInfo &Class, const Call &C) {
  if (&Class == Model.core("Array")) {
    Prediction Elements = C.argument(1);
    Elements.add(elements(C.argument(0)));
    Elements.add(yield(C.Block, {{type::Int}}));
    return container(type::Array, Elements);
  }
  if (&Class == Model.core("Hash")) {
    Prediction Hash = container(type::Hash, C.argument(0));
    store(Hash, yield(C.Block, {Hash, keys(Hash)}));
    return Hash;
  }
  if (&Class == Model.core("Proc"))
    return C.Block;
  if (&Class == Model.core("String"))
    return {type::String};
  if (Class.IsCore) {
    escape(C.Block);
    return &Class == Model.core("Object") ? Prediction::of(instance(Class))
                                          : Prediction{type::Object};
  }

  Prediction Object = Prediction::of(instance(Class));
  for (const ClassInfo *Above = &Class; Above; Above = Above->Super)
    for (auto [Index, Member] : enumerate(Above->Members))
      write(variable(Above, Member), C.argument(Index));
  if (const MethodInfo *Initialize = Class.lookup("initialize");
      Initialize && !Initialize->IsCore)
    invoke(*Initialize, Object, C);
  return Object;
}

Prediction Inference::describe(ArrayRef<Source> Sources,
                               const Prediction &Receiver, const Call &C,
                               const Prediction &BlockResult) {
  Prediction Result;
  for (Source Each : Sources)
    Result.add(describe(Each, Receiver, C, BlockResult));
  return Result;
}

Prediction Inference::describe(Source From, const Prediction &Receiver,
                               const Call &C, const Prediction &BlockResult) {
  using namespace source;
  auto Get = [&](auto... Sources) {
    return describe(ArrayRef<Source>{Sources...}, Receiver, C, BlockResult);
  };
  size_t Count = C.Arguments.size();
  bool HasBlock = C.Block.Kinds != type::Nil || C.Block.IsUnknown;
  bool HasRange = C.argument(0).Kinds & type::Range;
  switch (From) {
  case Nothing:
    return {};
  case Int:
    return {type::Int};
  case Float:
    return {type::Float};
  case Bool:
    return {type::Bool};
  case String:
    return {type::String};
  case Symbol:
    return {type::Symbol};
  case Nil:
    return {type::Nil};
  case source::Receiver:
    return Receiver;
  case FirstArgument:
    return C.argument(0);
  case SecondArgument:
    return C.argument(1);
  case LastArgument:
    return C.argument(Count ? Count - 1 : 0);
  case AnyArgument: {
    Prediction All = C.argument(0);
    for (const Prediction &Argument : C.Arguments)
      All.add(Argument);
    return All;
  }
  case source::Arithmetic:
    return Count ? arithmetic(Receiver, C.argument(0)) : Receiver;
  case StepCounter:
    return arithmetic(Receiver, Get(Int, AnyArgument));
  case Rounded:
    return Count ? Receiver : Get(Int);
  case RandomNumber:
    return Get(Count ? Int : Float);
  case Item:
    return Receiver.Kinds == type::Hash ? tuple({Get(Key), Get(Element)}, 1)
                                        : Get(Element);
  case Element:
    return elements(Receiver);
  case Key:
    return keys(Receiver);
  case ArgumentElement:
    return elements(C.argument(0));
  case source::BlockResult:
    return BlockResult;
  case FlatBlockResult:
    return BlockResult.Kinds & type::Array ? elements(BlockResult)
                                           : BlockResult;
  case ItemArray:
    return container(type::Array, Get(Item), {}, 2);
  case ZippedPair:
    return tuple({Get(Element), Get(ArgumentElement)}, 2);
  case Indexed:
    return Get(Count > 1 || HasRange ? ItemArray : Element);
  case ElementOrArray:
    return Get(Count ? ItemArray : Element);
  case AssignedElement:
    return Count > 2 || HasRange ? elements(Get(LastArgument))
                                 : Get(LastArgument);
  case Sum:
    return Get(Int, HasBlock ? source::BlockResult : Item, FirstArgument);
  case Accumulator: {
    Cell &Held = variable(At, "");
    write(Held,
          Get(Count && HasBlock ? FirstArgument : Item, source::BlockResult));
    return read(Held);
  }
  }
  llvm_unreachable("unknown source");
}

Prediction Inference::follow(const CoreMethod &Method,
                             const Prediction &Receiver, const Call &C) {
  SmallVector<Prediction> Yielded;
  for (Source Each : Method.Yields)
    Yielded.push_back(describe(Each, Receiver, C, {}));
  Prediction BlockResult = yield(C.Block, Yielded);
  for (Source Each : Method.Stores)
    store(Receiver, describe(Each, Receiver, C, BlockResult));
  if (Receiver.Kinds == type::Hash && !Method.Stores.empty())
    for (AbstractObject *Hash : Receiver.Objects)
      write(Hash->Keys, Method.Stores.front() == source::SecondArgument
                            ? C.argument(0)
                            : keys(C.argument(0)));
  Prediction Result = describe(Method.Gives, Receiver, C, BlockResult);

  if (Method.Iterates && C.Block.Kinds == type::Nil && !C.Block.IsUnknown)
    return {type::Object};
  if (!Method.Container)
    return Result;
  return container(Method.Container, Result,
                   Method.Container == type::Hash ? Prediction::unknown()
                                                  : Prediction());
}

/// A method that the table says nothing of, which is judged by its name.
Prediction Inference::callUnknown(const Call &C) {
  escape(C.Block);
  for (const Prediction &Argument : C.Arguments)
    escape(Argument);
  if (C.Name.ends_with("_eval") || C.Name.ends_with("_exec") ||
      C.Name.starts_with("define_"))
    for (const AbstractObject *Block : C.Block.Objects)
      if (Block->Closure)
        write(cellsOf(*Block->Closure).Parameters[0], Prediction::unknown());
  if (C.Name.ends_with("?"))
    return {type::Bool};
  Prediction Result = Prediction::unknown();
  if (is_contained({"&", "|", "^", "%"}, C.Name))
    Result.Kinds = C.argument(0).Kinds & type::Int;
  return Result;
}

Prediction Inference::callLibrary(const Prediction &Receiver, const Call &C) {
  const ClassInfo *Class =
      Receiver.Objects.empty() ? nullptr : Receiver.Objects.front()->Class;
  const ClassInfo *Module = Class ? Class->Attached : nullptr;
  if (Module && C.Name == "new")
    return instantiate(*Module, C);
  if (Module && Module == Model.core("Math"))
    return {type::Float};
  if (Class && C.Name == "class" && Class->Singleton)
    return Prediction::of(instance(*Class->Singleton));
  if (Receiver.Kinds == type::Proc &&
      is_contained({"call", "[]", "yield", "==="}, C.Name))
    return callBlock(Receiver, C);
  if (C.Name == "lambda" || C.Name == "proc") {
    for (const AbstractObject *T : C.Block.Objects)
      if (T->Closure)
        write(cellsOf(*T->Closure).Result,
              read(cellsOf(*T->Closure).LambdaResult));
    return C.Block;
  }

  const CoreMethod *Found = CoreMethod::predict(
      C.Name, Receiver.Kinds ? Receiver.Kinds : Type(type::Object));
  // Numbers are the likely receivers of names that only they have.
  if (!Found && Receiver.IsUnknown &&
      is_contained({"to_i", "to_f", "times", "upto", "downto", ">>"}, C.Name))
    Found = CoreMethod::predict(C.Name, type::Int);
  if (!Found && Receiver.IsUnknown &&
      is_contained({"size", "length", "getbyte", "ord"}, C.Name))
    Found = CoreMethod::predict(C.Name, type::String);
  return Found ? follow(*Found, Receiver, C) : callUnknown(C);
}

} // namespace holdfast::mruby
