//===- Literals.cpp - The numbers and objects that instructions make ------===//

#include "MRuby/Build/Literals.h"
#include "MRuby/Build/Arithmetic.h"

using namespace llvm;

namespace holdfast::mruby {

Node *Literals::makeNumber(const Literal &L) {
  if (L.Kind == Literal::Float) {
    auto Number = bit_cast<double>(L.Bits);
    Node *Value = Ops.floating(Number);
    // One that is on the heap is a new object each time.
    return B.VM.mayNeedHeap(Number)
               ? Arithmetic(Ops).newFloat(Op::MultiplyFloat,
                                          {Value, Ops.floating(1)})
               : Value;
  }
  if (L.Kind == Literal::BigInteger ||
      (L.Kind == Literal::Digits && !B.VM.HasBigIntegers)) {
    Ops.exit(HF_EXIT_ERROR);
    return nullptr;
  }
  if (isIntN(B.VM.IntBits, L.Bits))
    return Ops.integer(L.Bits);
  return Runtime.operate(
      HF_OP_INTEGER, type::Object,
      {Ops.integer(Hi_32(L.Bits)), Ops.integer(Lo_32(L.Bits))});
}

Node *Literals::makeString(unsigned Index) {
  VirtualObject String{nullptr, HF_VIRTUAL_STRING};
  String.Body = &B.body();
  String.Literal = Index;
  Ops.guard(Ops.boolean(String.text().size() <= B.VM.LongestString),
            HF_EXIT_ERROR);
  return Objects.make(type::String, std::move(String));
}

Node *Literals::appendString(Node *String, Node *Part) {
  String = Ops.materialise(String);
  if (auto Literal = Ops.literalBytes(Part)) {
    auto [Bytes, Length] = *Literal;
    if (Length != Ops.integer(0))
      Ops.guard(Ops.add(Op::AppendLiteral, type::Bool, {String, Bytes, Length}),
                HF_EXIT_STORE);
    return String;
  }
  Part = Ops.materialise(Part);
  Node *Done = guess(Part) & (type::String | type::Symbol | type::Int)
                   ? Ops.add(Op::AppendString, type::Bool, {String, Part})
                   : Ops.boolean(false);
  Ops.choose(
      Done, Likelihood::Likely, [&] { return Ops.nil(); },
      [&] {
        Runtime.operate(HF_OP_STRING_APPEND, type::String, {String, Part});
        return Ops.nil();
      });
  return String;
}

/// A placeholder stands in the callinfo of an inlined block, and knows nothing
/// of the classes or the method around it.
static bool needsOwnProc(const Code &Body) {
  return Body.IsOpen || !Body.hasFunction() ||
         Body.contains({Opcode::Super, Opcode::Method, Opcode::Execute});
}

/// With its blocks.
static size_t countInstructions(const Code &Body) {
  size_t Count = Body.Source.Instructions.size();
  for (const Code *Child : Body.Children)
    Count += countInstructions(*Child);
  return Count;
}

Node *Literals::makeClosure(const Instruction &I) {
  const Code &Body = *B.body().Children[I.B];
  Node *Closure = Objects.makeClosure(
      I.Op == Opcode::Lambda ? HF_VIRTUAL_LAMBDA : HF_VIRTUAL_BLOCK, Body);
  // Inlining a longer block saves little of its time, and takes a second copy.
  const size_t LongestInlined = 1000;
  bool IsInlinable =
      B.Context.Options.Inlines && !needsOwnProc(Body) &&
      countInstructions(Body) <= LongestInlined &&
      !B.Decided.CalledBlocks.contains(B.here()) &&
      !(B.Context.IsFallback && !B.top().Caller && !Body.Children.empty());
  return IsInlinable ? Closure : Ops.materialise(Closure);
}

Node *Literals::makeArray(ArrayRef<Node *> Elements) {
  // Every frame state would repeat a long one.
  const size_t LongestVirtual = 16;
  if (Elements.size() > B.VM.LongestArray)
    Ops.exit(HF_EXIT_ERROR);
  if (Elements.size() > LongestVirtual)
    return Objects.allocate(Op::NewArray, type::Array, Elements,
                            Objects.allocationSite());
  VirtualObject Array{nullptr, HF_VIRTUAL_ARRAY};
  append_range(Array.Fields, Elements);
  return Objects.make(type::Array, std::move(Array));
}

/// That of the literals that an Array comes from, if it seems never to change.
static std::optional<unsigned> predictLength(const Node *Array) {
  Prediction Hint = hint(Array);
  if (Hint.IsUnknown || Hint.Kinds != type::Array || Hint.Objects.empty())
    return std::nullopt;
  size_t Length = Hint.Objects.front()->Positions.size();
  bool IsFixed = all_of(Hint.Objects, [&](const AbstractObject *Each) {
    return Each->Positions.size() == Length && Each->Stored.Value.empty();
  });
  return Length && IsFixed ? std::optional<unsigned>(Length) : std::nullopt;
}

Node *Literals::copyTuple(Node *Array, unsigned Length) {
  Array = Ops.guardType(Array, type::Array);
  Ops.guard(Arithmetic(Ops).compareInts(
                Comparison::Equal, Ops.arrayLength(Array), Ops.integer(Length)),
            HF_EXIT_TYPE);
  Prediction Hint = hint(Array);
  SmallVector<Node *> Elements;
  for (unsigned Index : seq(Length)) {
    Prediction &Element = B.G.Hints.emplace_back();
    for (const AbstractObject *Each : Hint.Objects)
      Element.add(Each->Positions[Index].Value);
    Elements.push_back(
        predict(Ops.arrayGet(Array, Ops.integer(Index)), Element));
  }
  return makeArray(Elements);
}

Node *Literals::concatArrays(Node *Left, Node *Right) {
  const VirtualObject *Front = Ops.findVirtual(Left, HF_VIRTUAL_ARRAY);
  const VirtualObject *Back = Ops.findVirtual(Right, HF_VIRTUAL_ARRAY);
  if (Back && (Front || Left->is(type::Nil))) {
    SmallVector<Node *> Elements(Front ? ArrayRef(Front->Fields)
                                       : ArrayRef<Node *>());
    append_range(Elements, Back->Fields);
    return makeArray(Elements);
  }
  if (Back && Back->Fields.empty())
    return Left;
  if (std::optional<unsigned> Length = predictLength(Right);
      Length && !Back && B.isReachable() && (Front || Left->is(type::Nil)))
    return concatArrays(Left, copyTuple(Right, *Length));
  if (Left->is(type::Nil))
    return Runtime.operate(HF_OP_SPLAT, type::Array, Right);
  return Runtime.operate(HF_OP_ARRAY_CONCAT, type::Array,
                         {Ops.guardType(Left, type::Array), Right});
}

Node *Literals::makeHash(ArrayRef<Node *> Entries, Node *Into) {
  size_t Pairs = Entries.size() / 2;
  VirtualObject Hash{nullptr, HF_VIRTUAL_HASH};
  for (size_t Pair : seq(Pairs))
    if (Node *Key = Entries[2 * Pair];
        Key->Operation == Op::Symbol && !Hash.field(Key->name())) {
      Hash.Names.push_back(Key->name());
      Hash.Fields.push_back(Entries[2 * Pair + 1]);
    }
  if (!Into && Hash.Names.size() == Pairs && Pairs <= B.VM.MostVirtualKeys)
    return Objects.make(type::Hash, std::move(Hash));

  // Hashing a key may run Ruby, which must find the later values allocated.
  SmallVector<Node *, 4> Real = Objects.materialise(Entries);
  if (!Into)
    Into = Runtime.operate(HF_OP_HASH_NEW, type::Hash, Ops.integer(Pairs));
  for (size_t Pair : seq(Pairs))
    Into = Runtime.operate(HF_OP_HASH_SET, type::Hash,
                           {Into, Real[2 * Pair], Real[2 * Pair + 1]});
  return Into;
}

Node *Literals::makeRange(function_ref<Node *(unsigned)> End,
                          bool ExcludesEnd) {
  auto IsInt = [&](unsigned Which) {
    Prediction Hint = hint(End(Which));
    return !Hint.IsUnknown && (Hint.Kinds & type::NotNil) == type::Int;
  };
  // An end of which nothing is known is probably like the other.
  auto MayBeInt = [&](unsigned Which) {
    Prediction Hint = hint(End(Which));
    return Hint.IsUnknown &&
           type::isSubset(Hint.Kinds & type::NotNil, type::Int) &&
           Hint.Objects.empty();
  };
  if (!(IsInt(0) && (IsInt(1) || MayBeInt(1))))
    return Runtime.operate(HF_OP_RANGE, type::Range,
                           {End(0), End(1), Ops.boolean(ExcludesEnd)});
  VirtualObject Range{nullptr, HF_VIRTUAL_RANGE};
  Range.ExcludesEnd = ExcludesEnd;
  for (unsigned Which : {0, 1})
    Range.Fields.push_back(Ops.guardType(End(Which), type::Int));
  return Objects.make(type::Range, std::move(Range));
}

} // namespace holdfast::mruby
