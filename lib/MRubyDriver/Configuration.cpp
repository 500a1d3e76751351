//===- Configuration.cpp - What mruby-config says of a build --------------===//

#include "MRubyDriver/Configuration.h"
#include "Driver/Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/Archive.h"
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

/// The libmruby.a that -lmruby would mean after \p Flags, or the empty string.
static std::string searchForArchive(ArrayRef<std::string> Flags) {
  for (StringRef Flag : Flags)
    if (Flag.consume_front("-L") && sys::fs::exists(Flag + "/libmruby.a"))
      return (Flag + "/libmruby.a").str();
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
  for (auto [Option, Flags] : {std::pair{"--cflags", &Result.Compile},
                               {"--ldflags", &Result.Link},
                               {"--ldflags-before-libs", &Result.Link},
                               {"--libs", &Result.Link}})
    if (Error E = askFlags(*Found, Option, *Flags))
      return E;
  if (Error E = ask(*Found, "--libmruby-path").moveInto(Result.Archive))
    return E;
  if (Error E = findMrbc(*Found).moveInto(Result.Mrbc))
    return E;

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
  if (!sys::fs::exists(Result.Archive))
    Result.Archive = searchForArchive(Result.Link);
  if (!Result.Archive.empty())
    replace(Result.Link, std::string("-lmruby"), Result.Archive);
  return Result;
}

bool Configuration::hasParser() const {
  if (Archive.empty())
    return true;
  auto Library = expectedToOptional(object::createBinary(Archive));
  auto *Members =
      Library ? dyn_cast<object::Archive>(Library->getBinary()) : nullptr;
  if (!Members)
    return true;
  auto Member = expectedToOptional(Members->findSym("mrb_load_file_cxt"));
  return !Member || Member->has_value();
}

} // namespace holdfast::mruby
