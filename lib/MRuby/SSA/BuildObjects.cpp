//===- BuildObjects.cpp - Literals, and objects that are not yet allocated
//-===//
//
// A new object starts out virtual: the builder keeps its fields, and frame
// states say how to make it. It is allocated on the paths where it is first
// passed to real code, stored, or merged with another value.
//
//===----------------------------------------------------------------------===//

#include "MRuby/SSA/Builder.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace holdfast::mruby {

/// Counts objects towards the next collection, once in each block.
void Builder::spare(unsigned Objects) {
  if (!S || !Context.CountsSpared)
    return;
  auto Earlier = find_if(reverse(S.At->Nodes), [](const Node *N) {
    return N->Operation == Op::Spare;
  });
  if (Earlier == S.At->Nodes.rend())
    add(Op::Spare, type::None, {}, Objects);
  else
    (*Earlier)->Number += Objects;
}

/// The inlined frames get their callinfos if there has to be a collection.
Site &Builder::allocationSite() {
  Site &Where = site();
  Where.Flags = isProtected() ? HF_SITE_PROTECTED : 0;
  if (Top->Caller)
    G.FramesNeeded = std::max(G.FramesNeeded, Top->F.Depth + 2);
  return Where;
}

/// Lets a handler have the error of an allocation that has just been added.
Node *Builder::mayRunOut(Node *Allocation) {
  if (!S || !(Allocation->Where->Flags & HF_SITE_PROTECTED))
    return Allocation;
  FrameState &During = frameState(
      Top->F.Body ? liveSlots(*Top, Top->F.Body->flow().liveBefore(*Top->At))
                  : Top->CallerLive,
      Allocation->Where->PC);
  During.Reasons = HF_EXIT_CALL;
  Allocation->State = &During;
  return Allocation;
}

Node *Builder::makeVirtual(Type Ty, VirtualObject Object) {
  // A block may need an environment too.
  spare(Object.Kind == HF_VIRTUAL_OBJECT ? 1 + HF_SPARED_BY_NEW
        : Object.isClosure()             ? 2
                                         : 1);
  Object.Identity = create(Op::Virtual, Ty);
  return S.Objects.emplace_back(std::move(Object)).Identity;
}

VirtualObject *Builder::virtualOf(const Node *Value, hf_virtual_kind Kind) {
  VirtualObject *Object = Value->isVirtual() ? S.find(Value) : nullptr;
  return Object && Object->Kind == Kind ? Object : nullptr;
}

std::pair<Node *, Node *> Builder::literalBytes(const VirtualObject &String) {
  return {add(Op::LiteralBytes, type::None, {},
              String.Body->literalAddress(String.Detail)),
          integer(String.Body->Source.Literals[String.Detail].Text.size())};
}

Node *Builder::allocate(const VirtualObject &Object) {
  Site &Where = allocationSite();
  Where.Names = Object.Names;
  switch (Object.Kind) {
  case HF_VIRTUAL_OBJECT: {
    SmallVector<Node *> Inputs{add(Op::AddressOf, type::None, Object.Class)};
    append_range(Inputs, Object.Fields);
    return add(Op::NewObject, type::Object, Inputs, Where);
  }
  case HF_VIRTUAL_ARRAY:
    return add(Op::NewArray, type::Array, Object.Fields, Where);
  case HF_VIRTUAL_HASH:
    return add(Op::NewHash, type::Hash, Object.Fields, Where);
  case HF_VIRTUAL_RANGE:
    return runtime(RuntimeFunction::NewRange, type::Range,
                   {Object.Fields[0], Object.Fields[1], integer(Object.Detail)},
                   &Where);
  case HF_VIRTUAL_STRING: {
    auto [Bytes, Length] = literalBytes(Object);
    return runtime(RuntimeFunction::NewString, type::String, {Bytes, Length},
                   &Where);
  }
  default:
    return allocateClosure(Object, Where);
  }
}

/// The value as something that real code can be given.
Node *Builder::real(Node *Value) {
  if (!Value->isVirtual())
    return Value;
  for (auto [Identity, Made] : S.Allocated)
    if (Identity == Value)
      return Made;
  VirtualObject *Found = S.find(Value);
  if (!Found)
    return nil(); // Nothing reaches here.

  // Only an ivar can close a cycle, so an object that is in one is made empty.
  VirtualObject Object = *Found;
  S.Objects.erase(Found);
  bool IsInCycle =
      Object.Kind == HF_VIRTUAL_OBJECT && reaches(Object.Fields, Value);
  VirtualObject Initial = Object;
  if (IsInCycle)
    fill(Initial.Fields, nil());
  else if (reaches(Object.Fields, Value))
    return breakCycle(std::move(Object));

  Node *Made = mayRunOut(allocate(Initial));
  Made->Hint = Value->Hint;
  replace(S, Value, Made);
  S.Allocated.push_back({Value, Made});
  if (IsInCycle)
    for (auto [Name, Field] : zip(Object.Names, Object.Fields)) {
      Node *Stored = real(Field);
      add(Op::StoreVariable, type::None,
          {addNamed(Op::IvarAddress, Made, Name), Stored, Made});
    }
  return Made;
}

/// Whether \p Target is among the values, or inside the virtual ones.
bool Builder::reaches(ArrayRef<Node *> Values, const Node *Target) {
  SmallSetVector<const Node *, 8> Seen(Values.begin(), Values.end());
  for (size_t Index = 0; Index != Seen.size(); ++Index)
    if (const VirtualObject *Object =
            Seen[Index]->isVirtual() ? S.find(Seen[Index]) : nullptr)
      Seen.insert_range(Object->Fields);
  return Seen.contains(Target);
}

/// Allocates a container that is in a cycle by starting from an object in it.
Node *Builder::breakCycle(VirtualObject Container) {
  Node *Identity = Container.Identity;
  S.Objects.push_back(std::move(Container));
  for (const VirtualObject &Object : S.Objects)
    if (Object.Kind == HF_VIRTUAL_OBJECT && reaches(Object.Fields, Identity)) {
      real(Object.Identity);
      break;
    }
  return real(Identity);
}

/// A block can be allocated once it is known in advance that it may be, so that
/// its variables are on the stack all along.
Node *Builder::allocateClosure(const VirtualObject &Closure, Site &Where) {
  Place Made = Closures.lookup(Closure.Identity).first;
  MustRestart |= Decided.RealBlocks.insert(Made).second;
  // Only a real call marks, when it returns, that its block can no longer
  // break.
  bool MustBeCalled = Closure.Body->contains({Opcode::Break});
  for (const Activation *A = Top; A; A = A->Caller)
    MustBeCalled |= A->Closure == Closure.Identity;
  if (MustBeCalled)
    MustRestart |= Decided.CalledBlocks.insert(Made).second;
  // Only the function's own frame can have an environment.
  if (Closure.Home->Caller) {
    MustRestart = true;
    auto [Call, Block] = Makers.lookup(Closure.Home);
    if (!Block) {
      Decided.RealCalls.insert(Call);
    } else {
      Decided.RealBlocks.insert(Closures.lookup(Block).first);
      Decided.CalledBlocks.insert(Closures.lookup(Block).first);
    }
  }
  remark("the block is allocated, since it is passed to a call that is not "
         "inlined");
  Where.Callee = Closure.Body;
  mayRunOut(runtime(RuntimeFunction::NewEnvironment, type::None, {}, &Where));
  return runtime(RuntimeFunction::NewBlock, type::Proc,
                 integer(Closure.Kind == HF_VIRTUAL_LAMBDA), &Where);
}

/// A placeholder stands in the callinfo of an inlined block, and knows nothing
/// of the classes or the method around it.
static bool needsOwnProc(const Code &Body) {
  return Body.IsOpen || !hasFunction(Body, false) ||
         Body.contains({Opcode::GetClassVariable, Opcode::SetClassVariable,
                        Opcode::Super, Opcode::Method, Opcode::Execute});
}

Node *Builder::makeClosure(const Instruction &I) {
  const Code &Body = *Top->F.Body->Children[I.B];
  Node *Closure = makeVirtual(
      type::Proc,
      {nullptr, I.Op == Opcode::Lambda ? HF_VIRTUAL_LAMBDA : HF_VIRTUAL_BLOCK,
       nullptr, &Body, &Top->F});
  Closures[Closure] = {here(), 0};
  bool IsInlinable =
      Context.Inlines && !needsOwnProc(Body) &&
      !Decided.CalledBlocks.contains(here()) &&
      !(Context.IsFallback && !Top->Caller && !Body.Children.empty());
  return IsInlinable ? Closure : real(Closure);
}

Node *Builder::makeArray(ArrayRef<Node *> Elements) {
  // Every frame state would repeat a long one.
  const size_t LongestVirtual = 16;
  if (Elements.size() > Facts.LongestArray)
    exit(HF_EXIT_ERROR);
  if (Elements.size() > LongestVirtual)
    return mayRunOut(
        add(Op::NewArray, type::Array, Elements, allocationSite()));
  VirtualObject Array{nullptr, HF_VIRTUAL_ARRAY};
  append_range(Array.Fields, Elements);
  return makeVirtual(type::Array, std::move(Array));
}

/// Takes keys and values from slots, and adds them to \p Into or a new Hash.
Node *Builder::makeHash(unsigned FirstSlot, unsigned Pairs, Node *Into) {
  VirtualObject Hash{nullptr, HF_VIRTUAL_HASH};
  SmallVector<Node *> Values;
  for (unsigned Index = 0; Index != 2 * Pairs; ++Index)
    Values.push_back(read(FirstSlot - Top->F.Base + Index));
  for (unsigned Index = 0; Index != 2 * Pairs; Index += 2)
    if (Node *Key = Values[Index];
        Key->Operation == Op::Symbol && !Hash.field(Key->Name)) {
      Hash.Names.push_back(Key->Name);
      Hash.Fields.push_back(Values[Index + 1]);
    }
  if (!Into && Hash.Names.size() == Pairs && Pairs <= HF_SMALL_HASH)
    return makeVirtual(type::Hash, std::move(Hash));

  // Hashing a key may run Ruby, which must find the later values allocated.
  for (Node *&Value : Values)
    Value = real(Value);
  if (!Into)
    Into = operate(HF_OP_HASH_NEW, type::Hash, integer(Pairs));
  for (unsigned Index = 0; Index != 2 * Pairs; Index += 2)
    Into = operate(HF_OP_HASH_SET, type::Hash,
                   {Into, Values[Index], Values[Index + 1]});
  return Into;
}

Node *Builder::makeRange(const Instruction &I) {
  bool IsExclusive = I.Op == Opcode::ExclusiveRange;
  Prediction Begin = hint(read(I.A)), End = hint(read(I.A + 1));
  auto IsInt = [](const Prediction &P) {
    return (P.Kinds & ~type::Nil) == type::Int;
  };
  if (!IsInt(Begin) || !IsInt(End) || Begin.IsUnknown || End.IsUnknown)
    return operate(HF_OP_RANGE, type::Range,
                   {read(I.A), read(I.A + 1), boolean(IsExclusive)});
  Attempts Certainly{true};
  VirtualObject Range{nullptr, HF_VIRTUAL_RANGE, nullptr,
                      nullptr, nullptr,          IsExclusive};
  for (unsigned Register : {I.A, I.A + 1})
    Range.Fields.push_back(require(Certainly, read(Register), type::Int));
  return makeVirtual(type::Range, std::move(Range));
}

/// Appends what splatting \p Right gives to \p Left, which is nil or an Array
/// that nothing else refers to.
Node *Builder::concatArrays(Node *Left, Node *Right) {
  const VirtualObject *Front = virtualOf(Left, HF_VIRTUAL_ARRAY);
  const VirtualObject *Back = virtualOf(Right, HF_VIRTUAL_ARRAY);
  if (Back && (Front || Left->is(type::Nil))) {
    SmallVector<Node *> Elements(Front ? ArrayRef(Front->Fields)
                                       : ArrayRef<Node *>());
    append_range(Elements, Back->Fields);
    return makeArray(Elements);
  }
  if (Back && Back->Fields.empty())
    return Left;
  if (Left->is(type::Nil))
    return operate(HF_OP_SPLAT, type::Array, Right);
  Attempts Certainly{true};
  return operate(HF_OP_ARRAY_CONCAT, type::Array,
                 {require(Certainly, Left, type::Array), Right});
}

/// What the analysis has for a container's elements, if anything.
const Prediction *Builder::elementHint(const Node *Container) {
  Prediction Of = hint(Container);
  if (!Container->Hint || Container->Hint->IsUnknown || Of.Things.empty())
    return nullptr;
  Prediction &Result = G.Hints.emplace_back();
  for (const Thing *T : Of.Things)
    Result.add(T->Elements.Value);
  return Result.empty() ? nullptr : &Result;
}

Node *Builder::arrayLength(Node *Array) {
  const VirtualObject *Known = virtualOf(Array, HF_VIRTUAL_ARRAY);
  return Known ? integer(Known->Fields.size())
               : add(Op::ArrayLength, type::Int, Array);
}

Node *Builder::arrayGet(Node *Array, Node *Index) {
  const VirtualObject *Known = virtualOf(Array, HF_VIRTUAL_ARRAY);
  if (Known && Index->isConstant()) {
    int64_t Size = Known->Fields.size(), At = Index->Number >> 1;
    return At < -Size || At >= Size ? nil()
                                    : Known->Fields[At < 0 ? At + Size : At];
  }
  Node *Element = add(Op::ArrayGet, type::Any, {Array, Index});
  // The program's own instructions have sharper predictions.
  if (Top->F.Body->isCore())
    Element->Hint = elementHint(Array);
  return Element;
}

/// One target of a multiple assignment.
Node *Builder::destructure(Node *Value, unsigned Index) {
  if (guess(Value) == type::Array) {
    Attempts Certainly{true};
    Value = require(Certainly, Value, type::Array);
  }
  return choose(
      hasType(Value, type::Array), Likelihood::Even,
      [&] { return arrayGet(Value, integer(Index)); },
      [&] { return Index ? nil() : Value; });
}

/// The rest, and the targets after it, of a multiple assignment.
void Builder::splitArray(const Instruction &I) {
  Node *Array = operate(HF_OP_ARRAY_COPY, type::Array, read(I.A));
  Node *Rest = operate(HF_OP_ARRAY_REST, type::Array,
                       {Array, integer(I.B), integer(I.C)});
  Node *Length = arrayLength(Rest);
  SmallVector<Node *> Values{Rest};
  for (unsigned Index = 0; Index != I.C; ++Index)
    Values.push_back(arrayGet(
        Array, add(Op::AddInt, type::Int, {Length, integer(I.B + Index)})));
  for (auto [Index, Value] : enumerate(Values))
    write(I.A + Index, Value);
}

Node *Builder::appendString(Node *String, Node *Part) {
  String = real(String);
  if (const VirtualObject *Literal = virtualOf(Part, HF_VIRTUAL_STRING)) {
    auto [Bytes, Length] = literalBytes(*Literal);
    if (Length != integer(0))
      guard(runtime(RuntimeFunction::AppendLiteral, type::Bool,
                    {String, Bytes, Length}),
            HF_EXIT_STORE);
    return String;
  }
  Part = real(Part);
  Node *Done =
      guess(Part) & (type::String | type::Symbol | type::Int)
          ? runtime(RuntimeFunction::AppendString, type::Bool, {String, Part})
          : boolean(false);
  choose(
      Done, Likelihood::Likely, [&] { return nil(); },
      [&] {
        operate(HF_OP_STRING_APPEND, type::String, {String, Part});
        return nil();
      });
  return String;
}

} // namespace holdfast::mruby
