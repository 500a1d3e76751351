//===- Graph.cpp - Printing the Ruby-level SSA ----------------------------===//

#include "MRuby/SSA/Graph.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace holdfast::mruby {

Node *VirtualObject::field(StringRef Name) const {
  const auto *Found = find(Names, Name);
  return Found == Names.end() ? nullptr : Fields[Found - Names.begin()];
}

static constexpr StringLiteral OpNames[] = {
#define NODE(Name) #Name,
#include "MRuby/SSA/Nodes.def"
};

static constexpr StringLiteral FunctionNames[] = {
#define RUNTIME(Name, Symbol, Signature, Effect) #Name,
#include "MRuby/SSA/RuntimeFunctions.def"
};

static void printOperand(raw_ostream &OS, const Node &N) {
  if (N.Operation == Op::Symbol)
    OS << ':' << N.Name;
  else if (!N.isConstant())
    OS << (N.isVirtual() ? "virtual" : "v") << N.Id;
  else if (N.Ty == type::Int)
    OS << (N.Number >> 1);
  else if (N.Ty == type::Float)
    OS << bit_cast<double>(N.Number);
  else
    OS << (N.Ty == type::Nil ? "nil" : N.Ty == type::True ? "true" : "false");
}

static void printType(raw_ostream &OS, Type Ty) {
  if (Ty == type::Any || Ty == type::None)
    return;
  OS << " : ";
  if (Ty == type::Bool || Ty == type::Heap) {
    OS << (Ty == type::Bool ? "boolean" : "heap");
    return;
  }
  ListSeparator Separator("|");
  for (; Ty; Ty &= Ty - 1)
    OS << Separator << (type::className(Ty) ? type::className(Ty) : "Object");
}

static void printState(raw_ostream &OS, const FrameState &State) {
  OS << " [depth " << State.In->Depth;
  for (auto [Slot, Value] : State.Slots) {
    OS << ", r" << Slot << '=';
    printOperand(OS, *Value);
  }
  OS << ']';
}

static void printNode(raw_ostream &OS, const Node &N) {
  OS << "  v" << N.Id << " = "
     << (N.Operation == Op::Runtime ? FunctionNames[N.Number]
                                    : OpNames[unsigned(N.Operation)]);
  StringRef Name = N.Where ? N.Where->Name : N.Name;
  if (!Name.empty())
    OS << " '" << Name << "'";
  if (N.Number && N.Operation != Op::Runtime)
    OS << " #" << N.Number;
  for (const Node *Input : N.Inputs)
    printOperand(OS << ' ', *Input);
  printType(OS, N.Ty);
  if (N.State)
    printState(OS, *N.State);
  OS << '\n';
}

void Graph::print(raw_ostream &OS) const {
  OS << (Resumes ? "resumption of " : "function ")
     << (Body->Name.empty() ? "block" : Body->Name) << ' '
     << Body->describePlace(0) << '\n';
  for (const Block *B : Order) {
    OS << 'b' << B->Id << ":\n";
    for (const Node *N : concat<Node *const>(B->Phis, B->Nodes))
      printNode(OS, *N);
    for (const Block *Next : B->Successors)
      OS << "  -> b" << Next->Id << '\n';
  }
}

} // namespace holdfast::mruby
