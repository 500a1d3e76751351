//===- OpenFrames.cpp - The frames that C functions are likely to see -----===//

#include "MRuby/Analysis/OpenFrames.h"

using namespace llvm;

namespace holdfast::mruby {

StringSet<> findOwnNames(const Program &Prog, const Library &Lib) {
  StringSet<> Names;
  for (const LibraryClass &Class : Lib.Classes) {
    Names.insert(Class.Name);
    for (const LibraryClass::Method &Method : Class.Methods)
      if (!Method.IsForeign)
        Names.insert(Method.Name);
  }
  for (const Code &C : Prog.codes())
    for (const Instruction &I : C.Source.Instructions) {
      if (I.Op == Opcode::Alias)
        Names.insert(C.Source.Symbols[I.A]);
      if (is_contained({Opcode::Define, Opcode::Class, Opcode::Module,
                        Opcode::SetConstant, Opcode::SetScopedConstant},
                       I.Op))
        Names.insert(C.Source.Symbols[I.B]);
      // It may be given to attr_accessor, Struct.new or define_method.
      if (I.Op == Opcode::LoadSymbol && C.Kind < Code::Method) {
        Names.insert(C.Source.Symbols[I.B]);
        Names.insert((C.Source.Symbols[I.B] + "=").str());
      }
    }
  return Names;
}

void findOpenFrames(std::deque<Code> &Codes, const Library &Lib,
                    const StringSet<> &Own, bool IsHosted) {
  StringSet<> Foreign;
  for (const LibraryClass &Class : Lib.Classes)
    for (const LibraryClass::Method &Method : Class.Methods)
      if (Method.IsForeign)
        Foreign.insert(Method.Name);
  // Native code cannot go on in a frame that these have seen, unless it is
  // open. An interpreter, though, has an `eval` of its own.
  StringSet<> Reflective{"eval", "binding", "__method__", "local_variables"};
  for (const Code &C : Codes)
    Reflective.erase(C.Name);
  auto IsLikelyForeign = [&](const Code &C, const Instruction &I) {
    if (!I.isSend() && I.Op != Opcode::GetConstant)
      return false;
    StringRef Name = C.Source.Symbols[I.B];
    return Reflective.contains(Name) ||
           (!Own.contains(Name) && (IsHosted || Foreign.contains(Name)));
  };
  for (Code &C : Codes)
    if (any_of(C.Source.Instructions,
               [&](const Instruction &I) { return IsLikelyForeign(C, I); }))
      for (Code *Seen = &C; Seen;
           Seen = Seen->isClosure() ? Seen->Parent : nullptr)
        Seen->IsOpen = true;
}

bool namesForeignCode(const Program &Prog, const Library &Lib,
                      const StringSet<> &Own) {
  return any_of(Lib.Classes, [&](const LibraryClass &Class) {
    return any_of(Class.Methods, [&](const LibraryClass::Method &Method) {
      return Method.IsForeign &&
             (Own.contains(Method.Name) ? Prog.mentions(Class.Name)
                                        : Prog.mentions(Method.Name));
    });
  });
}

} // namespace holdfast::mruby
