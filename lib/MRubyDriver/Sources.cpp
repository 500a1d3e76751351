//===- Sources.cpp - The inputs, and the files that they require ----------===//

#include "MRubyDriver/Sources.h"
#include "Driver/Compile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace holdfast::mruby {

namespace {
/// A call of `require` or `require_relative`.
struct Requirement {
  /// Missing if it is computed.
  std::optional<StringRef> Name;
  bool IsRelative, IsRescued;
  /// Empty for bytecode that has no lines.
  StringRef Caller;
  uint32_t Line;
};

class SourceReader {
public:
  SourceReader(const Installation &Target, ArrayRef<std::string> LoadPath)
      : Target(Target), LoadPath(LoadPath) {}

  Expected<Sources> read(ArrayRef<std::string> Inputs);

private:
  struct File {
    std::string Path;
    const Installation::Bytecode &Binary;
    RiteFile Rite;
    bool IsVisited = false;
    /// Its place in the result.
    uint32_t Index = 0;
  };

  Expected<File *> load(const std::string &Path);
  Error visit(File &F);
  Error follow(const Requirement &Call, const File &In);
  std::string search(const Requirement &Call, const File &In) const;

  const Installation &Target;
  ArrayRef<std::string> LoadPath;
  Sources Result;
  std::deque<File> Files;
  std::map<sys::fs::UniqueID, File *> Known;
  /// By caller, kind and name.
  std::map<std::tuple<StringRef, bool, StringRef>, const File *> Features;
};
} // namespace

static std::optional<StringRef> literalArgument(const Irep &Code,
                                                const Instruction &Send) {
  if (!Send.PC || any_of(Code.Instructions, [&](const Instruction &I) {
        return I.isJump() && I.Target == Send.PC;
      }))
    return std::nullopt;
  const Instruction &Before = (&Send)[-1];
  if (Before.Op != Opcode::String || Before.A != Send.A + 1)
    return std::nullopt;
  return Code.Literals[Before.B].Text;
}

static void findRequirements(const Irep &Code, const RiteFile &File,
                             std::vector<Requirement> &Found) {
  for (const Instruction &I : Code.Instructions) {
    StringRef Method = I.Op == Opcode::SelfSend ? Code.Symbols[I.B] : "";
    if ((Method != "require" && Method != "require_relative") ||
        !CallLayout(I).Arguments)
      continue;
    const LineEntry *Line = Code.findLine(I.PC);
    Found.push_back(
        {I.C == 1 ? literalArgument(Code, I) : std::nullopt,
         Method != "require",
         any_of(Code.Handlers,
                [&](const Handler &H) { return !H.IsEnsure && H.covers(I); }),
         Line ? File.FileNames[Line->File] : "", Line ? Line->Line : 0});
  }
  for (const std::unique_ptr<Irep> &Child : Code.Children)
    findRequirements(*Child, File, Found);
}

/// Shortens a path, unless a link makes `..` mean something else.
static std::string tidy(StringRef Path) {
  SmallString<128> Short(Path);
  sys::path::remove_dots(Short, /*remove_dot_dot=*/true);
  return (sys::fs::equivalent(Short, Path) ? Short.str() : Path).str();
}

/// Returns the empty string if there is no such file.
std::string SourceReader::search(const Requirement &Call,
                                 const File &In) const {
  StringRef Name = *Call.Name;
  SmallVector<StringRef> Folders(LoadPath);
  if (sys::path::is_absolute(Name) ||
      (!Call.IsRelative && (Name.starts_with("./") || Name.starts_with("../"))))
    Folders = {""};
  else if (Call.IsRelative)
    Folders = {
        sys::path::parent_path(Call.Caller.empty() ? In.Path : Call.Caller)};
  SmallVector<StringRef> Endings{".rb", ".mrb"};
  if (is_contained(Endings, sys::path::extension(Name)))
    Endings = {""};
  for (StringRef Folder : Folders)
    for (StringRef Ending : Endings) {
      SmallString<128> Path(Folder);
      sys::path::append(Path, Name + Ending);
      if (!Name.contains('\0') && sys::fs::is_regular_file(Path))
        return tidy(Path);
    }
  return "";
}

Error SourceReader::follow(const Requirement &Call, const File &In) {
  std::string Path = Call.Name ? search(Call, In) : "";
  std::string Place = Call.Caller.empty() ? In.Path : Call.Caller.str();
  std::string Prefix = Place + ":" + (Call.Line ? utostr(Call.Line) + ":" : "");
  if (Path.empty()) {
    std::string Name = Call.Name.value_or("").str();
    if (Call.Name && !Call.IsRescued && sys::path::extension(Name) != ".so")
      return createStringError(
          Prefix + " cannot find the required file '" + Name + "'" +
          (Call.IsRelative ? "" : " in " + join(LoadPath, ", ")));
    Result.Remarks.insert(
        {Place, Call.Line,
         (Call.Name ? "'" + Name + "' was not found" : "the path is computed") +
             ", so it is left to a gem's 'require' at run time",
         "NotCompiledIn", "main"});
    return Error::success();
  }

  sys::fs::UniqueID ID{};
  File *Required =
      sys::fs::getUniqueID(Path, ID) || !Known.count(ID) ? nullptr : Known[ID];
  if (!Required)
    if (Error E = load(Path).moveInto(Required))
      return createStringError(Prefix + " " + toString(std::move(E)));
  Features.try_emplace(
      {Call.IsRelative ? Call.Caller : "", Call.IsRelative, *Call.Name},
      Required);
  return visit(*Required);
}

Expected<SourceReader::File *> SourceReader::load(const std::string &Path) {
  Installation::Bytecode &Binary = Result.Binaries.emplace_back();
  if (Error E = Target.load(Path).moveInto(Binary))
    return E;
  Expected<RiteFile> Rite = Target.read(Binary.Rite);
  if (!Rite)
    return createStringError("cannot load '" + Path +
                             "': " + toString(Rite.takeError()));
  File &F = Files.emplace_back(File{Path, Binary, std::move(*Rite)});
  // Bytecode also stands for the sources that it was made of.
  SmallVector<StringRef> Names{Path};
  append_range(Names, F.Rite.FileNames);
  for (StringRef Each : Names)
    if (sys::fs::UniqueID ID{}; !sys::fs::getUniqueID(Each, ID))
      Known.try_emplace(ID, &F);
  return &F;
}

Error SourceReader::visit(File &F) {
  if (std::exchange(F.IsVisited, true))
    return Error::success();
  std::vector<Requirement> Calls;
  if (!LoadPath.empty())
    findRequirements(*F.Rite.Root, F.Rite, Calls);
  for (const Requirement &Call : Calls)
    if (Error E = follow(Call, F))
      return E;
  F.Index = Result.Files.size();
  Result.Files.push_back(std::move(F.Rite));
  Result.Paths.push_back(F.Path);
  Result.Plan.Files.push_back(
      {F.Binary.ParsedNames, utohexstr(xxh3_64bits(F.Path + F.Binary.Rite))});
  Result.Plan.HasRequire |= !Calls.empty();
  return Error::success();
}

Expected<Sources> SourceReader::read(ArrayRef<std::string> Inputs) {
  for (const std::string &Folder : LoadPath)
    if (!sys::fs::is_directory(Folder))
      return createStringError("-I names '" + Folder + "', which is no folder");
  for (const std::string &Input : Inputs)
    if (Error E = load(Input).takeError())
      return E;
  for (size_t Index : seq(Inputs.size())) {
    if (Error E = visit(Files[Index]))
      return E;
    Result.Plan.Inputs.push_back(Files[Index].Index);
  }
  for (const auto &[Key, Required] : Features) {
    auto [Caller, IsRelative, Name] = Key;
    Result.Plan.Features.push_back(
        {Name.str(), Caller.str(), IsRelative, Required->Index});
  }
  return std::move(Result);
}

Expected<Sources> readSources(const Installation &Target,
                              ArrayRef<std::string> Inputs,
                              ArrayRef<std::string> LoadPath) {
  return SourceReader(Target, LoadPath).read(Inputs);
}

static void writeEscaped(raw_ostream &OS, StringRef Path) {
  for (char C : Path)
    OS << (C == '$' ? "$" : C == ' ' || C == '#' ? "\\" : "") << C;
}

Error writeDepfile(StringRef Path, StringRef Output,
                   ArrayRef<std::string> Read) {
  return writeOutput(Path, [&](raw_pwrite_stream &OS) -> Error {
    // A build system may run in another folder than the compiler.
    std::vector<SmallString<128>> Whole(Read.begin(), Read.end());
    writeEscaped(OS, Output);
    OS << ':';
    for (SmallString<128> &Each : Whole) {
      if (std::error_code Problem = sys::fs::make_absolute(Each))
        return createFileError(Each, Problem);
      writeEscaped(OS << " \\\n  ", Each);
    }
    OS << '\n';
    // Make then goes on when a file has been removed.
    for (StringRef Each : Whole) {
      writeEscaped(OS, Each);
      OS << ":\n";
    }
    return Error::success();
  });
}

} // namespace holdfast::mruby
