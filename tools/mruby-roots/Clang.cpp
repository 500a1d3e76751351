//===- Clang.cpp - Have Clang turn a unit into IR -------------------------===//

#include "Clang.h"
#include "Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include <set>

using namespace llvm;

namespace holdfast::mrubyapi {
namespace {

/// Clang, with the flags of one unit.
class Compiler {
public:
  Compiler(const Unit &U, StringRef Clang, StringRef Headers);

  Error declareSymbols();
  bool emitIR(StringRef Output);
  /// Says why emitIR has failed.
  Error explain();

private:
  void addFlags();
  bool run(ArrayRef<StringRef> More, bool ShowsErrors = false);

  const Unit &U;
  std::string Probes, Fallbacks, Failure;
  StringRef Language;
  SmallVector<StringRef> Arguments;
  TemporaryFile Symbols;
};

} // namespace

Compiler::Compiler(const Unit &U, StringRef Clang, StringRef Headers)
    : U(U), Probes((Headers + "/check.h").str()),
      Fallbacks((Headers + "/fallback").str()),
      Language(U.IsCxxDriver || isCxxFile(U.File) ? "c++" : "c"),
      Arguments({Clang}) {
  if (!U.Directory.empty())
    Arguments.append({"-working-directory", U.Directory});
  addFlags();
  // Code that an older or another compiler accepts is still worth checking.
  Arguments.append({"-w", "-Wno-implicit-function-declaration",
                    "-Wno-int-conversion", "-Wno-incompatible-pointer-types",
                    "-Wno-incompatible-function-pointer-types", "-O0",
                    "-idirafter", Fallbacks});
  if (Language == "c")
    Arguments.push_back("-femit-all-decls");
}

/// Adds the flags of the unit, less those that write files or change the IR's
/// form.
void Compiler::addFlags() {
  for (size_t I = 0; I < U.Flags.size(); ++I) {
    StringRef Flag = U.Flags[I];
    if (Flag.starts_with("-x") && (Flag != "-x" || I + 1 < U.Flags.size()))
      Language = Flag == "-x" ? StringRef(U.Flags[++I]) : Flag.substr(2);
    else if (is_contained({"-o", "-MF", "-MT", "-MQ", "-MJ"}, Flag))
      ++I;
    else if (!is_contained({"-E", "-S", "-fsyntax-only"}, Flag) &&
             none_of(
                 ArrayRef<StringRef>{
                     "-M", "-Wp,-M", "-g", "-flto", "-fsanitize", "-fprofile",
                     "--coverage", "-ftest-coverage", "-fpass-plugin",
                     "-save-temps", "-ffile-prefix-map", "-fdebug-prefix-map"},
                 [&](StringRef Start) { return Flag.starts_with(Start); }))
      Arguments.push_back(Flag);
  }
}

bool Compiler::run(ArrayRef<StringRef> More, bool ShowsErrors) {
  std::optional<StringRef> Errors;
  if (!ShowsErrors)
    Errors = "";
  return sys::ExecuteAndWait(
             Arguments.front(),
             to_vector(concat<const StringRef>(Arguments, More)), std::nullopt,
             {std::nullopt, std::nullopt, Errors}, 0, 0, &Failure) == 0;
}

/// The constants that MRB_SYM and its kin expand to in the preprocessed \p
/// Text, less those that it declares.
static std::set<StringRef> undeclaredSymbols(StringRef Text) {
  std::set<StringRef> Used, Declared;
  for (size_t At = 0; (At = Text.find("MRB_", At)) != StringRef::npos;) {
    StringRef Name = Text.substr(At).take_while(
        [](char C) { return isAlnum(C) || C == '_'; });
    At += Name.size();
    if (Name.contains("__") && Name.split("__").first.contains("SYM"))
      (Text.substr(At).starts_with(" = ") ? Declared : Used).insert(Name);
  }
  for (StringRef Name : Declared)
    Used.erase(Name);
  return Used;
}

/// mruby's build numbers the symbols of the gems that it is given. This numbers
/// those of a unit that it was not given.
Error Compiler::declareSymbols() {
  constexpr unsigned FirstFreeSymbol = 1 << 20;
  TemporaryFile Expanded;
  if (Error Cause = Expanded.create("i"))
    return Cause;
  // If this fails, so will the compilation, which has the better message.
  if (!run({"-E", "-P", "-o", Expanded.path(), "-x", Language, U.File}))
    return Error::success();
  auto Text = MemoryBuffer::getFile(Expanded.path());
  if (!Text)
    return createFileError(Expanded.path(), Text.getError());
  std::set<StringRef> Names = undeclaredSymbols((*Text)->getBuffer());
  if (Names.empty())
    return Error::success();

  if (Error Cause = Symbols.create("h"))
    return Cause;
  Arguments.append({"-include", Symbols.path()});
  return writeToOutput(Symbols.path(), [&](raw_ostream &OS) {
    OS << "enum { holdfast_mrb_symbols = " << FirstFreeSymbol << ", "
       << join(Names, ", ") << " };\n";
    return Error::success();
  });
}

bool Compiler::emitIR(StringRef Output) {
  return run({"-g", "-fdiscard-value-names", "-Xclang", "-disable-llvm-passes",
              "-c", "-emit-llvm", "-o", Output, "-include", U.File, "-x",
              Language, Probes});
}

Error Compiler::explain() {
  if (!Failure.empty())
    return createFileError(U.File, createStringError(Failure));
  // Clang names the place of the error best when it has the file alone.
  bool Compiles =
      run({"-fsyntax-only", "-Wfatal-errors", "-x", Language, U.File},
          U.IsReported);
  return createFileError(
      U.File,
      createStringError(Compiles ? "its mruby.h is not one that we can read"
                                 : "does not compile"));
}

Expected<std::unique_ptr<Module>> compileToIR(const Unit &U, StringRef Clang,
                                              StringRef Headers,
                                              LLVMContext &Context) {
  auto Source = MemoryBuffer::getFile(U.File);
  if (!Source)
    return createFileError(U.File, Source.getError());
  TemporaryFile Output;
  if (Error Failure = Output.create("bc"))
    return Failure;

  Compiler Driver(U, Clang, Headers);
  // To compile once in vain takes longer than to look for symbols in vain.
  bool HasOwnSymbols =
      U.IsOutsideBuild && (*Source)->getBuffer().contains("SYM");
  if (HasOwnSymbols || !Driver.emitIR(Output.path())) {
    if (Error Failure = Driver.declareSymbols())
      return Failure;
    if (!Driver.emitIR(Output.path()))
      return Driver.explain();
  }
  auto Bitcode = MemoryBuffer::getFile(Output.path());
  if (!Bitcode)
    return createFileError(Output.path(), Bitcode.getError());
  return parseBitcodeFile(**Bitcode, Context);
}

} // namespace holdfast::mrubyapi
