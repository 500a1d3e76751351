//===- Configuration.cpp - What mruby-config says of a build --------------===//

#include "MRubyDriver/Configuration.h"
#include "Driver/Compile.h"
#include "Driver/Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace holdfast::mruby {

Expected<std::string> readFile(const Twine &Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createStringError("cannot read '" + Path +
                             "': " + File.getError().message());
  return (*File)->getBuffer().str();
}

Error writeFile(const Twine &Path, StringRef Contents) {
  return writeOutput(Path.str(), [&](raw_pwrite_stream &OS) {
    OS << Contents;
    return Error::success();
  });
}

std::vector<std::string> listFiles(StringRef Folder) {
  std::vector<std::string> Files;
  std::error_code Problem;
  for (sys::fs::recursive_directory_iterator Each(Folder, Problem), End;
       Each != End && !Problem; Each.increment(Problem))
    Files.push_back(Each->path());
  sort(Files);
  return Files;
}

static Expected<std::string> ask(StringRef Script, StringRef Option) {
  std::string Text;
  if (Error E = withScratchFolder([&](const std::string &Scratch) -> Error {
        std::string Answer = Scratch + "/answer";
        if (sys::ExecuteAndWait(Script, {Script, Option}, std::nullopt,
                                {std::nullopt, Answer, std::nullopt}))
          return createStringError("'" + Script + " " + Option + "' failed");
        return readFile(Answer).moveInto(Text);
      }))
    return E;
  return StringRef(Text).trim().str();
}

static bool isFolderFlag(StringRef Flag) {
  return Flag.starts_with("-I") || Flag.starts_with("-L") ||
         Flag.starts_with("-isystem");
}

/// The script prints its flags without their quotes. A flag and its argument
/// become one word here, also if that is a folder with spaces in its name.
static Error askFlags(StringRef Script, StringRef Option,
                      std::vector<std::string> &Flags) {
  Expected<std::string> Text = ask(Script, Option);
  if (!Text)
    return Text.takeError();
  SmallVector<StringRef> Words;
  for (StringRef Word : split(*Text, ' ')) {
    // These only say that a flag is the preprocessor's.
    bool IsList = Word.consume_front("-Wp,");
    if (Word != "-Xpreprocessor")
      SplitString(Word, Words, IsList ? ", \t\n" : " \t\n");
  }
  StringRef Last;
  for (StringRef Word : Words) {
    if (is_contained({"-D", "-U", "-I", "-L", "-isystem", "-iquote",
                      "-idirafter", "-include", "-imacros"},
                     Last))
      Flags.back() += Word;
    else if (isFolderFlag(Last) && !Word.starts_with("-") &&
             !Word.starts_with("/"))
      Flags.back() += (" " + Word).str();
    else
      Flags.push_back(Word.str());
    Last = Flags.back();
  }
  return Error::success();
}

/// It lies beside the script, or else in the build that made the script.
static Expected<std::string> findMrbc(StringRef Script) {
  SmallString<128> Real;
  if (std::error_code Problem = sys::fs::real_path(Script, Real))
    return createFileError(Script, Problem);
  for (StringRef Place : {"/mrbc", "/../mrbc/bin/mrbc"})
    if (std::string Path = (sys::path::parent_path(Real) + Place).str();
        sys::fs::can_execute(Path))
      return Path;
  return createStringError("there is no mrbc beside '" + Real +
                           "'; add the gem mruby-bin-mrbc to that build or, on "
                           "Debian, install the package mruby");
}

/// The library that -lmruby would mean after \p Flags, or the empty string.
static std::string searchForLibrary(ArrayRef<std::string> Flags) {
  for (StringRef Flag : Flags)
    for (const char *Name : {"/libmruby.a", "/libmruby.so"})
      if (Flag.starts_with("-L") && sys::fs::exists(Flag.drop_front(2) + Name))
        return (Flag.drop_front(2) + Name).str();
  ErrorOr<std::string> Linker = sys::findProgramByName("cc");
  if (!Linker)
    return "";
  std::optional<std::string> Path =
      expectedToOptional(ask(*Linker, "-print-file-name=libmruby.a"));
  SmallString<128> Real;
  if (!Path || !sys::path::is_absolute(*Path) ||
      sys::fs::real_path(*Path, Real))
    return "";
  return std::string(Real);
}

static std::map<std::string, std::string> listFunctions(StringRef Library) {
  std::map<std::string, std::string> Functions;
  auto Add = [&](StringRef Symbol) {
    std::string Declaration = demangle(Symbol);
    if (StringRef Name = StringRef(Declaration).split('(').first;
        Name.starts_with("mrb") && !Name.contains(':'))
      Functions.emplace(Name, Symbol);
  };
  auto File = expectedToOptional(object::createBinary(Library));
  object::Binary *Contents = File ? File->getBinary() : nullptr;
  if (auto *Members = dyn_cast_or_null<object::Archive>(Contents))
    for (const object::Archive::Symbol &Symbol : Members->symbols())
      Add(Symbol.getName());
  if (auto *Shared = dyn_cast_or_null<object::ELFObjectFileBase>(Contents))
    for (const object::ELFSymbolRef &Symbol :
         Shared->getDynamicSymbolIterators())
      Add(expectedToOptional(Symbol.getName()).value_or(""));
  return Functions;
}

Expected<Configuration> Configuration::read(StringRef Script) {
  ErrorOr<std::string> Found = Script.empty()
                                   ? std::errc::no_such_file_or_directory
                                   : sys::findProgramByName(Script);
  if (!Found || !sys::fs::can_execute(*Found))
    return createStringError("cannot run '" + Script +
                             "'; add the gem mruby-bin-config to that build "
                             "or, on Debian, install the package mruby");
  Configuration Result;
  Result.Script = *Found;
  std::vector<std::string> Linker;
  for (auto [Option, Flags] : {std::pair{"--cflags", &Result.Compile},
                               {"--ld", &Linker},
                               {"--ldflags", &Result.Link},
                               {"--ldflags-before-libs", &Result.Link},
                               {"--libs", &Result.Link}})
    if (Error E = askFlags(*Found, Option, *Flags))
      return E;
  if (Error E = ask(*Found, "--libmruby-path").moveInto(Result.Library))
    return E;
  if (Error E = findMrbc(*Found).moveInto(Result.Mrbc))
    return E;

  // As in `ccache gcc -pthread`.
  Result.Linker = "cc";
  for (const std::string &Word : Linker)
    if (Word.front() == '-')
      Result.Link.push_back(Word);
    else
      Result.Linker = Word;
  // The runtime is C, however the library was compiled.
  replace(Result.Compile, std::string("-DMRB_USE_CXX_ABI"),
          std::string("-DMRB_USE_CXX_EXCEPTION"));
  // This says the same, without needing a 32-bit C library's headers.
  replace(Result.Compile, std::string("-m32"), std::string("-DMRB_32BIT"));
  // The rest suit the compiler that built mruby, which need not be Clang.
  erase_if(Result.Compile, [](StringRef Flag) {
    return none_of(ArrayRef<StringRef>{"-D", "-U", "-I", "-isystem", "-iquote",
                                       "-idirafter", "-include", "-imacros",
                                       "-fsanitize", "-fno-sanitize"},
                   [&](StringRef Kept) { return Flag.starts_with(Kept); });
  });
  // Debian's names folders that existed only while it was being built.
  erase_if(Result.Link, [](StringRef Flag) {
    return Flag.consume_front("-L") && !sys::fs::exists(Flag);
  });
  if (!sys::fs::exists(Result.Library))
    Result.Library = searchForLibrary(Result.Link);
  if (!Result.Library.empty())
    replace(Result.Link, std::string("-lmruby"), Result.Library);
  if (sys::path::extension(Result.Library) == ".so")
    append_values(Result.Link, "-Xlinker", "-rpath", "-Xlinker",
                  sys::path::parent_path(Result.Library).str());
  Result.Functions = listFunctions(Result.Library);
  return Result;
}

/// The functions that an executable may be linked to wrap.
static constexpr const char *Wrapped[] = {"mrb_basic_alloc_func",
                                          "mrb_obj_alloc"};

std::string Configuration::save() const {
  std::vector<std::string> Lines{Script, Mrbc, Linker};
  for (const char *Function : Wrapped)
    Lines.push_back(symbolOf(Function));
  append_range(Lines, Link);
  return join(Lines, "\n");
}

Configuration Configuration::restore(StringRef Saved) {
  auto TakeLine = [&] {
    StringRef Line;
    std::tie(Line, Saved) = Saved.split('\n');
    return Line.str();
  };
  Configuration Result;
  for (std::string *Path : {&Result.Script, &Result.Mrbc, &Result.Linker})
    *Path = TakeLine();
  for (const char *Function : Wrapped)
    Result.Functions[Function] = TakeLine();
  while (!Saved.empty())
    Result.Link.push_back(TakeLine());
  return Result;
}

std::string Configuration::symbolOf(StringRef Function) const {
  auto Found = Functions.find(Function.str());
  return Found == Functions.end() ? Function.str() : Found->second;
}

bool Configuration::hasParser() const {
  return Functions.empty() || Functions.count("mrb_load_file_cxt");
}

} // namespace holdfast::mruby
