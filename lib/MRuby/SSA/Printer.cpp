//===- Printer.cpp - The SSA as text --------------------------------------===//

#include "MRuby/SSA/Printer.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace holdfast::mruby {

static std::string nameOf(Type Ty) {
  if (Ty == type::Bool)
    return "boolean";
  if (Ty == type::Heap)
    return "heap";
  if (Ty == type::Any)
    return "any";
  if (Type Others = type::Any & ~Ty; popcount(Others) < popcount(Ty))
    return "not " + nameOf(Others);
  SmallVector<StringRef> Names;
  for (; Ty; Ty &= Ty - 1)
    Names.push_back(type::className(Ty) ? type::className(Ty) : "Object");
  return join(Names, "|");
}

/// The names of the bits that are set.
static std::string nameBits(unsigned Bits, ArrayRef<StringRef> Names) {
  SmallVector<std::string> Set;
  for (auto [Bit, Name] : enumerate(Names))
    if (Bits >> Bit & 1)
      Set.push_back(Name.lower());
  return join(Set, "|");
}

namespace {
/// Gives the empty string for a payload that says nothing to a reader.
struct PayloadText {
  using Text = std::string;

  template <typename Enum>
  static Text pick(Enum Value, ArrayRef<StringRef> Names) {
    return Names[size_t(Value)].str();
  }

  Text operator()(payload::None) { return ""; }
  Text operator()(payload::Address) { return ""; }
  Text operator()(payload::Line) { return ""; }
  Text operator()(payload::Entries) { return ""; }
  Text operator()(int64_t Value) { return itostr(Value); }
  Text operator()(double Value) {
    SmallString<32> Digits;
    APFloat(Value).toString(Digits);
    return (Digits + (Digits.find_first_not_of("-0123456789") == StringRef::npos
                          ? ".0"
                          : ""))
        .str();
  }
  Text operator()(StringRef Name) { return ("'" + Name + "'").str(); }
  Text operator()(payload::Slot Slot) { return "r" + utostr(Slot.Index); }
  Text operator()(payload::Level Level) { return utostr(Level.Blocks); }
  Text operator()(payload::Count Count) { return utostr(Count.Objects); }
  Text operator()(payload::Kinds Kinds) { return "<" + nameOf(Kinds.Ty) + ">"; }
  Text operator()(ObjectShape Shapes) {
    return nameBits(unsigned(Shapes),
                    {"plain", "struct", "class", "module", "exception"});
  }
  Text operator()(Comparison Which) {
    return pick(Which, {"==", "<", "<=", ">", ">=", "below", "unordered"});
  }
  Text operator()(Rounding Which) {
    return pick(Which, {"truncate", "floor", "ceiling"});
  }
  Text operator()(MathFunction Which) {
    return pick(Which, {"abs", "sqrt", "pow", "sin", "cos", "exp"});
  }
  Text operator()(Likelihood Which) {
    return pick(Which, {"", "likely", "unlikely"});
  }
  Text operator()(ScopeKind Which) {
    return pick(Which, {"fixed", "proc", "proc-class", "frame-class"});
  }
  Text operator()(const CallSite *Site) {
    return Site->Name.empty() ? "" : (*this)(Site->Name);
  }
  Text operator()(const DirectCallee *Callee) { return (*this)(&Callee->Site); }
  Text operator()(const MethodGuard *Guard) { return (*this)(Guard->Name); }
  Text operator()(payload::Guards Guards) {
    return (*this)(Guards.front()) + " of " + utostr(Guards.size());
  }
  Text operator()(const ConstantSite *Site) { return (*this)(Site->Name); }
  Text operator()(const AllocationSite *Site) {
    return Site->Names.empty() ? "" : "(" + join(Site->Names, " ") + ")";
  }
};
} // namespace

Printer::Printer(const Graph &G, raw_ostream &OS) : G(G), OS(OS) {
  for (const Block &Each : G.Blocks)
    for (const Node *N : Each.all())
      if (N->specification().Result != Sort::Nothing)
        Values.try_emplace(N, Values.size());
}

void Printer::printOperand(const Node *N) {
  if (!N)
    OS << "null";
  else if (N->isVirtual())
    OS << "virtual" << Objects.try_emplace(N, Objects.size()).first->second;
  else if (N->Operation == Op::Symbol)
    OS << ':' << N->name();
  else if (N->Operation == Op::Undefined)
    OS << "undefined";
  else if (N->Operation == Op::AtomConstant)
    OS << (N->Ty == type::Nil ? "nil" : N->Ty == type::True ? "true" : "false");
  else if (N->isConstant())
    OS << std::visit(PayloadText(), N->Payload);
  else if (auto Found = Values.find(N); Found != Values.end())
    OS << 'v' << Found->second;
  else
    OS << "nowhere";
}

void Printer::printOperands(ArrayRef<Node *> Operands) {
  for (const Node *Operand : Operands) {
    OS << ' ';
    printOperand(Operand);
  }
}

void Printer::printObject(const VirtualObject &Object) {
  printOperand(Object.Identity);
  OS << "={" << nameOf(Object.Identity->Ty);
  if (Object.Kind == HF_VIRTUAL_STRING)
    OS.write(" \"", 2).write_escaped(Object.text()) << '"';
  for (auto [Index, Field] : enumerate(Object.Fields)) {
    OS << ' ';
    if (!Object.Names.empty())
      OS << Object.Names[Index] << '=';
    printOperand(Field);
  }
  OS << '}';
}

void Printer::printState(const FrameState &State) {
  static constexpr StringRef Reasons[] = {
#define EXIT_REASON(Name, Text) #Name,
#include "abi/exit_reasons.def"
  };
  OS << " [depth " << State.At.In->Depth << ", "
     << nameBits(State.Reasons, Reasons) << ':';
  for (auto [Slot, Value] : State.Slots) {
    OS << " r" << Slot << '=';
    printOperand(Value);
  }
  for (const VirtualObject &Object : make_first_range(State.Objects)) {
    OS << ' ';
    printObject(Object);
  }
  OS << ']';
}

void Printer::printNode(const Node &N) {
  if (Values.contains(&N))
    OS << 'v' << Values.at(&N) << " = ";
  OS << N.specification().Name;
  if (std::string Text = std::visit(PayloadText(), N.Payload); !Text.empty())
    OS << ' ' << Text;
  printOperands(N.Inputs);
  if (N.Ty != type::Any && N.Ty != type::None)
    OS << " : " << nameOf(N.Ty);
  if (N.NeedsBox)
    OS << ", boxed";
  if (N.State)
    printState(*N.State);
}

void Printer::printGraph() {
  OS << G.title() << '\n';
  for (const Block &Each : G.Blocks) {
    OS << 'b' << Each.Id << ':';
    for (const Node *N : Each.all()) {
      OS << "\n  ";
      printNode(*N);
    }
    ListSeparator Comma(",");
    OS << (Each.Successors.empty() ? "" : " ->");
    for (const Block *Next : Each.Successors)
      OS << Comma << " b" << Next->Id;
    OS << '\n';
  }
}

} // namespace holdfast::mruby
