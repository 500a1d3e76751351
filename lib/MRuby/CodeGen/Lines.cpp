//===- Lines.cpp - Debug information that maps code to Ruby's lines -------===//

#include "MRuby/CodeGen/Lines.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace holdfast::mruby {

std::string describeCode(const Code &C, const Classes &Model) {
  if (C.isClosure())
    return (C.Parent->isClosure() ? "" : "block in ") +
           describeCode(*C.Parent, Model);
  const ClassInfo *Owner = Model.ownerOf(C);
  if (C.Kind != Code::Method)
    return C.Kind == Code::ClassBody && Owner ? Owner->Name : "main";
  if (!Owner)
    return C.Name.str();
  return (Owner->Attached ? Owner->Attached->Name + "." : Owner->Name + "#") +
         C.Name.str();
}

unsigned LineStandIns::standIn(const DIFile *File, unsigned Line) {
  // A difference must fit in three signed LEB128 digits.
  if (!Line || !isUInt<20>(Line) || First + TrueLines.size() > UINT_MAX / Step)
    return 0;
  auto [Entry, IsNew] =
      Known.try_emplace({File, Line}, (First + TrueLines.size()) * Step);
  if (IsNew)
    TrueLines.push_back(Line);
  return Entry->second;
}

unsigned LineStandIns::trueLine(uint64_t StandIn) const {
  uint64_t Index = StandIn / Step - First;
  return Index < TrueLines.size() ? TrueLines[Index] : StandIn;
}

Lines::Lines(Module &M, const Classes &Model, LineStandIns *StandIns)
    : Builder(M), Model(Model), StandIns(StandIns) {
  M.addModuleFlag(Module::Warning, "Debug Info Version",
                  DEBUG_METADATA_VERSION);
  M.addModuleFlag(Module::Max, "Dwarf Version", 4);
  // Debuggers know no Ruby, and show C's functions and lines well enough.
  Builder.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C),
                            Builder.createFile(M.getSourceFileName(), "."),
                            "mruby-aot", /*isOptimized=*/true, "", 0, "",
                            DICompileUnit::FullDebug);
}

unsigned Lines::number(const DIFile *File, const LineEntry *Entry) {
  unsigned Line = Entry ? Entry->Line : 0;
  return StandIns ? StandIns->standIn(File, Line) : Line;
}

DISubprogram *Lines::describe(const Code &Body) {
  const LineEntry *First = Body.Source.findLine(0);
  DIFile *File = Builder.createFile(
      First ? Body.File.FileNames[First->File] : "(mruby)", "");
  unsigned Line = number(File, First);
  return Builder.createFunction(
      File, describeCode(Body, Model), "", File, Line,
      Builder.createSubroutineType({}), Line, DINode::FlagZero,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
}

void Lines::startFunction(Function &F, const Code &Body) {
  Current = describe(Body);
  F.setSubprogram(Current);
}

DILocation *Lines::locate(const Frame &In, const Instruction *At) {
  if (!In.Body)
    return locate(*In.Caller, In.CalledAt);
  const LineEntry *Entry = In.Body->Source.findLine(At->PC);
  if (!In.Caller)
    return DILocation::get(Current->getContext(),
                           number(Current->getFile(), Entry), 0, Current);
  DILocation *Caller = locate(*In.Caller, In.CalledAt);
  // The library has no lines, so its work is its caller's.
  if (!Entry)
    return Caller;
  DISubprogram *&Scope = Inlined[In.Body];
  if (!Scope)
    Scope = describe(*In.Body);
  return DILocation::get(Current->getContext(), number(Scope->getFile(), Entry),
                         0, Scope, Caller);
}

} // namespace holdfast::mruby
